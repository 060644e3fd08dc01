"""Enrolling and managing people."""

import threading
import time
import warnings
from urllib.parse import urlencode

from starlette.datastructures import UploadFile
from starlette.responses import PlainTextResponse, Response

from edge.dates import day_end
from edge.door.guided import PHOTOS, GuidedCapture
from edge.door.machine import ENROL_SECONDS
from edge.errors import EnrolmentDoubtError, EnrolmentError, EnrolmentWarning, FacelatchError
from edge.matching.sample import Sample
from edge.matching.verifier import Verifier
from edge.names import clean_name
from edge.store.roster import clean_badge
from edge.vision.photos import decode_photo
from edge.web.admin.call import Call
from edge.web.guard import MAX_UPLOAD

MAX_PHOTOS = 10
_PAGE = 100
_ONE_AT_A_TIME = threading.Lock()  # there is one camera, and a Pi has memory for one large photo


def listing(call: Call) -> Response:
    start = call.number("start") or 0
    people = call.store.roster.everyone(call.field("q"), _PAGE + 1, start)
    rows = [(person, call.store.standing(person)) for person in people[:_PAGE]]
    return call.page("people.html", rows=rows, more=start + _PAGE if len(people) > _PAGE else None)


def details(call: Call, problem: str = "") -> Response:
    person = call.store.roster.need(call.field("name"))
    locked = call.store.lockouts.locked(person.name)
    return call.page(
        "person.html",
        400 if problem else 200,
        problem,
        person=person,
        standing=call.store.standing(person),
        locked=locked,
    )


def change(call: Call) -> Response:
    roster, name, value = call.store.roster, call.store.roster.need(call.field("name")).name, call.field("value")
    actions = {
        "disable": lambda: roster.set_disabled(name, True),
        "enable": lambda: roster.set_disabled(name, False),
        "clear-lockout": lambda: call.store.lockouts.clear(name),
        "badge": lambda: roster.set_badge(name, value or None),
        "expire": lambda: roster.set_expiry(name, day_end(value) if value else None),
        "pin": lambda: roster.set_pin(name, value),
        "consent": lambda: roster.set_consent(name, value, bool(call.field("training"))),
        "erase": lambda: roster.erase(name),
    }
    if call.field("action") not in actions:
        return details(call, "there is no such change")
    try:
        actions[call.field("action")]()
    except FacelatchError as error:
        return details(call, str(error))
    if call.field("action") == "erase":
        return call.done("/admin", f"{name} and their face data are erased.")
    return call.done(f"/admin/person?{urlencode({'name': name})}", "Saved.")


def enrolment_form(call: Call, problem: str = "", doubt: bool = False) -> Response:
    return call.page(
        "enrol.html", 400 if problem else 200, problem, doubt=doubt, photos=MAX_PHOTOS, megabytes=MAX_UPLOAD >> 20
    )


def enrol(call: Call) -> Response:
    if not _ONE_AT_A_TIME.acquire(blocking=False):
        return enrolment_form(call, "somebody else is being enrolled: try again in a minute")
    try:
        return _enrol(call)
    except FacelatchError as error:
        return enrolment_form(call, str(error), isinstance(error, EnrolmentDoubtError))
    finally:
        _ONE_AT_A_TIME.release()


def _enrol(call: Call) -> Response:
    store, name, badge = call.store, clean_name(call.field("name")), call.field("badge")
    if store.roster.get(name) and not call.field("replace"):
        raise EnrolmentError(
            f"{name!r} is enrolled already: choose another name, or open that person to take new photos"
        )
    if badge:
        clean_badge(badge)  # before anybody has stood for photos
    if call.field("source") == "pin":
        with store.db.transaction():
            store.roster.add(name)
            store.roster.set_badge(name, badge)
            store.roster.set_pin(name, call.field("pin"))
        return call.done("/admin", f"{name} comes in by badge and PIN.")
    if not call.field("consent"):
        raise EnrolmentError("a face is enrolled only with the person's consent")
    if call.kiosk.records.bundle is None:
        raise EnrolmentError("the door's models are not loaded: see the health page")
    verifier = Verifier(call.kiosk.records.bundle, gallery=store.faces)
    samples = _captured(call) if call.field("source") == "camera" else _uploaded(call, verifier)
    consent = "confirmed on the admin pages", bool(call.field("training"))
    with warnings.catch_warnings(action="ignore", category=EnrolmentWarning):
        used = store.enroll(verifier, name, samples, badge, *consent, strict=not call.field("force"))
    faults = ", ".join(dict.fromkeys(str(each.enrolment_fault) for each in samples if each.enrolment_fault))
    return call.done(
        "/admin", f"{name} is enrolled from {used} of {len(samples)} photos." + f" Left out: {faults}." * bool(faults)
    )


def _uploaded(call: Call, verifier: Verifier) -> list[Sample]:
    files = [each for each in call.form.getlist("photos") if isinstance(each, UploadFile) and each.filename]
    return [verifier.analyze(decode_photo(each.file, str(each.filename))[0]) for each in files]


def _captured(call: Call) -> list[Sample]:
    """The door's screen guides the person. No picture comes to this page, which may be on another machine."""
    call.kiosk.guided = guided = GuidedCapture()
    deadline = time.monotonic() + ENROL_SECONDS + 15
    while not (guided.ended or guided.complete or call.kiosk.state.faults) and time.monotonic() < deadline:
        time.sleep(0.1)
    call.kiosk.guided = None
    if not guided.complete:
        cause = "; ".join(call.kiosk.state.faults) or guided.hint or "the door was busy"
        raise EnrolmentError(f"the door got {len(guided.samples)} of {PHOTOS} good photos: {cause}")
    return guided.samples


def progress(call: Call) -> Response:
    guided = call.kiosk.guided
    advice = f": {guided.hint}, {guided.hint.advice}" if guided and guided.hint else ""
    return PlainTextResponse(f"{len(guided.samples)} of {PHOTOS} photos taken{advice}" if guided else "")
