"""What every request passes first: it must name this server, come from its own pages, and be of a bounded size."""

from collections.abc import Collection

from starlette.datastructures import MutableHeaders
from starlette.formparsers import MultiPartParser
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from edge.web.api import API
from edge.web.api.problems import Problem

LOOPBACK_NAMES = ("127.0.0.1", "localhost")
MAX_UPLOAD = 64 * 2**20
_PROXIED = ("forwarded", "x-forwarded-for", "x-real-ip")
_HEADERS = {
    "content-security-policy": (
        "default-src 'self'; img-src 'self' blob: data:; frame-ancestors 'none'; form-action 'self'; base-uri 'none'"
    ),
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cross-origin-resource-policy": "same-origin",
    "cross-origin-opener-policy": "same-origin",
    "cache-control": "no-store",
}


def keep_uploads_in_memory() -> None:
    """Photos never reach a temporary file."""
    MultiPartParser.spool_max_size = MAX_UPLOAD


class Guard:
    def __init__(self, app: ASGIApp, names: Collection[str], local: bool) -> None:
        self._app = app
        self._names = {name.lower() for name in names}
        self._local = local

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        if scope["type"] == "lifespan" or not (refusal := self._refusal(HTTPConnection(scope))):
            await self._app(scope, receive, send_with_headers)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close", "code": 1008})
        elif scope["path"].startswith(API):
            await Problem(refusal[1], "refused", refusal[0]).response()(scope, receive, send_with_headers)
        else:
            await PlainTextResponse(*refusal)(scope, receive, send_with_headers)

    def _refusal(self, connection: HTTPConnection) -> tuple[str, int] | None:
        headers = connection.headers
        scope = connection.scope
        host = headers.get("host", "").lower()
        if (host.rpartition(":")[0] if host.rpartition(":")[2].isdecimal() else host) not in self._names:
            return "This is not one of this door's names.", 400  # as after DNS rebinding
        if self._local and any(name in headers for name in _PROXIED):
            return "These pages are for this machine alone.", 403
        own = f"{'https' if scope['scheme'] in ('https', 'wss') else 'http'}://{host}"
        # A browser always names the origin of a WebSocket and of a form.
        if headers.get("origin", "" if scope["type"] == "websocket" else own).lower() != own:
            return "The request came from another site.", 403
        if "transfer-encoding" in headers or not headers.get("content-length", "0").isdecimal():
            return "The request must state its length.", 411
        if int(headers.get("content-length", 0)) > MAX_UPLOAD:
            return f"The upload is too large: the limit is {MAX_UPLOAD >> 20} MB in all.", 413
        return None
