"""Enrolling and managing people."""

import threading
import time
from collections.abc import Callable
from urllib.parse import urlencode

from starlette.datastructures import UploadFile
from starlette.responses import PlainTextResponse, Response

from edge.access.person import MAX_UNLOCK_SECONDS, Person
from edge.dates import day_end
from edge.door.guided import PHOTOS, GuidedCapture, TakePhotos
from edge.door.machine import ENROL_SECONDS, Phase, State
from edge.errors import EnrolmentDoubtError, EnrolmentError, FacelatchError
from edge.matching.sample import Sample
from edge.matching.verifier import Verifier
from edge.names import clean_name
from edge.site.changes import Changes
from edge.site.enrolment import Request
from edge.vision.photos import decode_photo
from edge.web.admin.call import Call
from edge.web.guard import MAX_UPLOAD

MAX_PHOTOS = 10
_PAGE = 100
_ONE_AT_A_TIME = threading.Lock()  # there is one camera, and a Pi has memory for one large photo


def listing(call: Call) -> Response:
    start = call.number("start") or 0
    people = call.site.roster.listed(call.field("q"), _PAGE + 1, start)
    return call.page("people.html", people=people[:_PAGE], more=start + _PAGE if len(people) > _PAGE else None)


def details(call: Call, problem: str = "") -> Response:
    person = call.site.roster.need(call.field("name"))
    standing, locked = call.site.roster.describe(person).state, call.site.store.lockouts.locked(person.id)
    return call.page(
        "person.html",
        400 if problem else 200,
        problem,
        person=person,
        standing=standing,
        locked=locked,
        longest_unlock=MAX_UNLOCK_SECONDS,
    )


def change(call: Call) -> Response:
    roster, value = call.site.roster, call.field("value")
    person = roster.need(call.field("name"))
    name = person.name
    actions: dict[str, Callable[[], object]] = {
        "disable": lambda: roster.set_disabled(person.id, True),
        "enable": lambda: roster.set_disabled(person.id, False),
        "clear-lockout": lambda: roster.clear_lockout(person.id),
        "badge": lambda: roster.update(person.id, Changes(badges=value.split(",") if value else [])),
        "expire": lambda: roster.update(person.id, Changes(until=day_end(value) if value else None)),
        "pin": lambda: roster.set_pin(person.id, value),
        "needs": lambda: _set_needs(call, person),
        "consent": lambda: roster.update(person.id, Changes(consent=value, training=bool(call.field("training")))),
        "erase": lambda: roster.erase(person.id),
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


def _set_needs(call: Call, person: Person) -> None:
    """All of the form or none of it, and only what it changes."""
    roster, head_turn, seconds = call.site.roster, not call.field("no_head_turn"), call.number("unlock_seconds")
    if seconds is None and call.field("unlock_seconds"):
        raise FacelatchError("give the unlock in whole seconds, or leave it empty")
    if call.field("pin") and call.field("remove_pin"):
        raise FacelatchError("give a new PIN or remove it, not both")
    with call.site.store.db.transaction():
        if call.field("pin") or call.field("remove_pin"):
            roster.set_pin(person.id, call.field("pin") or None, keep_face=True)
        roster.update(person.id, Changes(head_turn=head_turn, unlock_seconds=seconds))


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
    site, name, badge = call.site, clean_name(call.field("name")), call.field("badge") or None
    if not call.field("replace"):
        site.roster.require_free_name(name)
    if call.field("source") == "pin":
        site.enrolment.by_pin(name, badge, call.field("pin"))
        return call.done("/admin", f"{name} comes in by badge and PIN.")
    if not call.field("consent"):
        raise EnrolmentError("a face is enrolled only with the person's consent")
    if call.bundle is None:
        raise EnrolmentError("the door's models are not loaded: see the health page")
    consent, training = "confirmed on the admin pages", bool(call.field("training"))
    request = Request(name, badge, consent, training, force=bool(call.field("force")))
    site.enrolment.check(request)
    samples = _captured(call) if call.field("source") == "camera" else _uploaded(call, site.models.verifier())
    notice = f"{name} is enrolled from {site.enrolment.enroll(request, samples).photos} of {len(samples)} photos."
    faults = ", ".join(dict.fromkeys(str(each.enrolment_fault) for each in samples if each.enrolment_fault))
    return call.done("/admin", f"{notice} Left out: {faults}." if faults else notice)


def _uploaded(call: Call, verifier: Verifier) -> list[Sample]:
    files = [each for each in call.form.getlist("photos") if isinstance(each, UploadFile) and each.filename]
    return [verifier.analyze(decode_photo(each.file, str(each.filename))[0]) for each in files]


def _captured(call: Call) -> list[Sample]:
    """The door's screen guides the person. No picture comes to this page, which may be on another machine."""
    if (kiosk := call.host.kiosk) is None:
        raise EnrolmentError("facelatch serve has no camera: upload photos, or use the running door's own pages")
    kiosk.requests.put(request := TakePhotos())
    deadline = time.monotonic() + ENROL_SECONDS + 15
    while not (request.answer.done() or kiosk.status.state.faults) and time.monotonic() < deadline:
        time.sleep(0.1)
    guided = GuidedCapture() if request.answer.cancel() else request.answer.result()
    if not guided.complete:
        cause = "; ".join(kiosk.status.state.faults) or guided.hint or "the door was busy"
        raise EnrolmentError(f"the door got {len(guided.samples)} of {PHOTOS} good photos: {cause}")
    return guided.samples


def progress(call: Call) -> Response:
    state = call.status.state if call.status else State()
    advice = f": {state.hint}, {state.hint.advice}" if state.hint else ""
    return PlainTextResponse(
        f"{state.captures} of {PHOTOS} photos taken{advice}" if state.phase == Phase.ENROLLING else ""
    )
