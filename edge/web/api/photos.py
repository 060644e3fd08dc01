"""Faces: enrolling them, reading what is kept of them, and verifying one."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Annotated

import cv2
from fastapi import APIRouter, File, Path, Response, UploadFile
from pydantic import BaseModel, BeforeValidator, Field

from edge.access import person as access
from edge.access.events import Event
from edge.access.token import Scope
from edge.matching.photo_checks import MAX_ENROLMENT_PHOTOS
from edge.matching.policy import MAX_CAPTURES, Outcome
from edge.matching.sample import Sample
from edge.matching.verifier import Verifier
from edge.site.enrolment import Request
from edge.site.roster import MAX_NOTE
from edge.vision.photos import decode_photo
from edge.web.api.gate import Call, GatedRoute, needs
from edge.web.api.person_shapes import Person, shown
from edge.web.api.problems import Problem
from edge.web.api.revisions import IfMatch, check_revision
from edge.web.api.shapes import Who, binary

router = APIRouter(prefix="/people/{person}", tags=["photos"], route_class=GatedRoute)


def _true_or_false(value: object) -> object:
    """pydantic would also take 0, on and yes, which the description does not allow."""
    return {"true": True, "false": False}.get(value.lower(), value) if isinstance(value, str) else value


Flag = Annotated[bool, Field(strict=True), BeforeValidator(_true_or_false)]


class NewPhotos(BaseModel, extra="forbid"):
    photos: list[UploadFile] = Field(min_length=1, max_length=MAX_ENROLMENT_PHOTOS)
    consent: str = Field("", max_length=MAX_NOTE, description="How they agreed. Needed unless their record has it.")
    training: Flag = Field(False, description="With consent: they also agree that the photos train the site's models.")
    force: Flag = Field(False, description="Go ahead in spite of a doubt, such as a face that has another name.")


class Captures(BaseModel, extra="forbid"):
    photos: list[UploadFile] = Field(min_length=1, max_length=MAX_CAPTURES)


class Enrolled(BaseModel):
    person: Person
    used: int = Field(description="Of the photos that were sent.")
    left_out: list[str] = Field(description="Each photo that was too poor, and why.")
    doubts: list[str] = Field(description="Those that force overrode.")


class Photo(BaseModel):
    number: int
    width: int
    height: int


class Photos(BaseModel):
    photos: list[Photo]


class Verdict(BaseModel):
    outcome: Outcome
    score: float | None = Field(description="null if there was no face to score.")
    reliability: float
    hint: str | None = Field(description="What to change for the next photo.")
    captures: int
    refusal: str | None = Field(description="Why the rules refuse them, whatever the face.")


@router.get("/photos", openapi_extra=needs(Scope.READ_PHOTOS))
def list_photos(call: Call, person: Who) -> Photos:
    with call.records() as site:
        regions = site.roster.photos_of(site.roster.need(person).id)
    sizes = enumerate((each.pixels.shape for each in regions), 1)
    return Photos(photos=[Photo(number=number, width=size[1], height=size[0]) for number, size in sizes])


@router.get(
    "/photos/{number}", response_class=Response, responses=binary("image/png"), openapi_extra=needs(Scope.READ_PHOTOS)
)
def read_photo(call: Call, person: Who, number: Annotated[int, Path(ge=1)]) -> Response:
    """The part around the face, which is all that the door keeps. The reading is logged."""
    with call.records() as site, site.roster.unchanged(person, None) as found:
        if number > len(regions := site.roster.photos_of(found.id)):
            raise Problem(404, "not_found", f"{found.name!r} has {len(regions)} photos")
        site.roster.log(found, Event.PHOTO_READ, f"photo {number}")
    return Response(cv2.imencode(".png", regions[number - 1].pixels)[1].tobytes(), media_type="image/png")


@router.post("/photos", status_code=201, openapi_extra=needs(Scope.WRITE_PHOTOS))
def add_photos(
    call: Call, person: Who, form: Annotated[NewPhotos, File()], response: Response, if_match: IfMatch = None
) -> Enrolled:
    """Enrols their face, or adds to the photos of it."""
    return _enrol(call, person, form, response, if_match, afresh=False)


@router.put("/photos", openapi_extra=needs(Scope.WRITE_PHOTOS))
def replace_photos(
    call: Call, person: Who, form: Annotated[NewPhotos, File()], response: Response, if_match: IfMatch = None
) -> Enrolled:
    """Enrols these photos in place of all that they have. It needs If-Match."""
    return _enrol(call, person, form, response, if_match, afresh=True)


@router.post("/verify", openapi_extra=needs(Scope.VERIFY))
def verify(call: Call, person: Who, form: Annotated[Captures, File()]) -> Verdict:
    """One attempt, which is logged. The rules apply. There is no liveness check and no lockout, and nothing unlocks."""
    with call.faces() as site:
        if not (found := site.roster.need(person)).face and not found.damaged:
            raise Problem(409, "no_face", f"{found.name!r} has no face enrolled")
        verifier = site.models.verifier()
        decision, refusal = site.attempts.verify(verifier, found.id, _samples(verifier, form.photos))
    return Verdict(
        outcome=decision.outcome,
        score=decision.score if math.isfinite(decision.score) else None,
        reliability=decision.reliability,
        hint=decision.hint,
        captures=decision.captures,
        refusal=refusal,
    )


def _enrol(call: Call, who: str, form: NewPhotos, response: Response, if_match: str | None, afresh: bool) -> Enrolled:
    with call.faces() as site:
        person = site.roster.need(who)
        check_revision(if_match, person.revision, required=afresh)
        request = _request(person, form, afresh)
        samples = list(_samples(site.models.verifier(), form.photos))
        result = site.enrolment.enroll(request, samples)
        faults = [f"photo {n}: {each.enrolment_fault}" for n, each in enumerate(samples, 1) if each.enrolment_fault]
        after = shown(site, result.person, response)
    return Enrolled(person=after, used=result.photos, left_out=faults, doubts=result.doubts)


def _request(person: access.Person, form: NewPhotos, afresh: bool) -> Request:
    adding = bool(person.face) and not afresh
    request = Request(person.id, None, form.consent, form.training, adding, form.force, revision=person.revision)
    if form.consent:
        return request
    # Forced photos in place of the old may show another face, for which the record's consent was not given.
    if person.consent is None or form.training or (afresh and form.force):
        raise Problem(400, "consent_needed", "a face is kept only with consent: say how it was given, in consent")
    return replace(request, consent=person.consent.note, training=person.consent.training)


def _samples(verifier: Verifier, photos: list[UploadFile]) -> Iterator[Sample]:
    for number, photo in enumerate(photos, 1):
        yield verifier.analyze(decode_photo(photo.file, f"photo {number}")[0])
