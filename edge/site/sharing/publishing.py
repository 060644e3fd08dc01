"""The owner's roster goes to the server: each record once, however many doors there are, and a head for each door."""

import hashlib
import time
from collections.abc import Callable, Sequence
from functools import cache
from itertools import chain
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from edge.access.history import WHOLE
from edge.access.merge import history_of
from edge.errors import FacelatchError
from edge.site.sharing import records
from edge.site.sharing.broker import Broker, Value, paced
from edge.site.sharing.membership import KnownDoor, Ownership, changing, ownership_of
from edge.site.sharing.records import BundlePart, DoorName, Erased, Head, Record, SharedPerson, SharedSchedule, Signer
from edge.site.site import Site
from edge.store.person_table import new_id
from edge.store.shared_table import OF_THE_RULES, Shared
from edge.store.state import Store

_TURN_SECONDS = 10  # the doors are heard again after this long


class _Published(NamedTuple):
    ticket: bytes
    doors: tuple[str, ...] | None  # the names of those that are to hold it, if not all
    urgency: int = 0  # rises with each change of the rules
    stamp: int = 0  # the stamp of a person's latest change


_PUBLISHED = msgspec.msgpack.Decoder(_Published)
_BLANK = Head(run="", version=0, knows={}, time=0, bundle="", tickets=b"", doors=(), resend=None, elsewhere=b"")


class Publisher:
    """Publishes the roster over one connection.

    Records come before the heads that name them, and old ones go last: a kill loses nothing.
    """

    def __init__(self, site: Site, broker: Broker) -> None:
        self._site = site
        self._store = site.store
        self._broker = broker
        # For each door, the revision of the head that the server was last seen to hold.
        self.revisions: dict[str, int] = {}
        self.was_overtaken = False  # somebody else has written a head, which has to be read first
        self._signed: tuple[str, int] | None = None  # the run and the version of the last head
        self._sent: dict[str, str] = {}  # for each subject, the fingerprint that the server has
        self._wanted: dict[str, str] = {}  # for each subject, the fingerprint that it is to have
        self._others: dict[str, Erased | BundlePart] = {}  # the keys are subjects; a part has no content yet

    async def publish(self) -> bool:
        """Changed rules go first and alone. The rest gives way to a further change. Returns whether all is done."""
        with self._store.db.transaction("DEFERRED"):
            ours = ownership_of(self._store)
            mark = self._store.guard.mark
            bundle = self._store.bundles.names()[0]
        if ours.published == mark and all(door.told for door in ours.readers.values()):
            return True
        end = time.monotonic() + _TURN_SECONDS

        def has_time() -> bool:
            return self._store.guard.mark == mark and time.monotonic() < end

        urgent, bulk = self._outdated(bundle)
        await self._send_records(urgent, lambda: True)
        if bulk:
            if not (await self._announce(has_time) and await self._send_records(bulk, has_time)):
                return False
            with changing(self._store, ownership_of) as ours:
                ours.tell_all_again()  # this wakes a door that has missed one of them
        with changing(self._store, ownership_of) as ours:
            ours.bundle = bundle
            for subject in self._sent.keys() - self._wanted.keys():
                self._store.shared.discard(subject)
        if not await self._announce(has_time):
            return False
        with changing(self._store, ownership_of) as ours:
            ours.published = mark
        return True

    def _outdated(self, bundle: str) -> tuple[list[str], list[str]]:
        """The subjects whose rules are new, and those of which the server lacks anything else."""
        store = self._store
        self._site.installer.complete_templates()
        with store.db.transaction():
            self._sent = store.shared.published_fingerprints()
            self._wanted = store.shared.fingerprints()
            self._others = {}
            starts = range(0, store.bundles.size(bundle), records.PART_BYTES)
            parts = [BundlePart(bundle, start, b"") for start in starts]
            for each in chain[Erased | BundlePart](records.erased_records(store.people.erased()), parts):
                size = len(each.ids) if isinstance(each, Erased) else records.PART_BYTES
                subject = records.subject_of(each)
                self._others[subject] = each
                self._wanted[subject] = str(size).zfill(OF_THE_RULES)
            if len(self._wanted) > records.MAX_RECORDS:
                raise FacelatchError(
                    f"a site shares at most {records.MAX_RECORDS:,} people, schedules and bundle parts"
                )
            for subject in self._sent.keys() - self._wanted.keys():
                if not subject.startswith(records.BUNDLE):
                    store.shared.discard(subject)
        outdated = [subject for subject, fingerprint in self._wanted.items() if self._sent.get(subject) != fingerprint]
        return [*filter(self._has_new_rules, outdated)], [each for each in outdated if not self._has_new_rules(each)]

    def _has_new_rules(self, subject: str) -> bool:
        before = self._sent.get(subject, "")
        now = self._wanted[subject]
        return not subject.startswith(records.BUNDLE) and before[:OF_THE_RULES] != now[:OF_THE_RULES]

    def _record_of(self, subject: str, content_of_bundle: Callable[[str], bytes]) -> Record | None:
        """Gives None for a damaged record, which bars at the other doors whom it bars here."""
        store = self._store
        match self._others.get(subject):
            case BundlePart(name, start):
                return BundlePart(name, start, content_of_bundle(name)[start : start + records.PART_BYTES])
            case Erased() as erased:
                return erased
        if schedule := store.schedules.get(subject):
            return SharedSchedule.of(schedule)
        if (person := store.people.get(subject)) is None or person.damaged:
            return None
        return SharedPerson.of(person, store.faces.templates_of(subject), store.faces.same_face_as(subject))

    async def _send_records(self, subjects: Sequence[str], has_time: Callable[[], bool]) -> bool:
        """Each batch that has arrived is kept."""
        store = self._store
        ours = ownership_of(self._store)
        content_of_bundle = cache(store.bundles.content)  # SQLite would read all of it for each part
        for batch in paced(subjects):
            values = {}
            rows = {}
            with store.db.transaction("DEFERRED"):
                for subject in batch:
                    if record := self._record_of(subject, content_of_bundle):
                        plain = records.plain_of(record, ours.secret)
                        ticket = records.ticket_of(plain)
                        address = records.address_of(ticket)
                        values[records.record_key(address)] = records.seal_record(plain)
                        published = self._published(subject, record, ticket, ours.version + 1)
                        rows[subject] = Shared(subject, address, msgspec.msgpack.encode(published))
            await self._broker.put_many(values)
            with changing(store, ownership_of) as ours:
                for subject in batch:
                    ours.has_strays |= subject.startswith(records.ERASED)  # a kill may have left a record of theirs
                    store.shared.discard(subject)
                    if subject in rows:
                        store.shared.put(rows[subject], self._wanted[subject])
            if not has_time():
                return False
        return True

    def _published(self, subject: str, record: Record, ticket: bytes, now: int) -> _Published:
        """Somebody new takes nothing away, and is not urgent."""
        before = self._store.shared.get(subject)
        if self._has_new_rules(subject) and (before or isinstance(record, Erased)):
            urgency = now
        else:
            urgency = _PUBLISHED.decode(before.content).urgency if before else 0
        if isinstance(record, SharedPerson) and record.rules.doors is not None:
            return _Published(ticket, tuple(dict(record.rules.doors)), urgency, history_of(record.person).latest(WHOLE))
        return _Published(ticket, None, urgency)

    async def _announce(self, has_time: Callable[[], bool]) -> bool:
        """Sends the heads that have changed, and erases what they no longer name."""
        await self._send_heads()
        if self.was_overtaken:
            return False
        shared = self._store.shared
        if ownership_of(self._store).has_strays:
            on_server = [
                key.removeprefix(records.record_key("")) for key in await self._broker.keys(records.record_key(""))
            ]
            with changing(self._store, ownership_of) as ours:
                for address in set(on_server).difference(shared.addresses()):
                    shared.note_stray(address)
                ours.has_strays = False
        for addresses in paced(shared.discarded()):
            await self._broker.erase_many(map(records.record_key, addresses))
            with self._store.db.transaction():
                shared.forget_discarded(addresses)
            if not has_time():
                return False
        return True

    async def _send_heads(self) -> None:
        """A version is on the disk before any door sees it. No head takes the place of one that was not read."""
        heads = {}
        told = {}
        with changing(self._store, ownership_of) as ours:
            contents = _Contents(self._store, ours)
            for door in ours.readers.values():
                head = contents.head_of(door)
                if (digest := hashlib.sha256(msgspec.msgpack.encode(head)).digest()) != door.told:
                    sealed = self._sign(ours, door, head)
                    heads[records.head_key(door.id)] = Value(sealed, self.revisions.get(door.id, 0))
                    told[door.id] = digest
        revisions = await self._broker.swap_many(heads)
        with changing(self._store, ownership_of) as ours:
            for (door_id, digest), revision in zip(told.items(), revisions, strict=True):
                if revision is None:
                    self.was_overtaken = True
                else:
                    ours.readers[door_id].told = digest
                    self.revisions[door_id] = revision

    def _sign(self, ours: Ownership, door: KnownDoor, head: Head) -> bytes:
        """A copy of this store must never sign under the same run, or a door would take its heads for later ones."""
        if self._signed != (ours.run, ours.version):
            ours.run = new_id()
        ours.version += 1
        door.run = ours.run
        door.version = ours.version
        self._signed = ours.run, ours.version
        head = replace(head, run=ours.run, version=ours.version, knows=door.knows, time=self._store.db.wall())
        sealed = records.seal_head(head, door.id, ours.key_of(door.id), ours.signer)
        door.note_known(ours.run, ours.version)
        door.head_hash = hashlib.sha256(sealed).digest()
        door.told = b""
        return sealed


