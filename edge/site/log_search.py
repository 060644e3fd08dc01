"""Reads what somebody asks of the log, alike on the page, by command and through the API."""

import re
from dataclasses import dataclass
from datetime import datetime, time

from edge.access.entries import Result
from edge.access.events import Event
from edge.access.person import name_key
from edge.dates import day_end, day_of, day_start
from edge.errors import FacelatchError
from edge.store.log_filter import HERE, Filter, values_of
from edge.store.state import Store

_WITH_SECONDS = re.compile(r"\d:\d\d:\d\d(?!\d)|T\d{6}")
_MINUTE = 60


@dataclass(frozen=True)
class Search:
    """A search as it was typed. What is empty is not asked for."""

    person: str | None = None
    kind: str | None = None
    outcome: str | None = None
    door: str | None = None
    actor: str | None = None
    since: str | None = None
    until: str | None = None

    def as_filter(self, store: Store) -> Filter:
        since = day_start(self.since) if self.since else None
        return Filter(
            person=self.person or None,
            kind=self.kind or None,
            outcome=_spelt(self.outcome, [*Result, *Event]) if self.outcome else None,
            since=since,
            until=_end(self.until, since) if self.until else None,
            door=_door(store, self.door) if self.door else None,
            actor=_actor(store, self.actor) if self.actor else None,
        )


def doors_in(store: Store) -> list[str]:
    """This machine's name is the first, if it has one. Doors that were removed follow those of the site."""
    return list(dict.fromkeys([*store.guard.door_names, *values_of(store.db, "door")]))


def actors_in(store: Store) -> list[str]:
    return values_of(store.db, "actor")


def _spelt(typed: str, known: list[str]) -> str:
    return typed if typed in known else next((each for each in known if name_key(each) == name_key(typed)), typed)


def _door(store: Store, typed: str) -> str:
    name = _spelt(typed, doors_in(store))
    return HERE if [name] == store.guard.door_names[:1] else name


def _actor(store: Store, typed: str) -> str:
    """`crm` will do for `token crm`."""
    actors = actors_in(store)
    if (whole := _spelt(typed, actors)) in actors:
        return whole
    named = [each for each in actors if name_key(each.partition(" ")[2]) == name_key(typed)]
    if len(named) > 1:
        raise FacelatchError(f"{typed[:40]!r} could be {' or '.join(map(repr, named))}: give one of those")
    return named[0] if named else typed


def _end(until: str, since: float | None) -> float:
    """The last day or minute counts whole, and midnight ends the day on which the period begins."""
    end = day_end(until)
    if end == day_start(until):  # it has a time of day
        is_midnight = datetime.fromtimestamp(end).time() == time()
        if since is not None and is_midnight and day_of(since) == day_of(end):
            end = day_end(day_of(end))
        elif not _WITH_SECONDS.search(until):
            end += _MINUTE
    if since is not None and end < since:
        raise FacelatchError("the period ends before it begins: one that passes midnight ends on the next day")
    return end
