"""The one function that says who may come in."""

from collections.abc import Mapping
from datetime import datetime, tzinfo
from enum import StrEnum
from typing import NamedTuple

from edge.access.credentials import BadgeRead, Credential, badge_key
from edge.access.person import Person, name_key
from edge.access.schedule import Schedule


class Refusal(StrEnum):
    UNKNOWN = "unknown claim"
    DAMAGED = "damaged record"
    REVOKED = "revoked badge"
    DISABLED = "disabled"
    OTHER_DOOR = "not at this door"
    EXPIRED = "expired"
    CLOCK = "the clock is wrong"
    LOCKDOWN = "lockdown"
    OLD_ROSTER = "the roster is too old"
    NOT_THEIRS = "not their badge"
    PIN_NEEDS_BADGE = "a PIN needs the badge"
    NEEDS_BADGE = "needs the badge itself"
    NO_FACE = "no face is enrolled"
    FACE_WAITS = "their face waits for review"
    SCHEDULE_LOST = "damaged schedule"
    NOT_YET = "not started"
    OUTSIDE_HOURS = "outside their hours"
    ERASED = "erased"
    CHANGED = "changed during the attempt"


ONLY_THE_HOUR = (Refusal.NOT_YET, Refusal.OUTSIDE_HOURS)
"""Given only when all else is in order. They are told to the person, once the face or the PIN has proved who it is."""


class Door(NamedTuple):
    schedules: Mapping[str, Schedule]  # the keys are ids
    zone: tzinfo | None = None  # None is the machine's own zone
    name: str | None = None  # only a door in a site of several has one
    has_old_roster: bool = False  # older than its site allows
    is_locked_down: bool = False


class Moment(NamedTuple):
    time: float  # where the clock is not trusted, the latest time that it is known to have been
    trusted: bool


def authorise(person: Person | None, credential: Credential | None, door: Door, now: Moment) -> Refusal | None:
    """Why the person may not come in, even with the right face or PIN. With no credential: by any that they hold."""
    if person is None:
        return Refusal.UNKNOWN
    if person.damaged:
        return Refusal.DAMAGED
    if credential is not None and not _holds(person, credential):
        return Refusal.REVOKED if _among(credential, person.revoked) else Refusal.NOT_THEIRS
    if person.disabled:
        return Refusal.DISABLED
    if person.until is not None and now.time >= person.until:
        return Refusal.EXPIRED
    if not person.uses(door.name):
        return Refusal.OTHER_DOOR
    if door.is_locked_down and not person.lockdown_pass:
        return Refusal.LOCKDOWN
    if door.has_old_roster:
        return Refusal.OLD_ROSTER
    if not now.trusted and (person.since, person.until, person.schedule_at(door.name)) != (None, None, None):
        return Refusal.CLOCK
    return _lacks_proof(person, credential, now) or _at_this_hour(person, door, now.time)


def authorise_again(
    before: Person, person: Person | None, credential: Credential | None, door: Door, now: Moment
) -> Refusal | None:
    """Decides once more at the end of an attempt.

    What was checked in it holds only for the revision that it began with.
    """
    if person is None:
        return Refusal.ERASED
    refusal = authorise(person, credential, door, now)
    return Refusal.CHANGED if person.revision != before.revision and refusal in (None, *ONLY_THE_HOUR) else refusal


def _holds(person: Person, credential: Credential) -> bool:
    by_name = not isinstance(credential, BadgeRead) and name_key(credential.text) == name_key(person.name)
    return by_name or _among(credential, person.badges)


def _among(credential: Credential, badges: tuple[str, ...]) -> bool:
    return badge_key(credential.text) in map(badge_key, badges)


def admits_by_badge_alone(person: Person, credential: Credential | None, now: Moment) -> bool:
    """Whether no face and no PIN is asked for, should the rules let them in."""
    return now.trusted and person.comes_by_badge_alone(now.time) and _is_by_badge(person, credential)


def _is_by_badge(person: Person, credential: Credential | None) -> bool:
    return bool(person.badges) if credential is None else isinstance(credential, BadgeRead)


def _lacks_proof(person: Person, credential: Credential | None, now: Moment) -> Refusal | None:
    if person.has_face or admits_by_badge_alone(person, credential, now):
        return None
    if person.pin:
        return None if _is_by_badge(person, credential) else Refusal.PIN_NEEDS_BADGE
    if person.comes_by_badge_alone(now.time):
        return Refusal.NEEDS_BADGE if now.trusted else Refusal.CLOCK
    return Refusal.FACE_WAITS if person.face else Refusal.NO_FACE


def _at_this_hour(person: Person, door: Door, time: float) -> Refusal | None:
    if (schedule := person.schedule_at(door.name)) is not None and schedule not in door.schedules:
        return Refusal.SCHEDULE_LOST
    if person.since is not None and time < person.since:
        return Refusal.NOT_YET
    if schedule is None or door.schedules[schedule].covers(datetime.fromtimestamp(time, door.zone)):
        return None
    return Refusal.OUTSIDE_HOURS
