"""Writes into a follower's store what the owner has signed."""

from collections.abc import Iterable

from msgspec.structs import replace

from edge.access.aspects import LOCKOUT
from edge.access.merge import history_of
from edge.access.person import Person
from edge.access.swaps import making_way
from edge.site.sharing import records
from edge.site.sharing.records import BundlePart, Erased, Record, SharedPerson, SharedSchedule
from edge.site.site import Site
from edge.store.bundle_table import STARTER
from edge.store.shared_table import UNREAD, Shared
from edge.store.state import Store


def write_records(site: Site, plains: dict[str, bytes]) -> None:
    """Writes the records, which are given by address.

    One that is not understood bars whom it is about, and is kept for a later release.
    """
    store = site.store
    with store.guard.mirroring():
        for address, plain in plains.items():
            if record := records.record_of(plain):
                _write(site, record)
                store.shared.put(Shared(records.subject_of(record), address, plain))
            else:
                subject = records.subject_of_unread(plain)
                bar(store, [subject])
                store.shared.put(Shared(subject, address, plain), UNREAD)


def mend(site: Site) -> None:
    """Writes again whoever's stored record is damaged, and whatever an upgrade has made readable."""
    shared = site.store.shared
    damaged = (shared.get(each.id) for each in site.store.people.everyone() if each.damaged)
    for held in (*damaged, *shared.unread()):
        if held and records.record_of(held.content):
            write_records(site, {held.address: held.content})


def _write(site: Site, record: Record) -> None:
    store = site.store
    match record:
        case SharedPerson(person=person):
            if (before := store.people.get(person.id)) and _clearings(person) != _clearings(before):
                store.lockouts.forgive(person.id)
            _take_from_others(store, person)
            store.people.write(person)
            store.faces.mirror(person.id, record.templates, record.same_face_as)
        case SharedSchedule():
            store.schedules.write(record.schedule)
        case Erased(ids):
            new = [each for each in ids if not store.people.was_erased(each)]
            if not all(map(store.people.get, new)):  # their badges are among those that this door did not know
                store.log.anonymise(store.log.ids_of_unknown_badges())
            for each in new:
                site.roster.erase_by_id(each)


def _clearings(person: Person) -> tuple[int, ...]:
    return history_of(person).stamps.get(LOCKOUT, ())


def _take_from_others(store: Store, person: Person) -> None:
    """Whoever has the person's badge or id has an outdated record, and its successor is on the way."""
    holders = (*map(store.people.holder, person.badges), store.people.with_external_id(person.external_id or ""))
    for other in {each.id: each for each in holders if each and each.id != person.id}.values():
        store.people.write(making_way(other, other.name))


def drop(store: Store, subjects: Iterable[str]) -> None:
    """Those that the door is no longer to hold."""
    with store.guard.mirroring():
        for subject in subjects:
            store.faces.forget(subject)
            store.people.drop(subject)
            store.schedules.delete(subject)
            store.shared.delete(subject)


def bar(store: Store, subjects: Iterable[str]) -> None:
    """Those whose records are known to be outdated, while the new ones cannot be had."""
    with store.guard.mirroring():
        for subject in subjects:
            if (person := store.people.get(subject)) and not person.disabled and not person.damaged:
                store.people.write(replace(person, disabled=True))
            store.schedules.delete(subject)
            store.shared.put(Shared(subject, f"barred {subject}", b""))  # so that any record of theirs is fetched anew


def switch_bundle(site: Site, name: str) -> None:
    store = site.store
    if name != store.bundles.names()[0]:
        held = (
            store.shared.get(subject)
            for subject in store.shared.addresses().values()
            if subject.startswith(records.BUNDLE)
        )
        parts = [
            part
            for each in held
            if each and each.content and isinstance(part := records.record_of(each.content), BundlePart)
        ]
        content = b"".join(part.content for part in sorted(parts, key=lambda part: part.start) if part.name == name)
        site.installer.follow(None if name == STARTER else content)
