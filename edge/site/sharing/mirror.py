"""Writes into a follower's store what the owner has signed."""

from collections.abc import Iterable

from msgspec.structs import replace

from edge.access.person import Person
from edge.site.sharing import records
from edge.site.sharing.records import BundlePart, Erased, Record, SharedPerson, SharedSchedule
from edge.site.site import Site
from edge.store.bundle_table import STARTER
from edge.store.shared_table import Shared
from edge.store.state import Store


def write_records(site: Site, plains: dict[str, bytes]) -> None:
    """By address."""
    store = site.store
    with store.guard.mirroring():
        for address, plain in plains.items():
            _write(site, record := records.record_of(plain))
            store.shared.put(Shared(records.subject_of(record), address, plain))


def mend(site: Site) -> None:
    """Writes again whoever's stored record is damaged."""
    for person in site.store.people.everyone():
        if person.damaged and (held := site.store.shared.get(person.id)) and held.content:
            write_records(site, {held.address: held.content})


def _write(site: Site, record: Record) -> None:
    store = site.store
    match record:
        case SharedPerson(person, templates, same_face_as):
            _take_from_others(store, person)
            store.people.write(person)
            store.faces.mirror(person.id, templates, same_face_as)
        case SharedSchedule(schedule):
            store.schedules.write(schedule)
        case Erased(ids):
            for each in ids:
                site.roster.erase_by_id(each)


def _take_from_others(store: Store, person: Person) -> None:
    """Whoever has the person's badge or id has an outdated record, and its successor is on the way."""
    holders = (*map(store.people.holder, person.badges), store.people.with_external_id(person.external_id or ""))
    for other in {each.id: each for each in holders if each and each.id != person.id}.values():
        store.people.write(replace(other, badges=(), external_id=None))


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
            store.shared.get(subject) for subject in store.shared.addresses().values() if subject.startswith("bundle ")
        )
        parts = [
            part
            for each in held
            if each and each.content and isinstance(part := records.record_of(each.content), BundlePart)
        ]
        content = b"".join(part.content for part in sorted(parts, key=lambda part: part.start) if part.name == name)
        site.installer.follow(None if name == STARTER else content)
