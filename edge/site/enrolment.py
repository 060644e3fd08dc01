"""Enrols a face, with its badge and its consent, or changes nothing."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from msgspec.structs import replace

from edge.access.events import Event
from edge.access.person import Person, Review, enrolment_of
from edge.errors import EnrolmentDoubtError, EnrolmentError, StaleError
from edge.matching.gallery import Enrolled, Gallery
from edge.matching.photo_checks import MAX_ENROLMENT_PHOTOS, Enroller
from edge.matching.sample import Sample
from edge.names import clean_name
from edge.site.changes import NO_CHANGES, Changes
from edge.site.models import Models
from edge.site.roster import Roster, require_usable_pin
from edge.store.person_table import new_id
from edge.store.state import Store


@dataclass(frozen=True)
class Request:
    name: str
    badge: str | None = None
    consent: str | None = None  # how it was given
    training: bool = False
    add: bool = False  # the photos join those that the person has
    force: bool = False  # go ahead in spite of any doubt
    overruled: Collection[str] = ()  # or of just these
    changes: Changes = NO_CHANGES  # made with it
    revision: int | None = None  # the revision on which it was asked for; 0 for somebody new
    keep_consent: bool = False  # `consent` is recorded only if none stands for this face
    pin: str | None = field(default=None, repr=False)  # a PIN to go beside the face
    review: Review | None = None  # it is set for photos that no administrator has seen


@dataclass(frozen=True)
class Result:
    person: Person
    photos: int  # how many of the given photos were used
    doubts: list[str]  # the doubts that `force` overrode


class Examined(NamedTuple):
    good: list[Sample]  # the photos to enrol
    same_face: bool | None  # whether it is the face that the person has; None if they have none
    twin: str | None  # the id of somebody enrolled earlier with this face
    doubts: list[str]


def with_face(person: Person, face: str, review: Review | None = None) -> Person:
    """A face ends an invitation, and once it counts, coming in by a badge alone."""
    badge_only_until = person.badge_only_until if review == Review.WAITING else None
    return replace(person, face=face, review=review, invitation=None, badge_only_until=badge_only_until)


def examine(
    enroller: Enroller, gallery: Gallery, person: Person, samples: Sequence[Sample], name_of: Callable[[str], str]
) -> Examined:
    """Looks for mixed photos, a name that has another face, and a face that has another name."""
    good, doubts = enroller.select(person.id, person.name, samples)
    same_face = enroller.resembles(person.id, good)
    if same_face is False:
        doubts.append(
            f"these photos do not seem to show the face that {person.name!r} has, whose consent would be cleared"
        )
    known_twin = gallery.same_face_as(person.id) if same_face else None
    twin = enroller.same_face(person.id, good, as_before=bool(same_face))
    if twin is not None and twin != known_twin:
        doubts.append(f"the face of {person.name!r} is already enrolled as {name_of(twin)!r}")
    return Examined(good, same_face, twin or known_twin, doubts)


class Enrolment:
    def __init__(self, store: Store, roster: Roster, models: Models) -> None:
        self._store = store
        self._roster = roster
        self._models = models

    def check(self, request: Request) -> Person | None:
        """What can be refused before anybody has stood for photos. Returns the person, if the name is theirs."""
        if request.training and not request.consent:
            raise EnrolmentError("agreeing to training needs a record of consent")
        person = self._roster.find(request.name)
        if request.revision not in (None, person.revision if person else 0):
            raise StaleError(f"{request.name!r} was changed meanwhile, and nothing was written")
        if request.add and not (person and person.face):
            raise EnrolmentError(f"{request.name!r} has no photos to add to: enrol them first")
        if person is None:
            self._roster.require_free_name(clean_name(request.name))
        if request.badge:
            self._roster.require_free_badge(request.badge, person.id if person else None)
        changed = self._roster.changed(person or Person("", request.name), request.changes)
        if request.pin is not None:
            require_usable_pin(request.pin, changed.name, has_badge=bool(changed.badges or request.badge))
        return person

    def enroll(self, request: Request, samples: Sequence[Sample]) -> Result:
        before = self.check(request)
        person = before or Person(new_id(), clean_name(request.name))
        # This reads everybody's face, so it comes before the lock on the store.
        enrolled, used, same_face, doubts = self._prepare(person, samples, request)
        with self._store.db.transaction():
            if self.check(request) != before:
                raise EnrolmentError(f"{person.name!r} was changed meanwhile: try again")
            if before and before.face and not same_face:
                self._store.faces.forget(person.id)
                person = replace(person, consent=None)  # it was not given for this face
            pin_beside_face = person.pin if (person.face and same_face) or request.review else None
            face = f"{enrolment_of(person.face)}.{new_id()}" if request.add and person.face else new_id()
            person = replace(with_face(person, face, request.review), pin=pin_beside_face)
            by_whom = ", by themselves" if request.review else ""
            person = self._roster.save(person, Event.ENROLLED, f"{len(enrolled.regions)} photos{by_whom}")
            self._store.faces.enroll(person.id, enrolled)
            if request.badge and self._store.people.holder(request.badge) is None:
                kept = person.badges if request.add else ()
                person = self._roster.update(person.id, Changes(badges=[*kept, request.badge]))
            person = self._roster.update(person.id, request.changes)
            if request.consent is not None and not (request.keep_consent and person.consent):
                person = self._roster.update(person.id, Changes(consent=request.consent, training=request.training))
            if request.pin is not None:
                person = self._roster.set_pin(person.id, request.pin, keep_face=True)
        return Result(person, used, doubts)

    def _prepare(
        self, person: Person, samples: Sequence[Sample], request: Request
    ) -> tuple[Enrolled, int, bool, list[str]]:
        """The face data, the number of new photos in it, whether it is the face that the person had, and any doubts."""
        verifier = self._models.verifier()
        faces = self._store.faces
        good, same_face, twin, doubts = examine(verifier.enroller, faces, person, samples, faces.label)
        if request.add and not same_face:
            raise EnrolmentError(
                f"these photos do not seem to show the face that {person.name!r} has, so none was added"
            )
        if not request.force and any(doubt not in request.overruled for doubt in doubts):
            raise EnrolmentDoubtError(*doubts)
        kept = [verifier.matcher.describe(region) for region in faces.regions(person.id)] if request.add else []
        if len(kept) + len(good) > MAX_ENROLMENT_PHOTOS:
            raise EnrolmentError(f"a person has at most {MAX_ENROLMENT_PHOTOS} photos: enrol them afresh")
        return verifier.enroller.enrolled([*kept, *good], twin), len(good), bool(same_face), doubts
