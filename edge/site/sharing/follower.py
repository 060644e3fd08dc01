"""A following door's side of an exchange: it takes its head and the records in it, and reports its log."""

import hashlib
import math
import time
from collections.abc import Callable, Iterator, Sequence

from edge.access.events import Event, Kind
from edge.devices.feeds import STARTING
from edge.errors import BundleError
from edge.site.sharing import mirror, records
from edge.site.sharing.broker import Broker
from edge.site.sharing.membership import Following, changing, following_of
from edge.site.sharing.records import Head
from edge.site.sharing.reports import ENTRIES_A_REPORT, MOST_MISSING, HandBack, Report, seal_message
from edge.site.site import Site
from edge.store.audit import Entry
from edge.store.keys import Keys

_BATCH = 100  # records in one transaction, which a visitor has to wait for
_MOST_REFUSALS = 50  # that are remembered, so that each is logged once
_HAND_BACK_SECONDS = 600
_CLOCKS_AGREE = 300  # seconds


class Follower:
    def __init__(self, site: Site, broker: Broker, faults: Callable[[], Sequence[str]]) -> None:
        self._site, self._store, self._broker, self._faults = site, site.store, broker, faults
        self._invitation = following_of(site.store).invitation
        self._key = Keys(self._invitation.key)
        self._missing: list[str] = []
        self._has_refused = False
        self._bundle_fault: str | None = None
        self._told: object = None  # what the last report said of the door
        self._handed_back: tuple[int, float] = 0, -math.inf  # in answer to which version, and when

    async def start(self, wake: Callable[[], None]) -> None:
        await self._broker.open(create=False)
        mirror.mend(self._site)
        await self._broker.on_change(records.head_key(self._invitation.door), wake)

    def has_news(self) -> bool:
        place = following_of(self._store)
        return not place.removed and (self._store.log.newest > place.sent or self._state(place) != self._told)

    async def exchange(self, *, thorough: bool) -> None:
        """Only a `thorough` one reports when there is nothing new."""
        while await self._take_head() and self._missing:
            pass  # the records that it lacks may just have been replaced
        if not following_of(self._store).removed and (thorough or self.has_news()):
            await self._report()

    async def _take_head(self) -> bool:
        """Returns whether the server had a new one."""
        sealed, held = await self._broker.get(records.head_key(self._invitation.door)), self._store.db.get("head")
        head, before = self._opened(sealed), self._opened(held)
        is_new = head is not None and (before is None or head.follows(before))
        self._has_refused = sealed is None or (head != before and not is_new) or head is None
        if head and is_new:
            self._accept(head, sealed)
        elif sealed is not None and self._has_refused:
            await self._refuse(sealed, head, held)
        current, place = head if is_new else before, following_of(self._store)
        if current and (current.era, current.version) != (place.era, place.version):
            await self._take_records(current)
        return is_new

    def _accept(self, head: Head, sealed: bytes | None) -> None:
        with changing(self._store, following_of) as place:
            self._store.db.set("head", sealed)
            if head.resend and head.resend.id != place.resent and head.resend.chain == place.chain:
                place.sent, place.resent = head.resend.after, head.resend.id
            place.removed = any(each.id == self._invitation.door and each.removed for each in head.doors)
            if abs(head.time - self._store.db.wall()) < _CLOCKS_AGREE:
                self._site.clock.vouch()

    async def _refuse(self, sealed: bytes, head: Head | None, held: bytes | None) -> None:
        if head is None or held is None:
            self._log_refusal(sealed, "a roster that was altered, or that the owner did not sign")
            return
        self._log_refusal(sealed, "a roster that is older than this door's, or comes from an owner's backup")
        version, when = self._handed_back
        if version != head.version or time.monotonic() - when > _HAND_BACK_SECONDS:
            for message in self._hand_back(head, held):
                await self._broker.report(self._invitation.door, seal_message(message, self._key))
            self._handed_back = head.version, time.monotonic()

    def _hand_back(self, refused: Head, held: bytes) -> Iterator[HandBack]:
        """What this door holds, and whoever signed the refused head did not know."""
        known, batch = refused.by_address(), list[bytes]()
        for shared in self._store.shared.all():
            if shared.address not in known:
                if sum(map(len, batch)) + len(shared.content) > records.PART_BYTES and batch:
                    yield HandBack(tuple(batch))
                    batch = []
                batch.append(shared.content)
        yield HandBack(tuple(batch))
        yield HandBack(head=held)

    async def _take_records(self, head: Head) -> None:
        wanted, held = head.by_address(), self._store.shared.addresses()
        lacking, self._missing = [address for address in wanted if address not in held], []
        for start in range(0, len(lacking), _BATCH):
            addresses, plains = lacking[start : start + _BATCH], {}
            for address, sealed in zip(
                addresses, await self._broker.get_many(map(records.record_key, addresses)), strict=True
            ):
                if plain := records.unseal_record(sealed or b"", wanted[address]):
                    plains[address] = plain
                else:
                    self._missing.append(address)
                    if sealed is not None:
                        self._log_refusal(sealed, "a record that was altered, or replaced by another")
            mirror.write_records(self._site, plains)
        outdated = [subject for address, subject in self._store.shared.addresses().items() if address not in wanted]
        if self._missing:
            mirror.bar(self._store, outdated)
            return
        mirror.drop(self._store, outdated)
        self._finish(head, len(lacking) + len(outdated))

    def _finish(self, head: Head, changes: int) -> None:
        try:
            mirror.switch_bundle(self._site, head.bundle or self._store.bundles.names()[0])
            self._bundle_fault = None
        except BundleError as error:  # the one before goes on deciding
            self._bundle_fault = f"the site's bundle is not in use: {error}"
            return
        with changing(self._store, following_of) as place:
            place.era, place.version = head.era, head.version
            if changes:
                outcome = Event.REMOVED_FROM_THE_SITE if place.removed else Event.ROSTER_RECEIVED
                self._store.log.append(Entry(Kind.SITE, outcome=outcome, detail=f"{changes} of its records changed"))

    async def _report(self) -> None:
        log = self._store.log
        while True:
            with self._store.db.transaction("DEFERRED"):
                place = following_of(self._store)
                after = max(place.sent, floor := max(log.floor, place.first))
                entries, newest = tuple(log.after(after, ENTRIES_A_REPORT)), log.newest
            era, version, faults, missing, has_refused = state = self._state(place)
            report = Report(
                self._store.db.wall(),
                place.chain,
                after,
                floor,
                entries,
                era,
                version,
                place.resent,
                faults,
                missing,
                has_refused,
            )
            await self._broker.report(self._invitation.door, seal_message(report, self._key))
            with changing(self._store, following_of) as place:
                place.sent, self._told = entries[-1].id if entries else max(after, newest), state
            if place.sent >= newest:
                return

    def _state(self, place: Following) -> tuple[str, int, tuple[str, ...], tuple[str, ...], bool]:
        faults = tuple(fault[:300] for fault in (*self._faults(), self._bundle_fault) if fault and fault != STARTING)[
            :20
        ]
        return place.era, place.version, faults, tuple(self._missing[:MOST_MISSING]), self._has_refused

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
