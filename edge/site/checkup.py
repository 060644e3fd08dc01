"""Examines what a door has stored, for `doctor`."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from edge.access.person import Person, name_key
from edge.access.rules import Refusal
from edge.errors import FacelatchError
from edge.site.reconciling import describe_disputes
from edge.site.site import Site
from edge.store.state import Store


class Finding(NamedTuple):
    text: str
    grave: bool  # somebody cannot come in, now or after the next bundle


def require_sound_database(site: Site) -> None:
    if damage := site.store.db.damage():
        raise FacelatchError(f"{site.folder.database} is damaged: {damage}")


def waits_for_the_clock(site: Site) -> bool:
    """Whether an open hour, a person's rule or an invitation does nothing until the clock is trusted."""
    roster = site.roster
    now = site.store.db.wall()
    return site.modes.open_hours() is not None or any(
        person.is_invited(now) or roster.refusal(person, None) == Refusal.CLOCK for person in roster.everyone()
    )


def findings_about_people(site: Site) -> list[Finding]:
    """A damaged template is dropped, and is made again from the photos when it is needed."""
    store = site.store
    people = store.people.everyone()
    alike = defaultdict(list)
    for person in people:
        if not person.external_id:
            alike[name_key(person.name)].append(repr(person.name))
    findings = [finding for person in people for finding in _check(store, person)]
    findings += [Finding(f"{' and '.join(each)} look like one name", False) for each in alike.values() if len(each) > 1]
    findings += [Finding(each, False) for each in describe_disputes(store) if store.guard.owner is None]
    if missing := sum(bool(each.face) and not each.consent for each in people):
        findings.append(
            Finding(f"{missing} of {len(people)} people have no recorded consent: facelatch people consent", False)
        )
    return findings


def _check(store: Store, person: Person) -> Iterator[Finding]:
    name = repr(person.name)
    if person.damaged or any(store.people.holder(badge) != person for badge in person.badges):
        yield Finding(f"the record of {name} is damaged", True)
    if (holder := store.people.holder(person.name)) and holder.id != person.id:
        yield Finding(f"the name {name} is also the badge of {holder.name!r}, who is taken to be meant", False)
    if not all(map(store.schedules.get, person.schedules)):
        yield Finding(f"the schedule of {name} is damaged", True)
    if person.face and store.guard.owner:  # only the owner keeps the photos
        if person.has_face and not store.faces.templates_of(person.id):
            yield Finding(f"the templates of {name} are damaged", True)
    elif person.face:
        sound, damaged = store.faces.photo_counts(person.id)
        if not sound:
            yield Finding(f"the photos of {name} are damaged or lost", True)
        elif damaged:
            yield Finding(f"{damaged} of the photos of {name} are damaged, and are left out", False)
        if store.faces.drop_damaged_templates(person.id) and sound:
            yield Finding(f"a template of {name} was damaged, and is made again from the photos", False)
