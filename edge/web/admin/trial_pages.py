"""The installer's test: a person, a phone and a print before the door's camera. Nothing unlocks."""

from starlette.responses import Response

from edge.door.machine import Phase
from edge.door.trial import FRAMES, Trial
from edge.errors import EnrolmentError, FacelatchError
from edge.web.admin.call import Call

SUBJECTS = {"person": "Yourself", "phone": "A phone", "print": "A print"}


def form(call: Call) -> Response:
    return call.page("trial.html", status=call.status, **_shown(call, None))


def begin(call: Call) -> Response:
    if (subject := call.field("subject")) not in SUBJECTS:
        raise FacelatchError("choose what to show to the camera")
    call.begin_capture(Trial())
    call.session.trials.pop(subject, None)
    return call.part("trial-results.html", **_shown(call, subject))


def follow(call: Call) -> Response:
    subject = call.field("subject")
    try:
        capture = call.capture(Phase.TESTING)
        trial: Trial | None = capture.result()
    except EnrolmentError as error:
        return call.part("trial-results.html", str(error), **_shown(call, None))
    if trial is None or subject not in SUBJECTS:
        return call.part("trial-results.html", **_shown(call, subject))
    call.session.trials[subject] = trial.report()
    capture.cancel()
    return call.part("trial-results.html", **_shown(call, None))


def _shown(call: Call, under_way: str | None) -> dict[str, object]:
    return {
        "subjects": SUBJECTS,
        "reports": call.session.trials,
        "under_way": under_way,
        "capture": call.session.capture,
        "progress": _progress(call),
        "liveness": call.host.config.attempts.liveness,
    }


def _progress(call: Call) -> str:
    if call.status is None or (state := call.status.state).phase != Phase.TESTING:
        return "Waiting for the door."
    if state.captures >= FRAMES:
        return "Now turn your head to one side, or swivel the picture."
    return f"Looking for a face: {state.hint.advice}." if state.hint else "Looking for a face."
