"""What every route passes first: the token, its rate and its scope, and only then the body."""

import asyncio
import re
from collections.abc import Callable, Coroutine
from contextlib import AbstractContextManager
from dataclasses import dataclass
from itertools import accumulate
from typing import Annotated, Any

import msgspec
from fastapi import Depends, Request, Response
from fastapi.routing import APIRoute
from starlette.concurrency import run_in_threadpool
from starlette.types import Message

from edge.access.entries import Entry
from edge.access.events import Event, Kind
from edge.access.token import Scope, Token
from edge.site.site import Site
from edge.web.api.backend import Backend
from edge.web.api.limits import MAX_JSON_BYTES, MAX_JSON_DEPTH, STALL_SECONDS
from edge.web.api.problems import Problem, unauthorised

SCHEME = "token"
_JSON = "application/json"
_FORM = "multipart/form-data"
_STRINGS = re.compile(rb'"(?:[^"\\]|\\.?)*+"?', re.DOTALL)


@dataclass(frozen=True)
class Caller:
    token: Token
    backend: Backend

    def records(self) -> AbstractContextManager[Site]:
        return self.backend.records.turn_of(self.token)

    def faces(self) -> AbstractContextManager[Site]:
        return self.backend.faces.turn_of(self.token)

    def note_read(self, site: Site, what: str) -> None:
        """Logs a read of many people's data at once."""
        self.backend.reads.leave(site.log, Entry(Kind.TOKEN, outcome=Event.READ, detail=what, actor=self.token.actor))


async def _caller(request: Request) -> Caller:
    caller: Caller = request.state.caller
    return caller


Call = Annotated[Caller, Depends(_caller)]


def needs(scope: Scope) -> dict[str, Any]:
    """A route's `openapi_extra`. The gate reads the scope from there, so the description cannot differ from it."""
    return {"security": [{SCHEME: [scope]}]}


class GatedRoute(APIRoute):
    """FastAPI reads a body before it runs any dependency, so the gate cannot be one."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()
        (scope,) = (self.openapi_extra or {})["security"][0][SCHEME]  # a route without one fails as it is declared
        media_type = getattr(self.body_field.field_info, "media_type", _JSON) if self.body_field else None

        async def gated(request: Request) -> Response:
            backend: Backend = request.app.state.backend
            token = await run_in_threadpool(_admit, backend, request, scope)
            request.state.caller = Caller(token, backend)
            if media_type is None:
                return await handle(request)
            with backend.bodies.holding(int(request.headers.get("content-length", 0))):
                return await handle(await _with_checked_body(request, media_type))

        return gated


def _admit(backend: Backend, request: Request, scope: Scope) -> Token:
    """Bad tokens have an allowance of their own, so that no number of them keeps a good one out."""
    kind, _, secret = request.headers.get("authorization", "").partition(" ")
    if kind.lower() != "bearer":
        backend.bad_tokens.spend()
        raise unauthorised("send the header Authorization: Bearer TOKEN; facelatch token add makes one")
    with backend.records.turn() as site:

        def note_refusal(cause: str, actor: str | None = None) -> None:
            client = request.client.host if request.client else "an unknown address"
            entry = Entry(Kind.TOKEN, outcome=Event.REFUSED, actor=actor)
            backend.refusals.leave(site.log, entry, f"{cause}; from {client}")

        if (token := site.tokens.authenticate(secret.strip())) is None:
            note_refusal("unknown or revoked")
            backend.bad_tokens.spend()
            raise unauthorised("the token is unknown, or has been revoked")
        site.tokens.note_use(token)
        backend.requests.spend(token.id)
        if scope not in token.scopes:
            note_refusal(f"it lacks the scope {scope}", token.actor)
            raise Problem(403, "scope", f"this needs the scope {scope}, which the token {token.name!r} lacks")
    return token


async def _with_checked_body(request: Request, media_type: str) -> Request:
    async def receive() -> Message:
        try:
            return await asyncio.wait_for(request.receive(), STALL_SECONDS)
        except TimeoutError:
            raise Problem(408, "stalled", f"no more of the body came for {STALL_SECONDS} seconds") from None

    wanted = _JSON if media_type == _JSON else _FORM
    length = int(request.headers.get("content-length", 0))
    if length and request.headers.get("content-type", "").partition(";")[0].strip().lower() != wanted:
        raise Problem(415, "media_type", f"send the body with the header Content-Type: {wanted}")
    timed = Request(request.scope, receive)
    if wanted == _JSON and length:
        if length > MAX_JSON_BYTES:
            raise Problem(413, "too_large", f"JSON takes at most {MAX_JSON_BYTES >> 10} kB")
        _check_json(await timed.body())
    return timed


def _check_json(body: bytes) -> None:
    """Python's own parser would take NaN and half a surrogate pair, and recurse as deep as it is led."""
    brackets = re.findall(rb"[][{}]", _STRINGS.sub(b"", body))
    if max(accumulate(1 if each in b"[{" else -1 for each in brackets), default=0) > MAX_JSON_DEPTH:
        raise Problem(400, "bad_json", f"JSON nests at most {MAX_JSON_DEPTH} deep")
    try:
        msgspec.json.decode(body)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise Problem(400, "bad_json", f"the body is not JSON in UTF-8: {error}") from error
