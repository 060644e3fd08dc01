"""The log's entries, as they are written and as people read them."""

from dataclasses import dataclass, replace
from datetime import datetime
from enum import StrEnum
from typing import NamedTuple

from edge.access.events import PANEL_ANSWERS, Event, Kind
from edge.access.rules import Refusal

ERASED = "(erased)"
_OF_NOBODY = (Event.UNKNOWN, Event.INTERRUPTED)  # visits at the doorbell that name nobody


@dataclass(frozen=True, slots=True)
class Entry:
    kind: Kind
    person: str | None = None
    outcome: Event | None = None
    hint: str | None = None
    score: float | None = None
    reliability: float | None = None
    captures: int | None = None
    bundle: str | None = None
    detail: str | None = None
    person_id: str | None = None
    badge: str | None = None  # one that was given, taken away, or read and refused
    actor: str | None = None  # the token or the administrator that asked for it
    door: str | None = None  # another door of the site, in whose own log it has the id `door_entry`
    door_entry: int | None = None

    def anonymous(self) -> "Entry":
        return replace(
            self, person=None, person_id=None, badge=None, detail=None if self.kind == Kind.PERSON else self.detail
        )


class LogRow(NamedTuple):
    id: int
    time: float
    entry: Entry

    @property
    def when(self) -> str:
        try:
            return datetime.fromtimestamp(self.time).astimezone().isoformat(" ", "seconds")
        except (TypeError, ValueError, OverflowError, OSError):  # an altered row
            return str(self.time)


class ChainCheck(NamedTuple):
    entries: int
    head: str  # the newest one's hash
    breaks: list[str]  # the breaks that have been marked


class Result(StrEnum):
    """The result of a visit.

    Any other entry's result is its outcome, and so is an accept's that a panel has not answered.
    """

    LET_IN = "let in"
    TURNED_AWAY = "turned away"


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
        badge = entry.badge and f"badge {entry.badge}"
        actor = entry.actor and f"by {entry.actor}"
        return [str(each) for each in (entry.detail, self.panel_answer, entry.hint, badge, actor) if each]
