"""Enrolling a person: from chosen photos, from the door's camera once its photos have been seen, or with a PIN."""

import base64
import threading
from collections.abc import Sequence

import cv2
from msgspec.structs import replace
from starlette.responses import Response

from edge.door.guided import PHOTOS
from edge.errors import EnrolmentDoubtError, EnrolmentError, TakenError
from edge.matching.sample import Sample
from edge.names import clean_name
from edge.site.changes import Changes
from edge.site.enrolment import Request
from edge.vision.photos import decode_photo
from edge.web.admin import enrolment_photos, fields
from edge.web.admin.call import Call
from edge.web.admin.enrolment_photos import Taken
from edge.web.admin.people_pages import person_as_shown, person_of
from edge.web.guard import MAX_UPLOAD

MAX_PHOTOS = 10
_CONSENT = "confirmed on the admin pages"
_ONE_AT_A_TIME = threading.Lock()  # there is one camera, and a Pi has memory for one large photo


def form(call: Call) -> Response:
    return call.page(
        "enrol.html",
        person=person_of(call) if call.field("id") else None,
        unknown=call.site.log.last_unknown_badge(),
        schedules=fields.schedule_choices(call),
        doors=call.site.door_names,
        cameras=_cameras(call),
        photos=MAX_PHOTOS,
        megabytes=MAX_UPLOAD >> 20,
    )


def _cameras(call: Call) -> list[tuple[str, str]]:
    """The doors that can take photos for this page."""
    own, *others = call.site.door_names or [""]
    return [(each, each) for each in (*([own] if call.kiosk else []), *others)]


def enrol(call: Call) -> Response:
    source = call.field("source")
    if source == "cancel":
        enrolment_photos.cancel(call, call.field("capture"))
        return call.part(None)
    if source == "pin":
        return _by_pin(call)
    request = _request(call)
    call.site.enrolment.check(request)
    with _ONE_AT_A_TIME:
        if source == "camera":
            return _show(call, enrolment_photos.begin(call))
        taken = enrolment_photos.follow(call) if source == "confirmed" else None
        if (samples := taken.samples if taken else _uploaded(call)) is None:
            raise EnrolmentError("the door is still taking the photos")
        try:
            result = call.site.enrolment.enroll(request, samples)
        except EnrolmentDoubtError as error:
            return _show(call, taken, error.doubts)
    if taken and taken.is_here:
        call.site.camera.note_live(call.site.models.verifier(), result.person.id, samples)
    enrolment_photos.cancel(call, call.field("capture"))
    notice = f"{result.person.name} is enrolled from {result.photos} of {len(samples)} photos"
    notice += ", with a PIN beside the face." if request.pin else "."
    faults = ", ".join(dict.fromkeys(str(each.enrolment_fault) for each in samples if each.enrolment_fault))
    return call.done(f"/admin/person?id={result.person.id}", f"{notice} Left out: {faults}." if faults else notice)


def follow_capture(call: Call) -> Response:
    try:
        return _show(call, enrolment_photos.follow(call))
    except EnrolmentError as error:
        return call.part(None, str(error))


def _newcomer(call: Call) -> tuple[str, Changes]:
    name = clean_name(call.field("name"))
    call.site.roster.require_free_name(name)
    if other := call.site.roster.find(name):
        raise TakenError(f"{name!r} is the id of {other.name!r}: choose another name")
    return name, replace(fields.hours(call, None), badges=[call.field("badge")] if call.field("badge") else [])


def _by_pin(call: Call) -> Response:
    with call.site.transaction():
        person = call.site.roster.add(*_newcomer(call))
        call.site.roster.set_pin(person.id, call.field("pin"))
    return call.done(f"/admin/person?id={person.id}", f"{person.name} comes in by badge and PIN.")


def _request(call: Call) -> Request:
    if call.field("id"):
        person = person_as_shown(call)
        who = person.id
        changes = Changes()
        revision = person.revision
    else:
        (who, changes) = _newcomer(call)
        revision = 0
    if not call.field("consent"):
        raise EnrolmentError("a face is enrolled only with the person's consent")
    return Request(
        who,
        consent=_CONSENT,
        training=bool(call.field("training")),
        changes=changes,
        revision=revision,
        keep_consent=True,
        pin=call.field("pin") or None,
        overruled=[str(each) for each in call.form.getlist("shown")] if call.field("force") else (),
    )


def _uploaded(call: Call) -> list[Sample]:
    if not (files := call.files("photos")):
        raise EnrolmentError("choose photos first" + (", or take them at the door" if _cameras(call) else ""))
    verifier = call.site.models.verifier()
    return [verifier.analyze(decode_photo(each.file, str(each.filename))[0]) for each in files]


def _progress(taken: Taken) -> str:
    if taken.so_far is None:
        return "Waiting for the door."
    advice = f"{taken.hint}, {taken.hint.advice}" if taken.hint else "look at the door's camera"
    return f"{taken.so_far} of {PHOTOS} photos taken: {advice}."


def _show(call: Call, taken: Taken | None, doubts: Sequence[str] = ()) -> Response:
    faces = [each.face for each in (taken and taken.samples) or () if each.face]
    jpegs = (cv2.imencode(".jpg", each.region.pixels)[1].tobytes() for each in faces)
    pictures = [f"data:image/jpeg;base64,{base64.b64encode(each).decode()}" for each in jpegs]
    progress = _progress(taken) if taken else ""
    return call.part("capture.html", capture=taken, progress=progress, pictures=pictures, doubts=doubts)
