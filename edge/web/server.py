"""Serves the screen, the admin pages and the API on loopback, and the last two over TLS elsewhere."""

import socket
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from functools import partial

import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.responses import RedirectResponse
from starlette.routing import BaseRoute, Route
from starlette.types import ASGIApp, Receive, Scope, Send

from edge.config import RemoteSettings
from edge.door.kiosk import Kiosk
from edge.errors import FacelatchError
from edge.web.admin.routes import admin_routes
from edge.web.api import API
from edge.web.api.backend import Backend
from edge.web.connections import MAX_CONNECTIONS, YieldingProtocol
from edge.web.guard import LOOPBACK_NAMES, Guard
from edge.web.host import Host
from edge.web.kiosk.screen import LiveScreen
from edge.web.listening import LOOPBACK, check_certificate, open_port
from edge.web.pages import static_files

_SPARE_CONNECTIONS = 16  # beyond these, while no connection is waiting for its client, the answer is 503


class Server:
    """Its addresses share their sign-ins and their limits, and listen until it is closed."""

    def __init__(self, host: Host) -> None:
        self._host = host
        self._stack = ExitStack()
        self._backend = self._stack.enter_context(closing(Backend(host)))
        self._routes: list[BaseRoute] = [
            Route("/", RedirectResponse("/admin")),
            *admin_routes(host),
            static_files(),
            Route(f"{API}{{rest:path}}", _LazyApi(self._backend)),
        ]

    def listen_locally(self) -> str:
        """Returns the address."""
        screen: Sequence[BaseRoute] = LiveScreen(self._host.kiosk).routes() if self._host.kiosk else []
        app = Guard(Starlette(routes=[*screen, *self._routes]), LOOPBACK_NAMES, local=True)
        return f"http://{LOOPBACK}:{self._stack.enter_context(_listen(app, LOOPBACK, self._host.config.screen.port))}"

    def listen_remotely(self, remote: RemoteSettings) -> str:
        check_certificate(remote)
        app = Guard(Starlette(routes=self._routes), remote.host_names, local=False)
        port = self._stack.enter_context(_listen(app, remote.address, remote.port, remote.certificate, remote.key))
        return f"https://{remote.host_names[0]}:{port}"

    def attempt(self, what: str, listen: Callable[[], str]) -> list[str]:
        """A listener that fails stops neither the other nor the door. It becomes a fault that the pages show."""
        try:
            return [listen()]
        except FacelatchError as error:
            fault = f"{what} off: {error}"
            self._host.listener_faults.append(fault)
            print(fault, file=sys.stderr, flush=True)
            return []

    def attempt_remote(self) -> list[str]:
        remote = self._host.config.remote_admin
        return self.attempt("remote_admin is", partial(self.listen_remotely, remote)) if remote else []

    def close(self) -> None:
        self._backend.stopping.set()
        self._stack.close()


@contextmanager
def serve_pages(kiosk: Kiosk) -> Iterator[list[str]]:
    """Gives the addresses that work: the local one, then the remote one."""
    with closing(Server(Host.of(kiosk))) as server:
        enabled = kiosk.config.screen.enabled
        local = server.attempt("the screen and the local pages are", server.listen_locally) if enabled else []
        yield [*local, *server.attempt_remote()]


class _LazyApi:
    """FastAPI costs time and memory, which a door whose API is never called does not pay."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._app: ASGIApp | None = None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        self._app = self._app or await run_in_threadpool(self._load)
        await self._app(scope, receive, send)

    def _load(self) -> ASGIApp:
        from edge.web.api.app import make_api

        return make_api(self._backend)


@contextmanager
def _listen(
    app: ASGIApp, address: str, port: int, certificate: str | None = None, key: str | None = None
) -> Iterator[int]:
    config = uvicorn.Config(
        app,
        http=YieldingProtocol,
        ws="websockets-sansio",
        ws_max_size=1024,
        ws_per_message_deflate=False,
        lifespan="off",
        log_config=None,
        log_level="error",
        access_log=False,
        proxy_headers=False,
        headers=[("server", "facelatch")],
        limit_concurrency=MAX_CONNECTIONS + _SPARE_CONNECTIONS,
        timeout_graceful_shutdown=1,
        ssl_certfile=certificate,
        ssl_keyfile=key,
    )
    config.load()
    listener = open_port(address, port)
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or a prompt can wait 40 ms behind a preview
    server = uvicorn.Server(config)
    thread = threading.Thread(target=server.run, args=([listener],), name="pages", daemon=True)
    with listener:
        port = listener.getsockname()[1]
        thread.start()
        try:
            yield port
        finally:
            server.should_exit = True
            thread.join(3)
