"""The owner's side of an exchange: it checks what the server holds, hears the doors, and publishes."""

import hashlib
from collections.abc import Callable, Sequence

from edge.access.entries import Entry
from edge.access.events import Event, Kind
from edge.site.sharing import records
from edge.site.sharing.adoption import adopt
from edge.site.sharing.broker import Broker, Reported
from edge.site.sharing.hearing import take_report
from edge.site.sharing.membership import KnownDoor, changing, ownership_of
from edge.site.sharing.owners import is_retired, note_place, stand_down
from edge.site.sharing.publishing import Publisher
from edge.site.sharing.records import Head
from edge.site.sharing.reports import HandBack, Report, unseal_message
from edge.site.site import Site

_HEARING_SECONDS = 1  # a change is published after this long, however many reports wait


class Owner:
    def __init__(self, site: Site, broker: Broker) -> None:
        self._site = site
        self._store = site.store
        self._broker = broker
        self._publisher = Publisher(site, broker)
        self._handed_back: dict[str, dict[bytes, bytes]] = {}  # the keys are a door and then a ticket
        self._refused: set[str] = set()  # the names of the doors that a report only claimed to be from
        self._has_doubts = False  # the server's heads are in doubt
        self._is_new = True
        self.is_busy = False  # the last exchange has left work for the next

    async def start(self, wake: Callable[[], None]) -> None:
        await self._broker.open(create=True)
        await self._broker.on_report(wake)

    def has_news(self) -> bool:
        return ownership_of(self._store).published != self._store.guard.mark

    async def exchange(self, *, thorough: bool) -> None:
        """Only a `thorough` exchange looks at the server's heads without cause. The first must be."""
        had_news = self.has_news()
        if thorough:
            note_place(self._site)
        if thorough or self._publisher.was_overtaken:
            await self._check_server()
        if is_retired(ownership_of(self._store)):  # what it has taken away still counts
            self.is_busy = had_news and not await self._publisher.publish()
            if not self.is_busy:
                stand_down(self._store)
            return
        has_heard_all = await self._hear_doors()
        if self._is_new and not await self._broker.can_erase():
            await self._broker.begin_afresh()
            self._has_doubts = True
        self._is_new = False
        if self._has_doubts:
            await self._check_server()
        self.is_busy = not (await self._publisher.publish() and has_heard_all)

    async def _hear_doors(self) -> bool:
        has_heard_all = await self._broker.hear(self._hear, _HEARING_SECONDS)
        while self._refused:
            self._log_refusal(f"a report that {self._refused.pop()} did not make")
        return has_heard_all

    async def _hear(self, reported: Reported) -> None:
        ours = ownership_of(self._store)
        if (door := ours.doors.get(reported.door)) is None or door.removed:
            return
        match unseal_message(reported.content, ours.key_of(door.id)):
            case Report() as report:
                try:
                    take_report(self._store, door.id, report, reported.time)
                except OverflowError:  # a number that SQLite cannot hold must not stop the other doors
                    self._refused.add(door.name)
                # Two owners that answered each other's heads at once would never rest.
                is_anothers = report.version > door.knows.get(report.run, 0) and not ours.rivals
                self._has_doubts |= report.has_refused or is_anothers
            case HandBack() as message:
                await self._take_back(door, message)
            case _:
                self._refused.add(door.name)

    async def _take_back(self, door: KnownDoor, message: HandBack) -> None:
        handed = self._handed_back.setdefault(door.id, {})
        if len(handed) <= records.MAX_RECORDS:
            handed |= {records.ticket_of(plain): plain for plain in message.records}
        if message.head is not None:
            del self._handed_back[door.id]
            if head := self._opened(door.id, message.head):
                await self._check_server()  # the server's heads may say more
                knows = ownership_of(self._store).doors[door.id].knows
                is_all = message.refused and knows.get(message.refused[0], 0) >= message.refused[1]
                await self._adopt(
                    door.id, head, handed, message.outdated if is_all and len(handed) >= message.count else None
                )

    async def _check_server(self) -> None:
        """A head that is news is taken in. Whatever the server has lost or altered is published again."""
        self._has_doubts = False
        self._publisher.was_overtaken = False
        checked: set[str] = set()
        while doors := [each for each in ownership_of(self._store).readers.values() if each.id not in checked]:
            checked.update(each.id for each in doors)  # a head may tell of doors that a backup did not have
            values = await self._broker.get_many(records.head_key(each.id) for each in doors)
            for door, (sealed, revision) in zip(doors, values, strict=True):
                if sealed is None or hashlib.sha256(sealed).digest() != door.head_hash:
                    await self._take_odd_head(door, sealed)
                self._publisher.revisions[door.id] = revision

    async def _take_odd_head(self, door: KnownDoor, sealed: bytes | None) -> None:
        head = None if sealed is None else self._opened(door.id, sealed)
        is_own = door.id not in ownership_of(self._store).doors
        if head and door.is_news(head):
            await self._adopt(door.id, head, {}, None)
        elif sealed is not None and door.told and not is_own:
            self._log_refusal(f"the server's roster for {door.name} was {'an old one' if head else 'altered'}")
        with changing(self._store, ownership_of) as ours:
            ours.readers[door.id].told = b""
            if is_own:  # our own head lists all that the server is known to have
                listed = head.roster() | head.bundle_parts() if head else {}
                self._store.shared.outdate(self._store.shared.addresses().keys() - listed.keys())
                ours.has_strays = True

    async def _adopt(
        self, door_id: str, head: Head, handed: dict[bytes, bytes], outdated: Sequence[str] | None
    ) -> None:
        """`outdated` is given when the door has handed back all that it has and the owner might not know."""
        if not ownership_of(self._store).readers[door_id].is_news(head):
            return
        known = self._store.shared.addresses()
        unknown = {address: ticket for address, ticket in head.roster().items() if address not in known}
        wanted = {address: ticket for address, ticket in unknown.items() if ticket not in handed}
        values = await self._broker.get_many(map(records.record_key, wanted))
        for ticket, value in zip(wanted.values(), values, strict=True):
            if plain := records.unseal_record(value.content or b"", ticket):
                handed[ticket] = plain
        plains = [handed[ticket] for ticket in unknown.values() if ticket in handed]
        opened = {plain: records.record_of(plain) for plain in plains}
        lost = None if outdated is None and len(plains) < len(unknown) else list(outdated or ())
        if lost is not None:
            lost += [records.subject_of_unread(plain) for plain, record in opened.items() if record is None]
        adopt(self._site, door_id, head, list(filter(None, opened.values())), lost)

    def _opened(self, door_id: str, sealed: bytes) -> Head | None:
        ours = ownership_of(self._store)
        return records.unseal_head(sealed, door_id, ours.key_of(door_id), ours.public_key)

    def _log_refusal(self, detail: str) -> None:
        self._store.log.append(Entry(Kind.SITE, outcome=Event.RECORD_REFUSED, detail=detail))
