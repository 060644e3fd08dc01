"""The fields that several forms have."""

from collections.abc import Callable
from datetime import datetime

from msgspec import UNSET, UnsetType

from edge.access.groups import Group
from edge.dates import day_end, day_start, end_text, start_text
from edge.errors import FacelatchError
from edge.site.changes import Changes
from edge.site.listing import Listed
from edge.web.admin.call import Call

DayAndTime = tuple[str, str]
_AT = "schedule at "  # this and a door's name make the name of its field


def moment_text(call: Call, name: str) -> str | None:
    """Joins the texts of a day's field and the time's beside it."""
    day = call.field(name)
    time = call.field(f"{name}_time")
    if time and not day:
        raise FacelatchError(f"the time {time[:20]} needs a day")
    return f"{day} {time}" if day else None


def moment(call: Call, name: str, read: Callable[[str], float]) -> float | None:
    return read(text) if (text := moment_text(call, name)) else None


def group(call: Call) -> Group | None:
    if not (name := call.field("only")):
        return None
    if name not in list(Group):
        raise FacelatchError(f"there is no group {name[:40]!r}")
    return Group(name)


def shown(when: float | None, text_of: Callable[[float], str]) -> DayAndTime:
    if when is None:
        return "", ""
    if len(text := text_of(when)) == len("2027-03-31"):
        return text, ""
    return text[: len("2027-03-31")], f"{datetime.fromtimestamp(when):%H:%M}"


def hours(call: Call, person: Listed | None) -> Changes:
    """A moment that is sent as it was shown stays, to the second."""

    def limit(name: str, read: Callable[[str], float], text_of: Callable[[float], str]) -> float | UnsetType | None:
        as_shown = shown(getattr(person, name, None), text_of)
        return UNSET if (call.field(name), call.field(f"{name}_time")) == as_shown else moment(call, name, read)

    doors = {str(door): call.field(f"{_AT}{door}") or None for door in call.form.getlist("door")}
    for name in (each for each in call.form if each.startswith(_AT) and call.field(each)):
        if name.removeprefix(_AT) not in doors:
            raise FacelatchError(
                f"{name.removeprefix(_AT)} has a schedule, and is not ticked: tick every door that is theirs"
            )
    return Changes(
        doors=doors or None,
        schedule=call.field("schedule") or None,
        since=limit("since", day_start, start_text),
        until=limit("until", day_end, end_text),
        badge_only_until=limit("badge_only_until", day_end, end_text),
    )


def schedule_choices(call: Call, person: Listed | None = None) -> list[tuple[str, str]]:
    """A damaged one stays chosen, so that saving the form does not open every hour."""
    names = [each.name for each in call.site.schedules.all()]
    present = (person.schedule, *(person.doors or {}).values()) if person else ()
    return [(name, name) for name in names] + [(each, "A damaged one") for each in {*present} - {*names} if each]
