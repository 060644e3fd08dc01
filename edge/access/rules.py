"""The one function that says who may come in."""

from enum import StrEnum
from typing import NamedTuple

from edge.access.credentials import BadgeRead, Credential, as_badge
from edge.access.person import Person, name_key


class Refusal(StrEnum):
    UNKNOWN = "unknown claim"
    DAMAGED = "damaged record"
    DISABLED = "disabled"
    EXPIRED = "expired"
    CLOCK = "the clock is wrong"
    NOT_THEIRS = "not their badge"
    PIN_NEEDS_BADGE = "a PIN needs the badge"
    NO_FACE = "no face is enrolled"
    ERASED = "erased"
    CHANGED = "changed during the attempt"


class Moment(NamedTuple):
    time: float  # where the clock is not trusted, the latest time that it is known to have been
    trusted: bool


def authorise(person: Person | None, credential: Credential | None, now: Moment) -> Refusal | None:
    """Why the person may not come in, even with the right face or PIN. With no credential: by any that they hold."""
    if person is None:
        return Refusal.UNKNOWN
    if person.damaged:
        return Refusal.DAMAGED
    if person.disabled:
        return Refusal.DISABLED
    if person.until is not None and now.time >= person.until:
        return Refusal.EXPIRED
    if person.until is not None and not now.trusted:
        return Refusal.CLOCK
    if credential is not None and not _holds(person, credential):
        return Refusal.NOT_THEIRS
    if person.face:
        return None
    if person.pin:
        by_badge = bool(person.badges) if credential is None else isinstance(credential, BadgeRead)
        return None if by_badge else Refusal.PIN_NEEDS_BADGE
    return Refusal.NO_FACE


def authorise_again(
    before: Person, person: Person | None, credential: Credential | None, now: Moment
) -> Refusal | None:
    """At the end of an attempt. What was checked in it holds only for the revision that it began with."""
    if person is None:
        return Refusal.ERASED
    return authorise(person, credential, now) or (Refusal.CHANGED if person.revision != before.revision else None)


def _holds(person: Person, credential: Credential) -> bool:
    by_name = not isinstance(credential, BadgeRead) and name_key(credential.text) == name_key(person.name)
    return by_name or as_badge(credential.text) in person.badges
