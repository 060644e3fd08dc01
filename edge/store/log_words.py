"""The log's entries as people read them."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from edge.access.events import PANEL_ANSWERS, Event, Kind
from edge.access.rules import Refusal
from edge.store.audit import LogRow
from edge.store.database import Database
from edge.store.log_results import results_of

ERASED = "(erased)"
_AT_A_TIME = 2000
_OF_NOBODY = (Event.UNKNOWN, Event.INTERRUPTED)  # at the doorbell


class Worded(NamedTuple):
    logged: LogRow
    result: str | None
    panel_answer: str | None

    @property
    def who(self) -> str | None:
        """An entry that must have named somebody, and does not, has been made anonymous."""
        entry = self.logged.entry
        if entry.person:
            return entry.person
        if entry.kind == Kind.ATTEMPT:
            return None if entry.outcome in _OF_NOBODY or entry.detail == Refusal.UNKNOWN else ERASED
        return ERASED if entry.kind in (Kind.VERIFY, Kind.PERSON) or entry.outcome in PANEL_ANSWERS else None

    @property
    def notes(self) -> list[str]:
        entry = self.logged.entry
        badge, actor = entry.badge and f"badge {entry.badge}", entry.actor and f"by {entry.actor}"
        return [str(each) for each in (entry.detail, self.panel_answer, entry.hint, badge, actor) if each]


def in_words(db: Database, entries: Iterable[LogRow]) -> Iterator[Worded]:
    remaining = iter(entries)
    while part := list(islice(remaining, _AT_A_TIME)):
        results = results_of(db, (each.id for each in part))
        for each in part:
            yield Worded(each, *results.get(each.id, (each.entry.outcome, None)))  # unless it was pruned just now
