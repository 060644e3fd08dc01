"""Enrolling a person: from chosen photos, from the door's camera once its photos have been seen, or with a PIN."""

import base64
import threading
from collections.abc import Sequence

import cv2
from msgspec.structs import replace
from starlette.responses import Response

from edge.door.guided import PHOTOS, GuidedCapture
from edge.door.machine import Phase
from edge.errors import EnrolmentDoubtError, EnrolmentError, TakenError
from edge.matching.sample import Sample
from edge.names import clean_name
from edge.site.changes import Changes
from edge.site.enrolment import Request
from edge.vision.photos import decode_photo
from edge.web.admin import fields
from edge.web.admin.call import Call
from edge.web.admin.capture import Capture
from edge.web.admin.people_pages import person_as_shown, person_of
from edge.web.guard import MAX_UPLOAD

MAX_PHOTOS = 10
_CONSENT = "confirmed on the admin pages"
_ONE_AT_A_TIME = threading.Lock()  # there is one camera, and a Pi has memory for one large photo


def form(call: Call) -> Response:
    return call.page(
        "enrol.html",
        person=person_of(call) if call.field("id") else None,
        unknown=call.site.store.log.last_unknown_badge(),
        schedules=fields.schedule_choices(call),
        doors=call.site.store.guard.door_names,
        has_camera=call.kiosk is not None,
        photos=MAX_PHOTOS,
        megabytes=MAX_UPLOAD >> 20,
    )


def enrol(call: Call) -> Response:
    source = call.field("source")
    if source == "cancel":
        _drop_capture(call, call.field("capture"))
        return call.part(None)
    if source == "pin":
        return _by_pin(call)
    request = _request(call)
    call.site.enrolment.check(request)
    with _ONE_AT_A_TIME:
        if source == "camera":
            return _show(call, call.begin_capture(GuidedCapture()), None)
        samples = _confirmed(call) if source == "confirmed" else _uploaded(call)
        try:
            result = call.site.enrolment.enroll(request, samples)
        except EnrolmentDoubtError as error:
            capture = call.session.capture if source == "confirmed" else None
            return _show(call, capture, samples if capture else None, error.doubts)
    if source == "confirmed":
        call.site.camera.note_live(call.site.models.verifier(), result.person.id, samples)
    _drop_capture(call, call.field("capture"))
    notice = f"{result.person.name} is enrolled from {result.photos} of {len(samples)} photos."
    faults = ", ".join(dict.fromkeys(str(each.enrolment_fault) for each in samples if each.enrolment_fault))
    return call.done(f"/admin/person?id={result.person.id}", f"{notice} Left out: {faults}." if faults else notice)


def follow_capture(call: Call) -> Response:
    try:
        capture = call.capture(Phase.ENROLLING)
        return _show(call, capture, _photos_of(capture))
    except EnrolmentError as error:
        return call.part(None, str(error))


def _newcomer(call: Call) -> tuple[str, Changes]:
    name = clean_name(call.field("name"))
    call.site.roster.require_free_name(name)
    if other := call.site.roster.find(name):
        raise TakenError(f"{name!r} is the id of {other.name!r}: choose another name")
    return name, replace(fields.hours(call, None), badges=[call.field("badge")] if call.field("badge") else [])


def _by_pin(call: Call) -> Response:
    with call.site.store.db.transaction():
        person = call.site.roster.add(*_newcomer(call))
        call.site.roster.set_pin(person.id, call.field("pin"))
    return call.done(f"/admin/person?id={person.id}", f"{person.name} comes in by badge and PIN.")


def _request(call: Call) -> Request:
    if call.field("id"):
        person = person_as_shown(call)
        who, changes, revision = person.id, Changes(), person.revision
    else:
        (who, changes), revision = _newcomer(call), 0
    if not call.field("consent"):
        raise EnrolmentError("a face is enrolled only with the person's consent")
    return Request(
        who,
        consent=_CONSENT,
        training=bool(call.field("training")),
        changes=changes,
        revision=revision,
        keep_consent=True,
        overruled=[str(each) for each in call.form.getlist("shown")] if call.field("force") else (),
    )


def _uploaded(call: Call) -> list[Sample]:
    if not (files := call.files("photos")):
        raise EnrolmentError("choose photos first" + (", or take them at the door" if call.kiosk else ""))
    verifier = call.site.models.verifier()
    return [verifier.analyze(decode_photo(each.file, str(each.filename))[0]) for each in files]


def _photos_of(capture: Capture[GuidedCapture]) -> list[Sample] | None:
    """None while the door is still taking them."""
    if (guided := capture.result()) is None:
        return None
    if not guided.complete:
        capture.cancel()
        cause = guided.hint or "time ran out"
        raise EnrolmentError(f"the door got {len(guided.samples)} of {PHOTOS} good photos: {cause}")
    return guided.samples


def _progress(call: Call) -> str:
    if call.status is None or (state := call.status.state).phase != Phase.ENROLLING:
        return "Waiting for the door."
    advice = f"{state.hint}, {state.hint.advice}" if state.hint else "look at the door's camera"
    return f"{state.captures} of {PHOTOS} photos taken: {advice}."


def _confirmed(call: Call) -> list[Sample]:
    if (samples := _photos_of(call.capture(Phase.ENROLLING))) is None:
        raise EnrolmentError("the door is still taking the photos")
    return samples


def _drop_capture(call: Call, capture: str) -> None:
    if call.session.capture and call.session.capture.id == capture:
        call.session.capture.cancel()


def _show(
    call: Call, capture: Capture[GuidedCapture] | None, samples: list[Sample] | None, doubts: Sequence[str] = ()
) -> Response:
    jpegs = (cv2.imencode(".jpg", each.face.region.pixels)[1].tobytes() for each in samples or () if each.face)
    pictures = [f"data:image/jpeg;base64,{base64.b64encode(each).decode()}" for each in jpegs]
    progress = _progress(call) if capture else ""
    return call.part("capture.html", capture=capture, progress=progress, pictures=pictures, doubts=doubts)