class _Contents:
    """What the heads are to say."""

    def __init__(self, store: Store, ours: Ownership) -> None:
        self._ours = ours
        self._rules = store.rules.get()
        self._key_for_calls = ours.opener.public_key().public_bytes_raw()
        published = [(each.subject, _PUBLISHED.decode(each.content)) for each in store.shared.all()]
        self._parts = [
            each.ticket for subject, each in published if subject.startswith(f"{records.BUNDLE}{ours.bundle} ")
        ]
        self._roster = [pair for pair in published if not pair[0].startswith(records.BUNDLE)]
        self._roster.sort(key=lambda pair: -pair[1].urgency)

    def head_of(self, door: KnownDoor) -> Head:
        """Gives the door's head, without its place in the history yet."""
        ours = self._ours
        if door.removed:
            return replace(_BLANK, doors=(DoorName(door.id, door.name, True),))
        tickets = []
        elsewhere = []
        for subject, each in self._roster:
            if each.doors is None or door.name in each.doors or door is ours.itself:
                tickets.append(each.ticket)
            else:
                elsewhere.append(records.pack_elsewhere(subject, each.stamp))
        doors = tuple(DoorName(each.id, each.name, each.removed) for each in ours.doors.values())
        return replace(
            _BLANK,
            bundle=ours.bundle,
            tickets=b"".join(tickets + self._parts),
            doors=doors,
            resend=door.resend,
            parts=len(self._parts),
            elsewhere=b"".join(elsewhere),
            chain=door.chain if door.second_heard else "",
            rules=self._rules,
            key_for_calls=self._key_for_calls,
            signer=ours.place and Signer(ours.place, tuple(ours.others), ours.settlement),
        )
