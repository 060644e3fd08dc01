"""Lockdown, unlocking from here, and open hours."""

from starlette.responses import Response

from edge.access.unlocking import UnlockAnswer
from edge.errors import FacelatchError
from edge.site.door_list import list_doors
from edge.site.sharing.office import unlock
from edge.web.admin import fields
from edge.web.admin.call import Call

_MOST_LOOKS = 75  # the page follows the doors' confirmations by itself for this many looks: half a minute


def listing(call: Call) -> Response:
    names = [(each, each) for each in call.site.door_names]
    return call.page("doors.html", names=names, schedules=fields.schedule_choices(call), **_states(call, 0))


def follow(call: Call) -> Response:
    return call.part("door-states.html", **_states(call, (call.number("looks") or 0) + 1))


def act(call: Call) -> Response:
    """A button's value is an action, and after a colon any one door."""
    action, _, door = call.field("action").partition(":")
    modes = call.site.modes
    doors = [door] if door else []
    notice = ""
    match action:
        case "lockdown":
            modes.lock_down(doors)
        case "release":
            modes.release(doors)
        case "unlock":
            if (answer := unlock(call.site, door or None)) != UnlockAnswer.UNLOCKED:
                raise FacelatchError(answer)
            notice = f"{door or 'The door'} has unlocked."
        case _:
            raise FacelatchError("choose what to do")
    return call.part("door-states.html", **_states(call, 0, notice))


def set_open_hours(call: Call) -> Response:
    doors = [call.field("door")] if call.field("door") else []
    call.site.modes.hold_open(call.field("schedule") or None, doors, after_first=bool(call.field("after_first")))
    return call.done("/admin/doors", "Saved.")


def _states(call: Call, looks: int, answer: str = "") -> dict[str, object]:
    doors = list_doors(call.site)
    is_settling = any(each.is_awaited for each in doors) and looks < _MOST_LOOKS and not answer
    return {"doors": doors, "looks": looks, "is_settling": is_settling, "answer": answer}
