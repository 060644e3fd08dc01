"""The owner takes in a head that it does not know: its own from after a backup or a snapshot, or a second owner's."""

from collections.abc import Sequence
from functools import partial

from msgspec.structs import replace

from edge.access.entries import Entry
from edge.access.events import Event, Kind
from edge.access.history import WHOLE
from edge.access.merge import history_of
from edge.access.person import Person, enrolment_of
from edge.site.reconciling import Reconciler, Version
from edge.site.sharing import records
from edge.site.sharing.membership import KnownDoor, changing, ownership_of
from edge.site.sharing.owners import note_signer
from edge.site.sharing.records import Erased, Head, Record, SharedPerson, SharedSchedule
from edge.site.site import Site
from edge.store.state import Store


def adopt(site: Site, door_id: str, head: Head, found: Sequence[Record], lost: Sequence[str] | None) -> None:
    """`found` has those of the head's records that the owner did not publish itself.

    `lost` names the subjects whose record nobody has. It is None while the door may still hand some back, and until
    then the head does not count as known.
    """
    store = site.store
    with changing(store, ownership_of) as ours:
        door = ours.readers[door_id]
        before = {each.id: each for each in store.people.everyone()}
        reconciler = Reconciler(store, site.roster, "the site's other history")
        note_signer(store, ours, head.signer)
        for each in head.doors:
            ours.doors.setdefault(each.id, KnownDoor(each.id, each.name)).removed |= each.removed
        if head.chain and not door.second_heard:
            door.chain = head.chain
            door.second_heard = head.time
        if head.rules:
            reconciler.take_rules(head.rules)
        reconciler.take_erasures(each for record in found if isinstance(record, Erased) for each in record.ids)
        reconciler.take_schedules(each.schedule for each in found if isinstance(each, SharedSchedule))
        people = [each for each in found if isinstance(each, SharedPerson)]
        reconciler.take_people(
            [Version(each.person, partial(_put_face, store, each, before.get(each.rules.id))) for each in people]
        )
        if lost is not None:
            if not head.removes(door_id):
                _bar_the_unaccounted(store, reconciler, door, head, found, set(lost))
            for run, version in (*head.knows.items(), (head.run, head.version)):
                door.note_known(run, version)
        ours.version = max(ours.version, head.version)
        ours.has_strays = True
        door.told = b""
        store.guard.note_change()
        if reconciler.taken or reconciler.conflicts:
            counts = f"{len(reconciler.taken)} changes taken in, {len(reconciler.conflicts)} conflicts"
            store.log.append(Entry(Kind.SITE, outcome=Event.CAUGHT_UP, detail=f"with {door.name}: {counts}"))


def _put_face(store: Store, shared: SharedPerson, before: Person | None) -> None:
    """Records carry no photos. Those that are here stay if the other history only added to them."""
    person = shared.person
    is_the_same = before and enrolment_of(before.face or "") == enrolment_of(person.face or "")
    if is_the_same and store.faces.count_photos(person.id):
        store.faces.replace_templates(person.id, shared.templates)
    else:
        store.faces.forget(person.id)
        store.faces.mirror(person.id, shared.templates, shared.same_face_as)


def _bar_the_unaccounted(
    store: Store, reconciler: Reconciler, door: KnownDoor, head: Head, found: Sequence[Record], lost: set[str]
) -> None:
    """Those of whom the head shows that they were changed, and not how."""
    subjects = store.shared.addresses()
    elsewhere = head.stamps_elsewhere()
    held = {subjects.get(address) for address in head.roster()} | set(map(records.subject_of, found))
    for person in (each for each in store.people.everyone() if each.id not in held and not each.damaged):
        history = history_of(person)
        if person.id in elsewhere:
            if history.knows(WHOLE, elsewhere[person.id]):
                continue
            known = history.stamped((), elsewhere[person.id])
            store.people.write(replace(person, history=known))
        # A head of format 2 does not say who is elsewhere, and has all who were there then and may use its door.
        elif not (person.id in lost or (head.elsewhere is None and history.root and person.uses(door.name))):
            continue
        reconciler.bar(person.id, f"a change to them that {door.name} was told of is lost")
    for schedule in store.schedules.by_id().values():
        if schedule.id in lost and schedule.id not in held:
            reconciler.close(schedule, f"a change to it that {door.name} was told of may be lost")
