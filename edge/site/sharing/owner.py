"""The owner's side of an exchange: it hears the doors, checks what the server holds, and publishes."""

import hashlib
from collections.abc import Callable
from dataclasses import replace

from edge.access.events import Event, Kind
from edge.site.sharing import records
from edge.site.sharing.broker import Broker
from edge.site.sharing.membership import KnownDoor, changing, ownership_of
from edge.site.sharing.publishing import publish
from edge.site.sharing.records import Head, Resend
from edge.site.sharing.recovery import adopt, is_news
from edge.site.sharing.reports import HandBack, Report, unseal_message
from edge.site.site import Site
from edge.store.audit import DAY, Entry, Logged
from edge.store.person_table import new_id

_FILLING = "filling"
_MOST_CHAINS = 20  # that are remembered of one door


class Owner:
    def __init__(self, site: Site, broker: Broker) -> None:
        self._site, self._store, self._broker = site, site.store, broker
        self._handed_back: dict[str, dict[bytes, bytes]] = {}  # by door and ticket

    async def start(self, wake: Callable[[], None]) -> None:
        await self._broker.open(create=True)
        await self._broker.on_report(wake)

    def has_news(self) -> bool:
        return ownership_of(self._store).published != self._store.guard.mark

    async def exchange(self, *, thorough: bool) -> None:
        """Only a `thorough` one looks at the server's heads without cause."""
        if await self._hear_doors() or thorough:
            await self._check_server()
        await publish(self._site, self._broker)

    async def _hear_doors(self) -> bool:
        """Returns whether any has a complaint."""
        complaint, refused = False, set()
        async for door_id, sealed in self._broker.reports():
            ours = ownership_of(self._store)
            door = ours.doors.get(door_id)
            match unseal_message(sealed, ours.key_of(door_id)) if door and not door.removed else None:
                case Report() as report:
                    try:
                        self._take_report(door_id, report)
                    except OverflowError:  # a number that SQLite cannot hold must not stop the other doors
                        refused.add(ours.doors[door_id].name)
                    complaint |= report.has_refused
                case HandBack() as message:
                    await self._take_back(door_id, message)
                case _ if door and not door.removed:
                    refused.add(door.name)
        for name in refused:
            self._log_refusal(f"a report that {name} did not make")
        return complaint

    def _take_report(self, door_id: str, report: Report) -> None:
        """The entries and the note of how far they reach are one transaction, so each arrives exactly once."""
        with changing(self._store, ownership_of) as ours:
            door = ours.doors[door_id]
            is_recent = report.time >= (door.heard or 0) - 1  # and not one that the server has kept and played again
            if is_recent or (report.era == ours.era and report.version > door.taken):
                door.heard, door.faults = min(self._store.db.wall(), report.time), report.faults
                door.taken = report.version if report.era == ours.era else 0
            self._take_entries(door, report)
            for address in report.missing:
                self._store.shared.outdate(address)
                ours.published, door.basis = None, b""  # and a new head wakes the door

    def _take_entries(self, door: KnownDoor, report: Report) -> None:
        received = door.received.pop(report.chain, report.floor)
        if received < report.floor:
            lost = f"{report.floor - received} entries of {door.name} were too old to be kept when it was next heard"
            self._store.log.append(Entry(Kind.SITE, outcome=Event.ENTRIES_MISSED, detail=lost))
            received = report.floor
        if report.after <= received:
            for logged in (each for each in report.entries if each.id > received):
                self._append(door, logged)
                received = logged.id
        elif door.resend is None or door.resend.id == report.resent or door.resend.chain != report.chain:
            door.resend, door.basis = Resend(new_id(), report.chain, received), b""
        door.received = dict([*door.received.items(), (report.chain, received)][-_MOST_CHAINS:])

    def _append(self, door: KnownDoor, logged: Logged) -> None:
        entry = replace(logged.entry, door=door.name, door_entry=logged.id)
        if entry.person_id and self._store.people.was_erased(entry.person_id):
            entry = entry.anonymous()
        # An entry from far in the future would hold up the log's retention until then.
        self._store.log.append(entry, logged.time if logged.time < self._store.db.wall() + DAY else None)

    async def _take_back(self, door_id: str, message: HandBack) -> None:
        handed = self._handed_back.setdefault(door_id, {})
        if len(handed) <= records.MAX_RECORDS:
            handed |= {records.ticket_of(plain): plain for plain in message.records}
        if message.head is not None:
            del self._handed_back[door_id]
            if head := self._opened(door_id, message.head):
                await self._adopt(door_id, head, handed)

    async def _check_server(self) -> None:
        """Whatever it has lost or altered is published again."""
        checked: set[str] = set()
        while doors := [each for each in ownership_of(self._store).doors.values() if each.id not in checked]:
            checked.update(each.id for each in doors)  # a head may tell of doors that a backup did not have
            for door, sealed in zip(
                doors, await self._broker.get_many(records.head_key(d.id) for d in doors), strict=True
            ):
                if sealed is None or hashlib.sha256(sealed).digest() != door.head_hash:
                    await self._take_odd_head(door, sealed)
        if await self._broker.get(_FILLING) != ownership_of(self._store).filling.encode():
            with changing(self._store, ownership_of) as ours:
                ours.filling, ours.published = new_id(), None
                self._store.shared.outdate()
            await self._broker.put_many({_FILLING: ours.filling.encode()})

    async def _take_odd_head(self, door: KnownDoor, sealed: bytes | None) -> None:
        head = None if sealed is None else self._opened(door.id, sealed)
        if head and is_news(ownership_of(self._store), door.id, head):
            await self._adopt(door.id, head, {})
        elif sealed is not None and door.basis:
            self._log_refusal(f"the server's roster for {door.name} was {'an old one' if head else 'altered'}")
        with changing(self._store, ownership_of) as ours:
            ours.doors[door.id].basis = b""

    async def _adopt(self, door_id: str, head: Head, handed: dict[bytes, bytes]) -> None:
        if not is_news(ownership_of(self._store), door_id, head):
            return
        known = self._store.shared.addresses()
        unknown = {address: ticket for address, ticket in head.by_address().items() if address not in known}
        wanted = {address: ticket for address, ticket in unknown.items() if ticket not in handed}
        for ticket, sealed in zip(
            wanted.values(), await self._broker.get_many(map(records.record_key, wanted)), strict=True
        ):
            if plain := records.unseal_record(sealed or b"", ticket):
                handed[ticket] = plain
        found = [records.record_of(handed[ticket]) for ticket in unknown.values() if ticket in handed]
        adopt(self._site, door_id, head, found, whole=len(found) == len(unknown))

    def _opened(self, door_id: str, sealed: bytes) -> Head | None:
        ours = ownership_of(self._store)
        return records.unseal_head(sealed, door_id, ours.key_of(door_id), ours.public_key)

    def _log_refusal(self, detail: str) -> None:
        self._store.log.append(Entry(Kind.SITE, outcome=Event.RECORD_REFUSED, detail=detail))
