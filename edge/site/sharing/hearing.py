"""The owner takes in a door's report: how it is, and its entries."""

from dataclasses import replace

from edge.access.entries import Entry, LogRow
from edge.access.events import Event, Kind
from edge.site.sharing.membership import KnownDoor, changing, ownership_of, with_latest
from edge.site.sharing.records import Resend
from edge.site.sharing.reports import Report
from edge.store.audit import DAY
from edge.store.person_table import new_id
from edge.store.state import Store


def take_report(store: Store, door_id: str, report: Report, arrival: float) -> None:
    """The entries and the note of how far they reach are one transaction, so each arrives exactly once."""
    heard = min(store.db.wall(), max(report.time, arrival))  # the door's clock may be behind, or the server's
    with changing(store, ownership_of) as ours:
        door = ours.doors[door_id]
        door.chain = door.chain or report.chain
        if report.chain != door.chain:
            door.told = door.told if door.second_heard else b""
            door.second_heard = heard
        elif not report.connection or report.number > door.reports.get(report.connection, 0):
            door.reports = with_latest(door.reports, report.connection, report.number)
            door.heard = heard
            door.faults = report.faults
            door.release = report.release
            door.mode = report.mode
            door.taken = report.version if report.run == door.run else 0
            door.locked_out = report.locked_out
            if report.run in door.knows:
                door.note_known(report.run, 0)  # the head that it holds must not be forgotten
        _take_entries(store, door, report)
        if report.missing:
            store.shared.outdate(report.missing)
            ours.published = None
            door.told = b""


def _take_entries(store: Store, door: KnownDoor, report: Report) -> None:
    received = door.received.get(report.chain, report.floor)
    if received < report.floor:
        lost = f"{report.floor - received} entries of {door.name} were too old to be kept when it was next heard"
        store.log.append(Entry(Kind.SITE, outcome=Event.ENTRIES_MISSED, detail=lost))
        received = report.floor
    if report.after <= received:
        for logged in report.entries:
            # An entry from far in the future would hold up the log's retention until then.
            time = logged.time if logged.time < store.db.wall() + DAY else None
            if logged.id > received or not store.log.has(door.name, logged.id, time):
                store.log.append(_as_ours(store, door, logged), time)
                received = logged.id
    elif door.resend is None or door.resend.id == report.resent or door.resend.chain != report.chain:
        door.resend = Resend(new_id(), report.chain, received)
        door.told = b""
    door.received = with_latest(door.received, report.chain, received)


def _as_ours(store: Store, door: KnownDoor, logged: LogRow) -> Entry:
    """A badge that the door did not know may be that of somebody who has been erased since."""
    entry = replace(logged.entry, door=door.name, door_entry=logged.id)
    if entry.person_id and store.people.was_erased(entry.person_id):
        return entry.anonymous()
    if entry.badge and not entry.person_id and logged.time <= store.erasures.latest:
        return entry if store.people.holder(entry.badge) else entry.anonymous()
    return entry
