"""Finds what is worth an alert: in the log, and in what has not happened."""

from collections.abc import Iterator
from typing import NamedTuple

from edge.access.entries import LogRow
from edge.access.events import PICTURE, Event, Kind
from edge.site.alerts.book import Alert, Book
from edge.site.nightly import last_backup
from edge.site.sharing.overview import standing_of
from edge.site.site import Site
from edge.store.audit import DAY
from edge.store.log_filter import Filter
from edge.vision.backdrop import Surround

_STALE_BACKUP = 2 * DAY
_QUIET_SECONDS = 600  # for this long after a picture or a lockout at a door, another there is not told
_MOST_WAITING = 1000  # past this many for one target, the oldest go


class _Fault(NamedTuple):
    begins: Event
    ends: Event
    words: str
    words_of_end: str


_FAULTS = (
    _Fault(Event.OUT_OF_SERVICE, Event.IN_SERVICE, "is out of service", "is in service again"),
    _Fault(Event.FORCED_OPEN, Event.CLOSED, "was forced open", "is closed again"),
    _Fault(Event.HELD_OPEN, Event.CLOSED, "is being held open", "is closed again"),
)
_LOCKDOWNS = {Event.LOCKDOWN: "A lockdown has begun", Event.LOCKDOWN_ENDED: "The lockdown has ended"}


def alerts_of_entry(book: Book, logged: LogRow, own_name: str | None) -> Iterator[Alert]:
    """A fault's cause is left to the log: it may hold a camera's address."""
    entry = logged.entry
    time = logged.time
    door = f"The door {name}" if (name := entry.door or own_name) else "The door"
    if entry.kind == Kind.SETTING and entry.outcome in _LOCKDOWNS:
        words = ": ".join(filter(None, (_LOCKDOWNS[entry.outcome], entry.detail)))
        yield Alert(words, time, is_end=entry.outcome == Event.LOCKDOWN_ENDED)
    for fault in _FAULTS:
        if entry.kind == Kind.DOOR and entry.outcome in (fault.begins, fault.ends):
            is_on = entry.outcome == fault.begins
            yield from _change(book, f"{door} {fault.words}", f"{door} {fault.words_of_end}", is_on, time)
    is_picture = any(each in (entry.detail or "") for each in (PICTURE, Surround.HIDDEN, Surround.FRAMED))
    if entry.kind in (Kind.ATTEMPT, Kind.DOOR) and (is_picture or entry.outcome == Event.LOCKOUT_BEGAN):
        words = f"{door} was shown what may be a picture of a face" if is_picture else f"{door} has locked somebody out"
        if abs(time - book.faults.get(words, 0)) > _QUIET_SECONDS:
            book.faults[words] = time
            yield Alert(words, time, person=entry.person_id)


def alerts_of_silence(book: Book, site: Site) -> Iterator[Alert]:
    store = site.store
    now = site.store.db.wall()
    standing = standing_of(site.store)
    for door in standing.doors if standing else ():
        is_offline = door.heard is not None and not door.is_online
        yield from _change(
            book, f"The door {door.name} is offline", f"The door {door.name} is online again", is_offline, now
        )
    if site.config.backups.enabled and not store.guard.owner:
        made = last_backup(store).time
        is_stale = (
            now - made > _STALE_BACKUP if made else bool(store.log.read(Filter(until=now - _STALE_BACKUP), limit=1))
        )
        yield from _change(book, "No backup has been made for two days", "A backup has been made again", is_stale, now)


def _change(book: Book, words: str, words_of_end: str, is_on: bool, time: float) -> Iterator[Alert]:
    """One alert for a fault, however often it is seen, and one for its end."""
    if is_on and words not in book.faults:
        book.faults[words] = time
        yield Alert(words, time)
    elif not is_on and book.faults.pop(words, None) is not None:
        yield Alert(words_of_end, time, is_end=True)


def queue(book: Book, alerts: list[Alert]) -> None:
    for target in book.targets:
        target.waiting = [*target.waiting, *alerts][-_MOST_WAITING:]
