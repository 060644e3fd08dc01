"""An owner that comes back from a backup learns what it decided later, from the heads and records that it signed then.

No door takes its roster before that. What an administrator has changed since the restore is never overwritten: where
the two disagree, the person is disabled.
"""

from collections.abc import Sequence

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from edge.access.events import Event, Kind
from edge.access.person import Person
from edge.site.sharing.membership import KnownDoor, Ownership, changing, ownership_of
from edge.site.sharing.records import Erased, Head, Record, SharedPerson, SharedSchedule
from edge.site.site import Site
from edge.store.audit import Entry
from edge.store.person_table import new_id
from edge.store.state import Store

_NAME = "revisions at the restore"


class _Revisions(Struct):
    """By the id of a person or a schedule."""

    in_backup: dict[str, int]
    untouched: dict[str, int]  # the revision that it has for as long as nobody edits it
    seen: dict[str, int]  # the highest that it is known to have had before the restore


def begin_era(store: Store, ours: Ownership) -> None:
    """Call it inside `changing`."""
    for door in ours.doors.values():
        door.knows[ours.era] = ours.version
        door.basis, door.taken = b"", 0
    ours.era, ours.published, ours.filling = new_id(), None, new_id()
    revisions = {person.id: person.revision for person in store.people.everyone()}
    revisions |= {schedule.id: schedule.revision for schedule in store.schedules.by_id().values()}
    store.db.set(_NAME, msgspec.msgpack.encode(_Revisions(revisions, revisions, revisions)))


def is_news(ours: Ownership, door_id: str, head: Head) -> bool:
    return head.version > (ours.version if head.era == ours.era else ours.doors[door_id].knows.get(head.era, 0))


def adopt(site: Site, door_id: str, head: Head, found: Sequence[Record], *, whole: bool) -> None:
    """`found` has the head's records that the owner does not. Only when it is `whole` does the door go on."""
    store = site.store
    with changing(store, ownership_of) as ours:
        if head.era == ours.era:  # the store was put back by hand
            begin_era(store, ours)
        for each in head.doors:
            door = ours.doors.setdefault(each.id, KnownDoor(each.id, each.name))
            door.removed |= each.removed
        revisions = msgspec.msgpack.decode(store.db.get(_NAME), type=_Revisions)
        for erased in (each for record in found if isinstance(record, Erased) for each in record.ids):
            site.roster.erase_by_id(erased)
        _adopt_schedules(store, [each for each in found if isinstance(each, SharedSchedule)], revisions)
        _adopt_people(site, [each for each in found if isinstance(each, SharedPerson)], revisions)
        door = ours.doors[door_id]
        if whole:
            _bar_the_absent(site, door, head, found, revisions)
            door.knows[head.era], door.basis = head.version, b""
            ours.version = max(ours.version, head.version)
        store.db.set(_NAME, msgspec.msgpack.encode(revisions))
        store.guard.note_change()
        if whole:
            store.log.append(
                Entry(Kind.SITE, outcome=Event.CAUGHT_UP, detail=f"with what {door.name} was told after the backup")
            )


def _adopt_schedules(store: Store, found: Sequence[SharedSchedule], revisions: _Revisions) -> None:
    for schedule in (each.schedule for each in found):
        current = store.schedules.get(schedule.id)
        untouched = (current.revision if current else None) == revisions.untouched.get(schedule.id)
        if untouched and schedule.revision > revisions.seen.get(schedule.id, 0):
            namesakes = (each for each in store.schedules.by_id().values() if each.name == schedule.name)
            if any(each.id != schedule.id for each in namesakes):
                schedule = replace(schedule, name=f"{schedule.name} ({schedule.id[:4]})")
            store.schedules.write(schedule)
            revisions.untouched[schedule.id] = revisions.seen[schedule.id] = schedule.revision
            store.log.append(Entry(Kind.SCHEDULE, outcome=Event.RESTORED, detail=schedule.name))


def _adopt_people(site: Site, found: Sequence[SharedPerson], revisions: _Revisions) -> None:
    people, adopted = site.store.people, []
    for shared in found:
        later = shared.person
        if later.revision <= revisions.seen.get(later.id, 0) or people.was_erased(later.id):
            continue
        revisions.seen[later.id], current = later.revision, people.get(later.id)
        if current is None or current.revision == revisions.untouched.get(later.id):
            adopted.append((shared, current))
            if current:  # frees what others of them may have been given
                people.write(replace(current, name=current.id, badges=(), external_id=None))
        else:
            _disable(site, current, "changed both after the backup and after the restore")
    for shared, current in adopted:
        person = _without_clashes(site.store, shared.person)
        people.write(person)
        if current is None or current.face != person.face:
            site.store.faces.mirror(person.id, shared.templates, shared.same_face_as)
        revisions.untouched[person.id] = person.revision
        site.roster.log(person, Event.RESTORED, "as they were changed after the backup")


def _without_clashes(store: Store, person: Person) -> Person:
    """Whoever has a name, a badge or an id now keeps it."""
    people = store.people
    return replace(
        person,
        name=f"{person.name} ({person.id[:4]})" if people.named(person.name) else person.name,
        badges=tuple(each for each in person.badges if people.holder(each) is None),
        external_id=None if people.with_external_id(person.external_id or "") else person.external_id,
    )


def _bar_the_absent(site: Site, door: KnownDoor, head: Head, found: Sequence[Record], revisions: _Revisions) -> None:
    """Whom the backup lets in at the door and the door no longer holds was taken off it."""
    subjects = site.store.shared.addresses()
    held = {subjects.get(address) for address in head.by_address()}
    held |= {each.person.id for each in found if isinstance(each, SharedPerson)}
    for person in site.store.people.everyone():
        of_the_backup = revisions.in_backup.get(person.id) == revisions.seen.get(person.id, -1)
        if of_the_backup and person.id not in held and person.uses(door.name) and not door.removed:
            _disable(site, person, f"no longer at {door.name} after the backup")


def _disable(site: Site, person: Person, why: str) -> None:
    if not person.disabled and not person.damaged:
        site.roster.save(replace(person, disabled=True), Event.DISABLED, why)
