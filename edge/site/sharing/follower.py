"""A following door's side of an exchange: it takes its head and the records in it, and reports its log."""

import hashlib
import math
import time
from collections.abc import Callable, Iterator, Mapping

from msgspec.structs import replace

from edge.access.entries import Entry
from edge.access.events import Event, Kind
from edge.errors import BundleError
from edge.site.sharing import mirror, records
from edge.site.sharing.broker import Broker, paced
from edge.site.sharing.membership import changing, following_of
from edge.site.sharing.records import Head
from edge.site.sharing.reporting import Faults, Reporter
from edge.site.sharing.reports import HandBack
from edge.site.site import Site
from edge.store.keys import Keys

_MOST_REFUSALS = 50  # this many are remembered, so that each is logged once
_HAND_BACK_SECONDS = 60
_HAND_BACK_BYTES = 2**18
_TURN_SECONDS = 10  # the door reports again after this long, however much is still to come
_CLOCKS_AGREE = 300  # seconds
_CONFIRM_SECONDS = 300  # the time between notes that the roster is the latest: an SD card wears


class Follower:
    def __init__(self, site: Site, broker: Broker, faults: Faults) -> None:
        self._site = site
        self._store = site.store
        self._broker = broker
        self._invitation = following_of(site.store).invitation
        self._key = Keys(self._invitation.key)
        self._reporter = Reporter(site, broker, faults)
        self._has_new_head = False
        self._changes = 0  # records, since the last head that was taken in whole
        self._handed_back: tuple[int, float] = 0, -math.inf  # the version that was answered, and when
        self.is_busy = False  # the last exchange has left work for the next

    async def start(self, wake: Callable[[], None]) -> None:
        def note_head() -> None:
            self._has_new_head = True
            wake()

        await self._broker.open(create=False)
        mirror.mend(self._site)
        await self._broker.on_change(records.head_key(self._invitation.door), note_head)

    def has_news(self) -> bool:
        return self._reporter.has_news()

    async def exchange(self, *, thorough: bool) -> None:
        """Only a `thorough` exchange looks at the head, or reports, without cause.

        Any long work gives way to a new head.
        """
        end = time.monotonic() + _TURN_SECONDS

        def has_time() -> bool:
            return not self._has_new_head and time.monotonic() < end

        has_work = self.is_busy
        if thorough or self._has_new_head:
            await self._take_head()
            has_work = True
        is_done = not has_work or await self._take_records(has_time)
        if is_done and has_work and self._reporter.missing:  # a missing record may just have been replaced
            is_done = not await self._take_head()
        if not self._has_new_head and (thorough or self.has_news()):
            is_done &= await self._reporter.report(has_time)
        self.is_busy = not is_done or self._has_new_head

    async def _take_head(self) -> bool:
        """Returns whether the server had a new one. Being removed takes access away, and needs no place in line."""
        self._has_new_head = False
        door = self._invitation.door
        sealed = (await self._broker.get(records.head_key(door))).content
        held = self._store.db.get("head")
        head = self._opened(sealed)
        before = self._opened(held)
        is_new = head is not None and head != before and (not before or head.follows(before) or head.removes(door))
        self._reporter.has_refused = head is None or (head != before and not is_new)
        if head and is_new:
            self._accept(head, sealed)
        elif sealed is not None and self._reporter.has_refused:
            await self._refuse(sealed, head, before)
        now = self._site.clock.now().time
        if not self._reporter.has_refused and self._store.rules.age_of_roster(now) >= _CONFIRM_SECONDS:
            with self._store.db.transaction():
                self._store.rules.confirm_roster(now)
        return is_new

    def _accept(self, head: Head, sealed: bytes | None) -> None:
        """What the head alone takes away goes at once."""
        store = self._store
        with store.guard.mirroring(), changing(store, following_of) as place:
            store.db.set("head", sealed)
            if head.resend and head.resend.id != place.resent and head.resend.chain == place.chain:
                place.sent = head.resend.after
                place.resent = head.resend.id
            place.removed = head.removes(self._invitation.door)
            place.is_second = head.chain not in ("", place.chain)
            if place.removed or place.is_second:
                self._site.preferences.take_site_rules(replace(store.rules.get(), open_hours=()))
            elif head.rules:
                self._site.preferences.take_site_rules(head.rules)
            if abs(head.time - store.db.wall()) < _CLOCKS_AGREE:
                self._site.clock.vouch()
            gone = head.stamps_elsewhere().keys() & store.shared.addresses().values()
            mirror.drop(store, gone)
            self._changes += len(gone)

    async def _refuse(self, sealed: bytes, head: Head | None, held: Head | None) -> None:
        if head is None or held is None:
            self._log_refusal(sealed, "a roster that was altered, or that the owner did not sign")
            return
        self._log_refusal(sealed, "a roster that is older than this door's, or comes from an owner's backup")
        version, when = self._handed_back
        is_due = version != head.version or time.monotonic() - when > _HAND_BACK_SECONDS
        if is_due and not following_of(self._store).is_second:
            for message in self._hand_back(head, held):
                await self._reporter.send(message)
            self._handed_back = head.version, time.monotonic()

    def _hand_back(self, refused: Head, held: Head) -> Iterator[HandBack]:
        """What this door holds, and whoever signed the refused head did not know."""
        known = refused.roster()
        batch = list[bytes]()
        size = 0
        count = 0
        for shared in self._store.shared.all():
            if shared.content and shared.address not in known:
                if size + len(shared.content) > _HAND_BACK_BYTES and batch:
                    yield HandBack(tuple(batch))
                    batch = []
                    size = 0
                batch.append(shared.content)
                size = size + len(shared.content)
                count = count + 1
        yield HandBack(tuple(batch))
        current = held.roster()
        outdated = tuple(each for address, each in self._store.shared.addresses().items() if address not in current)
        yield HandBack((), self._store.db.get("head"), (refused.run, refused.version), count, outdated)

    async def _take_records(self, has_time: Callable[[], bool]) -> bool:
        """The roster first, and then the bundle. Returns whether all is done that can be."""
        store = self._store
        place = following_of(self._store)
        head = self._opened(store.db.get("head"))
        if head is None or (head.run, head.version) == (place.run, place.version):
            return True
        if place.is_second:
            head = replace(head, bundle="", tickets=b"", parts=0)
        roster = head.roster()
        self._reporter.missing = []
        parts = {} if head.bundle == store.bundles.names()[0] else head.bundle_parts()
        if not await self._fetch(roster, has_time):
            return False
        wanted = roster.keys() | parts.keys()
        outdated = [subject for address, subject in store.shared.addresses().items() if address not in wanted]
        if self._reporter.missing:
            mirror.bar(store, outdated)
            return True
        mirror.drop(store, outdated)
        self._changes += len(outdated)
        if not await self._fetch(parts, has_time):
            return False
        if not self._reporter.missing:
            self._finish(head)
        return True

    async def _fetch(self, tickets: Mapping[str, bytes], has_time: Callable[[], bool]) -> bool:
        """Fetches the records that the door lacks, in their order. Each batch is kept as it comes."""
        held = self._store.shared.addresses()
        lacking = [address for address in tickets if address not in held]
        for addresses in paced(lacking):
            plains = {}
            values = await self._broker.get_many(map(records.record_key, addresses))
            for address, (sealed, _) in zip(addresses, values, strict=True):
                if plain := records.unseal_record(sealed or b"", tickets[address]):
                    plains[address] = plain
                else:
                    self._reporter.missing.append(address)
                    if sealed is not None:
                        self._log_refusal(sealed, "a record that was altered, or replaced by another")
            mirror.write_records(self._site, plains)
            self._changes += len(plains)
            if addresses[-1] != lacking[-1] and not has_time() and (self._has_new_head or not self._reporter.missing):
                return False
        return True

    def _finish(self, head: Head) -> None:
        store = self._store
        try:
            mirror.switch_bundle(self._site, head.bundle or store.bundles.names()[0])
            self._reporter.bundle_fault = None
        except BundleError as error:  # the one before goes on deciding
            self._reporter.bundle_fault = f"the site's bundle is not in use: {error}"
            return
        with changing(store, following_of) as place:
            place.run = head.run
            place.version = head.version
            subjects = store.shared.addresses()
            mirror.drop(store, (subjects[each] for each in head.bundle_parts() if each in subjects))
            if place.removed:  # it would not hear of an erasure
                store.log.anonymise(store.log.ids_about_anybody())
            if self._changes:
                outcome = Event.REMOVED_FROM_THE_SITE if place.removed else Event.ROSTER_RECEIVED
                store.log.append(Entry(Kind.SITE, outcome=outcome, detail=f"{self._changes} of its records changed"))
        self._changes = 0

    def _opened(self, sealed: bytes | None) -> Head | None:
        if sealed is None:
            return None
        return records.unseal_head(sealed, self._invitation.door, self._key, self._invitation.owner_key)

    def _log_refusal(self, sealed: bytes, detail: str) -> None:
        digest = hashlib.sha256(sealed).digest()[:8]
        with changing(self._store, following_of) as place:
            if digest not in place.refused:
                place.refused = [*place.refused, digest][-_MOST_REFUSALS:]
                self._store.log.append(Entry(Kind.SITE, outcome=Event.RECORD_REFUSED, detail=detail))
