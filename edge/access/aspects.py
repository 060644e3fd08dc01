"""The parts of a record that change on their own, and for each, what gives no more access than either of two values."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from edge.access.credentials import badge_key
from edge.access.doors import NO_DOOR
from edge.access.person import Person, enrolment_of
from edge.access.schedule import HOLIDAY, Schedule, Window
from edge.access.site_rules import SiteRules

Values = dict[str, object]  # a record's values, by field

LOCKOUT = "the lockout"
"""It has no value. A change to it clears the person's lockout at every door."""
T_R = "T_R"
DISABLED = "being disabled or not"


class Aspect(NamedTuple):
    fields: tuple[str, ...]
    # It takes two records; what it leaves out stays ours.
    stricter: Callable[[Any, Any], Values] = lambda ours, theirs: {}


def _badges(ours: Person, theirs: Person) -> Values:
    in_both = set(map(badge_key, ours.badges)) & set(map(badge_key, theirs.badges))
    once_had = {badge_key(each): each for each in (*theirs.revoked, *ours.revoked, *theirs.badges, *ours.badges)}
    return {
        "badges": tuple(each for each in ours.badges if badge_key(each) in in_both),
        "revoked": tuple(badge for key, badge in once_had.items() if key not in in_both),
        "unlisted": tuple(each for each in ours.unlisted if each in theirs.unlisted),
    }


def _face(ours: Person, theirs: Person) -> Values:
    """Only an administrator can tell which of two enrolments is right, and so the photos are kept."""
    if ours.face is None or theirs.face is None:
        return {"face": None, "photos_digest": None, "review": None}
    if enrolment_of(ours.face) != enrolment_of(theirs.face):
        return {"disabled": True}
    return {} if theirs.has_face else {"review": theirs.review}


def _badge_alone(ours: Person, theirs: Person) -> Values:
    return {"badge_only_until": min(ours.badge_only_until or 0, theirs.badge_only_until or 0) or None}


def _doors_and_hours(ours: Person, theirs: Person) -> Values:
    """A door at which the two have different schedules is taken away."""

    def schedules_at(door: str | None) -> set[str]:
        return {each for each in (ours.schedule_at(door), theirs.schedule_at(door)) if each}

    usual = min(schedules_at(None), default=None)
    if ours.doors is None and theirs.doors is None and len(schedules_at(None)) <= 1:
        return {"schedule": usual}
    doors = [
        (door, min(schedules_at(door) - {usual}, default=None))
        for door, _ in ours.doors or theirs.doors or ()
        if ours.uses(door) and theirs.uses(door) and len(schedules_at(door)) <= 1
    ]
    return {"schedule": usual, "doors": tuple(doors) or ((NO_DOOR, None),)}


def _consent(ours: Person, theirs: Person) -> Values:
    if ours.consent is None or theirs.consent is None:
        return {"consent": None}
    return {"consent": theirs.consent if ours.consent.training else ours.consent}


def _windows(ours: Schedule, theirs: Schedule) -> Values:
    overlaps = {
        Window(one.day, max(one.start, other.start), min(one.end, other.end))
        for one in ours.windows
        for other in theirs.windows
        if one.day == other.day
    }
    return {"windows": tuple(sorted(each for each in overlaps if each.start < each.end))}


def _all_holidays(ours: Schedule | SiteRules, theirs: Schedule | SiteRules) -> Values:
    return {"holidays": tuple(sorted({*ours.holidays, *theirs.holidays}))}


def _holidays(ours: Schedule, theirs: Schedule) -> Values:
    """The hours of a holiday may be longer than the weekday's, so all of them are closed."""
    weekdays = tuple(each for each in ours.windows if each.day != HOLIDAY)
    return _all_holidays(ours, theirs) | ({"windows": weekdays} if weekdays != ours.windows else {})


def _all_lockdowns(ours: SiteRules, theirs: SiteRules) -> Values:
    return {"lockdown": tuple(sorted({*ours.lockdown, *theirs.lockdown}))}


def _common_open_hours(ours: SiteRules, theirs: SiteRules) -> Values:
    return {"open_hours": tuple(each for each in ours.open_hours if each in theirs.open_hours)}


def _limit(field: str, stricter: Callable[[list[float]], float]) -> Aspect:
    """Makes the aspect of a limit, for which None is no limit."""

    def of_both(*records: object) -> Values:
        return {field: stricter([value for each in records if (value := getattr(each, field)) is not None])}

    return Aspect((field,), of_both)


def _flag(field: str, strict: object) -> Aspect:
    return Aspect((field,), lambda ours, theirs: {field: strict})


# The names are stored, and shown to administrators.
ASPECTS: Mapping[type, Mapping[str, Aspect]] = {
    Person: {
        "the name": Aspect(("name",)),
        "the id": Aspect(("external_id",)),
        "the badges": Aspect(("badges", "revoked", "unlisted"), _badges),
        "the face": Aspect(("face", "photos_digest", "review"), _face),
        "a badge alone": Aspect(("badge_only_until",), _badge_alone),
        "the invitation": _flag("invitation", None),
        "the PIN": _flag("pin", None),
        DISABLED: _flag("disabled", True),
        "the doors and hours": Aspect(("schedule", "doors"), _doors_and_hours),
        "the first day": _limit("since", max),
        "the last day": _limit("until", min),
        "the consent": Aspect(("consent",), _consent),
        "the lockdown pass": _flag("lockdown_pass", False),
        "the head turn": _flag("head_turn", True),
        "the unlock time": _flag("unlock_seconds", None),
        LOCKOUT: Aspect(()),
    },
    Schedule: {
        "the name": Aspect(("name",)),
        "the hours": Aspect(("windows",), _windows),
        "the holidays": Aspect(("holidays",), _holidays),
    },
    SiteRules: {
        "the time zone": Aspect(("zone",)),
        T_R: _limit("t_r", max),
        "the holidays": Aspect(("holidays",), _all_holidays),
        "the lockdown": Aspect(("lockdown",), _all_lockdowns),
        "the open hours": Aspect(("open_hours",), _common_open_hours),
        "the consent text": Aspect(("consent_text",)),
        "whether new faces wait": _flag("faces_wait", True),
        "the age of a roster": _limit("refuse_after_hours", min),
    },
}
