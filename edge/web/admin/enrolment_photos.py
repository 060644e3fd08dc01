"""Photos that a door takes for one administrator: this machine's own door, or another of its site."""

import secrets
from typing import NamedTuple

from edge.door.capture import Capture
from edge.door.guided import GuidedCapture
from edge.door.machine import Phase
from edge.errors import EnrolmentError
from edge.matching.sample import Sample
from edge.site.sharing.calls import Sit, Sitting
from edge.site.sharing.office import ask_for_photos
from edge.site.site import Site
from edge.vision.hints import Hint
from edge.web.admin.call import Call
from edge.web.admin.sessions import Elsewhere


class Taken(NamedTuple):
    """How far a sitting is."""

    id: str
    samples: list[Sample] | None  # they are set once they are all there
    so_far: int | None  # None until the door has begun
    hint: Hint | None
    is_here: bool


def begin(call: Call) -> Taken:
    """Begins a sitting at the door that the form names. Any other sitting of this administrator ends."""
    door = call.field("at")
    names = call.site.door_names
    cancel(call, call.session.elsewhere.sitting.id if call.session.elsewhere else "")
    if door in names[1:]:
        return _ask(call, door, secrets.token_urlsafe())
    return _here(call, call.begin_capture(GuidedCapture()))


def follow(call: Call) -> Taken:
    """The one that the page names."""
    elsewhere = call.session.elsewhere
    if elsewhere is None or elsewhere.sitting.id != call.field("capture"):
        return _here(call, call.capture(Phase.ENROLLING))
    return (
        _from_elsewhere(call.site, elsewhere.sitting)
        if elsewhere.sitting.photos
        else _ask(call, elsewhere.door, elsewhere.sitting.id)
    )


def cancel(call: Call, sitting: str) -> None:
    session = call.session
    if session.capture and session.capture.id == sitting:
        session.capture.cancel()
    if (elsewhere := session.elsewhere) and elsewhere.sitting.id == sitting:
        session.elsewhere = None
        if not elsewhere.sitting.photos:
            ask_for_photos(call.site, elsewhere.door, Sit(sitting, stop=True))


def _here(call: Call, capture: Capture[GuidedCapture]) -> Taken:
    if guided := capture.result():
        try:
            return Taken(capture.id, guided.photos(), None, None, is_here=True)
        except EnrolmentError:
            capture.cancel()
            raise
    if call.status is None or (state := call.status.state).phase != Phase.ENROLLING:
        return Taken(capture.id, None, None, None, is_here=True)
    return Taken(capture.id, None, state.captures, state.hint, is_here=True)


def _ask(call: Call, door: str, sitting: str) -> Taken:
    answer = ask_for_photos(call.site, door, Sit(sitting))
    call.session.elsewhere = None if answer.problem else Elsewhere(door, answer)
    if answer.problem:
        raise EnrolmentError(answer.problem)
    return _from_elsewhere(call.site, answer)


def _from_elsewhere(site: Site, sitting: Sitting) -> Taken:
    samples = [site.models.verifier().matcher.describe(each.region()) for each in sitting.photos]
    return Taken(sitting.id, samples or None, sitting.taken, sitting.hint, is_here=False)
