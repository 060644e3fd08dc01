"""The owner's roster goes to the server: each record once, however many doors there are, and a head for each door."""

import hashlib
from collections.abc import Sequence
from typing import NamedTuple

import msgspec

from edge.errors import FacelatchError
from edge.site.sharing import records
from edge.site.sharing.broker import Broker
from edge.site.sharing.membership import KnownDoor, Ownership, changing, ownership_of
from edge.site.sharing.records import BundlePart, DoorName, Head, Record, SharedPerson, SharedSchedule
from edge.site.site import Site
from edge.store.shared_table import Shared
from edge.store.state import Store

_BATCH = 100  # records in memory, and in one transaction


class _Published(NamedTuple):
    ticket: bytes
    doors: tuple[str, ...] | None  # the names of those that are to hold it, if not all


_PUBLISHED = msgspec.msgpack.Decoder(_Published)


async def publish(site: Site, broker: Broker) -> None:
    """The records come first, then the heads that name them, and last the old records go. A kill loses nothing."""
    store = site.store
    with store.db.transaction("DEFERRED"):
        ours, mark, bundle = ownership_of(store), store.guard.mark, store.bundles.names()[0]
    if ours.published != mark:
        site.installer.complete_templates()
        await _send_records(store, broker, ours.secret, bundle)
    elif all(door.basis for door in ours.doors.values()):
        return
    await _send_heads(store, broker, bundle)
    await broker.delete_many(map(records.record_key, store.shared.discarded()))
    with changing(store, ownership_of) as ours:
        ours.published = mark
        store.shared.forget_discarded()


async def _send_records(store: Store, broker: Broker, secret: bytes, bundle: str) -> None:
    with store.db.transaction("DEFERRED"):
        bases, sent = store.shared.bases(), store.shared.published_bases()
        erased = {records.subject_of(each): each for each in records.erased_records(store.people.erased())}
        starts = range(0, store.bundles.size(bundle), records.PART_BYTES)
    parts = {records.subject_of(BundlePart(bundle, start, b"")): start for start in starts}
    bases |= {subject: str(len(each.ids)) for subject, each in erased.items()} | dict.fromkeys(parts, "")
    if len(bases) > records.MAX_RECORDS:
        raise FacelatchError(f"a site shares at most {records.MAX_RECORDS:,} people, schedules and parts of a bundle")

    def record_of(subject: str) -> Record | None:
        if subject in parts:
            return BundlePart(bundle, parts[subject], store.bundles.part(bundle, parts[subject], records.PART_BYTES))
        return erased.get(subject) or _person_or_schedule(store, subject)

    outdated = [subject for subject, basis in bases.items() if sent.get(subject) != basis]
    for start in range(0, len(outdated), _BATCH):
        with store.db.transaction("DEFERRED"):
            batch = {subject: record_of(subject) for subject in outdated[start : start + _BATCH]}
        await _send_batch(store, broker, secret, batch, bases)
    await _send_batch(store, broker, secret, dict.fromkeys(sent.keys() - bases.keys()), bases)


def _person_or_schedule(store: Store, subject: str) -> Record | None:
    """None for a damaged one, which bars at the other doors whom it bars here."""
    if schedule := store.schedules.get(subject):
        return SharedSchedule(schedule)
    if (person := store.people.get(subject)) is None or person.damaged:
        return None
    return SharedPerson(person, store.faces.templates_of(subject), store.faces.same_face_as(subject))


async def _send_batch(
    store: Store, broker: Broker, secret: bytes, batch: dict[str, Record | None], bases: dict[str, str]
) -> None:
    values, rows = {}, {}
    for subject, record in batch.items():
        if record:
            ticket = records.ticket_of(plain := records.plain_of(record, secret))
            values[records.record_key(address := records.address_of(ticket))] = records.seal_record(plain)
            limited = record.person.doors if isinstance(record, SharedPerson) else None
            published = _Published(ticket, None if limited is None else tuple(name for name, _ in limited))
            rows[subject] = Shared(subject, address, msgspec.msgpack.encode(published))
    await broker.put_many(values)
    with store.db.transaction():
        for subject in batch:
            store.shared.discard(subject)
            if subject in rows:
                store.shared.put(rows[subject], bases[subject])


async def _send_heads(store: Store, broker: Broker, bundle: str) -> None:
    """The version is on the disk before any door sees it, so that it is never used twice."""
    published = [_PUBLISHED.decode(each.content) for each in store.shared.all()]
    common = b"".join(each.ticket for each in published if each.doors is None)
    limited = [each for each in published if each.doors is not None]
    heads, bases = {}, {}
    with changing(store, ownership_of) as ours:
        for door in ours.doors.values():
            head = _head_of(ours, door, bundle, common, limited)
            if (basis := hashlib.sha256(msgspec.msgpack.encode(head)).digest()) != door.basis:
                ours.version += 1
                head = msgspec.structs.replace(head, version=ours.version, time=store.db.wall())
                sealed = records.seal_head(head, door.id, ours.key_of(door.id), ours.signer)
                door.version, door.head_hash, door.basis = head.version, hashlib.sha256(sealed).digest(), b""
                heads[records.head_key(door.id)], bases[door.id] = sealed, basis
    await broker.put_many(heads)
    with changing(store, ownership_of) as ours:
        for door_id, basis in bases.items():
            ours.doors[door_id].basis = basis


def _head_of(ours: Ownership, door: KnownDoor, bundle: str, common: bytes, limited: Sequence[_Published]) -> Head:
    """Without its version and time yet."""
    if door.removed:
        return Head(ours.era, 0, door.knows, 0, "", b"", (DoorName(door.id, door.name, True),), None)
    tickets = common + b"".join(each.ticket for each in limited if door.name in (each.doors or ()))
    doors = tuple(DoorName(each.id, each.name, each.removed) for each in ours.doors.values())
    return Head(ours.era, 0, door.knows, 0, bundle, tickets, doors, door.resend)
