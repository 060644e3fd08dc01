"""The log for those who ask about it: the commands, the pages and the API."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from edge.access.entries import ChainCheck, Entry, LogRow, Worded
from edge.access.events import ALARMS, Kind
from edge.site.log_search import Search, actors_in, doors_in
from edge.store.audit import DAY
from edge.store.log_export import as_csv
from edge.store.log_filter import Filter
from edge.store.log_words import in_words
from edge.store.state import Store


class Page(NamedTuple):
    entries: list[Worded]  # the newest first
    next: int | None  # a further page begins before this entry
    matches_nobody: bool  # the search names a person, and neither the roster nor the log knows of one


class Batch(NamedTuple):
    entries: list[Worded]  # the oldest first
    reached: int  # the id from which to go on; a restore can make it lower than the last


class Choices(NamedTuple):
    """What a search can be narrowed to."""

    doors: list[str]
    actors: list[str]


class Logbook:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._log = store.log

    @contextmanager
    def naming(self, actor: str) -> Iterator[None]:
        """All that this site logs meanwhile names that token or administrator."""
        self._log.actor = actor
        try:
            yield
        finally:
            self._log.actor = None

    def append(self, entry: Entry) -> None:
        """Logs what changes no record. A service logs its own changes."""
        self._log.append(entry)

    def search(self, search: Search, limit: int, before: int | None = None) -> Page:
        found = self._log.read(search.as_filter(self._store), before, limit + 1)
        shown = found[:limit]
        return Page(
            entries=self._in_words(shown),
            next=shown[-1].id if shown and len(found) > limit else None,
            matches_nobody=not found and bool(search.person and not self._store.people.meant_by(search.person)),
        )

    def as_csv(self, search: Search) -> Iterator[str]:
        """Gives every match, a part at a time. A bad search is refused at once."""
        return as_csv(self._store.db, self._log.matching(search.as_filter(self._store)))

    def choices(self) -> Choices:
        return Choices(doors_in(self._store), actors_in(self._store))

    @property
    def newest(self) -> int:
        return self._log.newest

    def following(self, last: int, limit: int) -> Batch:
        entries = self._log.after(last, limit)
        return Batch(self._in_words(entries), entries[-1].id if entries else min(last, self._log.newest))

    def latest_visits(self, limit: int) -> list[Worded]:
        until = self._store.db.wall() + DAY  # a clock may have run ahead
        return self._in_words(self._log.read(Filter(kind=Kind.ATTEMPT, until=until), limit=limit))

    def alarms_of_the_day(self, limit: int) -> list[LogRow]:
        now = self._store.db.wall()
        filters = (Filter(kind=Kind.DOOR, outcome=each, since=now - DAY, until=now + DAY) for each in ALARMS)
        alarms = [row for where in filters for row in self._log.read(where, limit=limit)]
        return sorted(alarms, key=lambda each: -each.time)[:limit]

    def last_unknown_badge(self) -> LogRow | None:
        return self._log.last_unknown_badge()

    def verify(self) -> ChainCheck:
        return self._log.verify()

    def mark_breaks(self) -> list[str]:
        return self._log.mark_breaks()

    def _in_words(self, rows: list[LogRow]) -> list[Worded]:
        return list(in_words(self._store.db, rows))
