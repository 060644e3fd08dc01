"""Serves the screen and the admin pages on loopback, and the admin pages alone over TLS elsewhere."""

import socket
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import uvicorn
from starlette.applications import Starlette
from starlette.responses import RedirectResponse
from starlette.routing import Route
from starlette.types import ASGIApp

from edge.door.kiosk import Kiosk
from edge.errors import DeviceError
from edge.web.admin.routes import admin_routes
from edge.web.guard import LOOPBACK_NAMES, Guard
from edge.web.kiosk.screen import LiveScreen
from edge.web.pages import static_files


@contextmanager
def serve_pages(kiosk: Kiosk) -> Iterator[list[str]]:
    """Gives the addresses: the local one, then any remote one."""
    admin, remote = [*admin_routes(kiosk), static_files()], kiosk.config.remote_admin
    with ExitStack() as stack:
        local = Guard(Starlette(routes=[*LiveScreen(kiosk).routes(), *admin]), LOOPBACK_NAMES, local=True)
        addresses = [f"http://127.0.0.1:{stack.enter_context(_listen(local, '127.0.0.1', kiosk.config.screen.port))}"]
        if remote:
            app = Guard(Starlette(routes=[Route("/", RedirectResponse("/admin")), *admin]), remote.names, local=False)
            port = stack.enter_context(_listen(app, remote.address, remote.port, remote.certificate, remote.key))
            addresses.append(f"https://{remote.names[0]}:{port}")
        yield addresses


@contextmanager
def _listen(
    app: ASGIApp, address: str, port: int, certificate: str | None = None, key: str | None = None
) -> Iterator[int]:
    config = uvicorn.Config(
        app,
        ws="websockets-sansio",
        ws_max_size=1024,
        ws_per_message_deflate=False,
        lifespan="off",
        log_config=None,
        log_level="error",
        access_log=False,
        proxy_headers=False,
        server_header=False,
        limit_concurrency=64,
        timeout_graceful_shutdown=1,
        ssl_certfile=certificate,
        ssl_keyfile=key,
    )
    try:
        config.load()
    except OSError as error:
        raise DeviceError(f"cannot use the certificate {certificate} and its key {key}: {error.strerror}") from error
    try:
        listener = socket.create_server((address, port), family=socket.AF_INET6 if ":" in address else socket.AF_INET)
    except OSError as error:
        raise DeviceError(f"cannot listen on {address} port {port}: {error.strerror}") from error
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
