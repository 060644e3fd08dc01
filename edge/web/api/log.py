"""The log, in pages and as it grows."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import suppress
from dataclasses import asdict
from typing import Annotated

from fastapi import APIRouter, Depends, Header, Query
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, Field, ValidationError
from starlette.concurrency import run_in_threadpool

from edge.access.entries import Result, Worded
from edge.access.events import Event, Kind
from edge.access.token import Scope
from edge.errors import StoreError
from edge.site.log_search import Search
from edge.site.logbook import Batch
from edge.web.api.gate import Call, Caller, GatedRoute, needs
from edge.web.api.problems import Problem
from edge.web.api.shapes import MAX_NUMBER, TIME, Limit, Name, Time

router = APIRouter(prefix="/log", tags=["log"], route_class=GatedRoute)

_POLL_SECONDS = 0.25  # other processes write to the log too, so nothing here can be told of an entry
_KEEP_ALIVE_SECONDS = 15
_BATCH = 500
_RESULTS = " or ".join(f"`{each}`" for each in Result)


class LogEntry(BaseModel):
    id: int
    time: str
    kind: str
    person: str | None = None
    person_id: str | None = None
    outcome: str | None = None
    result: str | None = Field(
        default=None, description=f"Of a visit, {_RESULTS}, where that is known; else `outcome`."
    )
    detail: str | None = None
    badge: str | None = None
    actor: str | None = Field(default=None, description="The token or the administrator that asked for it.")
    door: str | None = Field(default=None, description="Another door of the site.")
    door_entry: int | None = Field(default=None, description="Its id in that door's own log.")
    hint: str | None = None
    score: float | None = None
    reliability: float | None = None
    captures: int | None = None
    bundle: str | None = None


class LogPage(BaseModel):
    entries: list[LogEntry]
    next: int | None = Field(description="The `before` of the next page, if there is one.")


_EVENT_STREAM = "text/event-stream"
_EVENT = {
    "type": "object",
    "properties": {
        "id": {"type": "string"},
        "data": {
            "type": "string",
            "contentMediaType": "application/json",
            "contentSchema": {"$ref": "#/components/schemas/LogEntry"},
        },
    },
}


@router.get("", openapi_extra=needs(Scope.LOG))
def read_log(
    call: Call,
    person: Annotated[Name | None, Query(description="A name, a badge or an id, or part of one.")] = None,
    kind: Name | None = None,
    outcome: Annotated[Name | None, Query(description=f"An `outcome`, or {_RESULTS}.")] = None,
    door: Annotated[Name | None, Query(description="Its name in the site.")] = None,
    actor: Annotated[Name | None, Query(description="The name of a token or an administrator.")] = None,
    since: Annotated[Time | None, Query(description=TIME)] = None,
    until: Annotated[Time | None, Query(description=f"{TIME} A day or a minute is included.")] = None,
    before: Annotated[
        int | None, Query(ge=1, le=MAX_NUMBER, description="Only what happened before this entry.")
    ] = None,
    limit: Limit = 100,
) -> LogPage:
    """The newest first."""
    with call.records() as site:
        page = site.log.search(Search(person, kind, outcome, door, actor, since, until), limit, before)
        call.note_read(site, "the log")
    return LogPage(entries=list(map(_shown, page.entries)), next=page.next)


async def _hold_a_stream(call: Call) -> AsyncIterator[None]:
    with call.backend.streams.holding(1):
        yield


@router.get(
    "/stream",
    response_class=StreamingResponse,
    responses={200: {"content": {_EVENT_STREAM: {"schema": _EVENT}}}},
    dependencies=[Depends(_hold_a_stream)],
    openapi_extra=needs(Scope.LOG),
)
def stream_log(
    call: Call,
    last_event_id: Annotated[int | None, Header(ge=0, le=MAX_NUMBER, description="Resume after this entry.")] = None,
    follow: Annotated[bool, Query(description="With false, it ends once it has caught up.")] = True,
) -> StreamingResponse:
    """Server-sent events from now on, the oldest first. Each has an entry's id, and a LogEntry as its data."""
    with call.records() as site:
        call.note_read(site, "the log")
        newest = site.log.newest
    last = newest if last_event_id is None else min(last_event_id, newest)
    return StreamingResponse(_events(call, last, follow), media_type=_EVENT_STREAM)


async def _events(call: Caller, last: int, follow: bool) -> AsyncIterator[str]:
    yield ": connected\n\n"
    sent_at = time.monotonic()
    with suppress(Problem, StoreError):  # such as a revoked token; a caller who connects again is told the cause
        while not call.backend.stopping.is_set():
            entries, reached = await run_in_threadpool(_entries_after, call, last)
            if entries or time.monotonic() - sent_at > _KEEP_ALIVE_SECONDS:
                yield "".join(map(_event, entries)) or ": waiting\n\n"
                sent_at = time.monotonic()
            if reached == last:
                if not follow:
                    return
                await asyncio.sleep(_POLL_SECONDS)
            last = reached


def _entries_after(call: Caller, last: int) -> Batch:
    with call.records() as site:
        return site.log.following(last, _BATCH)


def _event(worded: Worded) -> str:
    return f"id: {worded.logged.id}\ndata: {_shown(worded).model_dump_json()}\n\n"


def _shown(worded: Worded) -> LogEntry:
    logged = worded.logged
    when = logged.when.replace(" ", "T")
    try:
        return LogEntry(id=logged.id, time=when, result=worded.result, **asdict(logged.entry))
    except ValidationError:  # one altered row must not hide the others
        return LogEntry(id=logged.id, time=when, kind=Kind.LOG, outcome=Event.DAMAGED_ENTRY)
