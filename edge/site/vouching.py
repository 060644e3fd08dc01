"""A backup of format 1 bears no signature, but its log does. This holds its people and its bundle against that log."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from edge.access.entries import Entry, LogRow
from edge.access.events import Event, Kind
from edge.access.person import Person
from edge.bundle.signing import check_signature
from edge.errors import BundleError, StoreError
from edge.store.audit import DAY
from edge.store.bundle_table import STARTER
from edge.store.log_filter import Filter
from edge.store.state import Store

_TIME_ZONES = 1.1 * DAY  # the log gives a last day in the local time of the door that wrote it


def contradictions(store: Store, trusted_key: Path) -> Iterator[str]:
    """Where it allows more than its log does. The log holds no badge numbers, PINs or password."""
    try:
        store.log.verify()
    except StoreError as error:
        yield str(error)
        return
    whole = store.log.is_whole
    histories = defaultdict(list)
    for each in _last_written_first(store, Kind.PERSON):
        histories[each.entry.person].append(each.entry)
    for person in store.people.everyone():
        yield from (f"{person.name!r} {what}" for what in _of_person(person, histories[person.name], whole))
    yield from _of_bundles(store, trusted_key, whole)


def _last_written_first(store: Store, kind: Kind) -> list[LogRow]:
    return sorted(store.log.matching(Filter(kind=kind)), key=lambda each: -each.id)


def _of_person(person: Person, newest_first: list[Entry], whole: bool) -> Iterator[str]:
    def last(*outcomes: str) -> Entry:
        """Where the whole log has none of them, it is as if the person had been erased."""
        missing = Entry(Kind.PERSON, outcome=Event.ERASED if whole else None)
        return next((each for each in newest_first if each.outcome in (*outcomes, "erased")), missing)

    if last("added", "enrolled").outcome == "erased":
        yield "was erased, or never added"
    if last("disabled", "enabled").outcome == "disabled" and not person.disabled:
        yield "was disabled"
    if person.badges and last("badge set", "badge removed").outcome in ("badge removed", "erased"):
        yield "had no badge"
    if person.pin and last("PIN set", "PIN removed", "enrolled").outcome not in ("PIN set", None):
        yield "had no PIN"
    expiry = last("expiry set")
    if expiry.outcome == "expiry set" and expiry.detail not in (None, "never"):
        logged = datetime.fromisoformat(str(expiry.detail)).timestamp()
        if person.until is None or person.until > logged + _TIME_ZONES:
            yield "had an earlier last day"


def _of_bundles(store: Store, trusted_key: Path, whole: bool) -> Iterator[str]:
    logged = [each.entry.bundle for each in _last_written_first(store, Kind.BUNDLE) if each.entry.bundle]
    current, previous = store.bundles.names()
    if logged and current != logged[0]:
        yield f"the bundle was {logged[0]}"
    for name in {current, previous or STARTER} - {STARTER}:
        with suppress(BundleError):
            bundle = store.bundles.read(name)
            if bundle.name == name and name in logged:
                continue
            if not whole and trusted_key.exists():
                check_signature(bundle, trusted_key, name)
                continue
        yield f"the bundle {name} is neither in the log nor signed by a key that this door trusts"
