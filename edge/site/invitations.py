"""People enrol themselves at a door, each with a code that works once. This is the owner's part."""

import hashlib
import hmac
import secrets
from collections.abc import Iterable, Sequence
from enum import StrEnum
from typing import NamedTuple

from msgspec.structs import replace

from edge.access.entries import Entry
from edge.access.events import Event, Kind
from edge.access.person import Invitation, Person, Review
from edge.access.rules import Refusal
from edge.dates import day_end, day_of, end_text
from edge.errors import EnrolmentDoubtError, EnrolmentError, FacelatchError
from edge.sheets import csv_lines
from edge.site.changes import Changes
from edge.site.enrolment import Request
from edge.site.site import Site
from edge.store.audit import DAY
from edge.store.lockouts import code_claim
from edge.vision.region import Region

DAYS = 14  # a code works this long by default
MOST_DAYS = 366  # a code works for at most this long
MAX_CONSENT_TEXT = 600  # characters, which fit on the smallest screen
_DIGITS = 8
_BARRED = (Refusal.DAMAGED, Refusal.DISABLED, Refusal.EXPIRED, Refusal.OTHER_DOOR)


class Code(NamedTuple):
    person: Person
    digits: str
    last_day: str


class Terms(NamedTuple):
    consent_text: str | None  # None for the default
    faces_wait: bool  # new faces wait for a review before they count


class Answer(StrEnum):
    """The owner's answer to somebody at a door."""

    GO_ON = "go on"
    WRONG_CODE = "wrong code"
    TOO_MANY_TRIES = "too many tries"
    ENROLLED = "enrolled"
    FACE_WAITS = "face waits"
    PIN_CHOSEN = "PIN chosen"
    NOT_ENROLLED = "not enrolled"
    OFFICE_AWAY = "office away"


def why_not_invited(person: Person) -> str | None:
    if person.face:
        return "has a face, which a code never replaces"
    return None if person.badges else "has no badge to show with a code"


def invite(site: Site, people: Iterable[str], days: int = DAYS) -> list[Code]:
    """Invites all of them or none. Each code takes the place of the person's last, and is never shown again."""
    if not 1 <= days <= MOST_DAYS:
        raise FacelatchError(f"a code works for 1 to {MOST_DAYS} days, not {days}")
    store = site.store
    codes = []
    until = day_end(day_of(store.db.wall() + days * DAY))
    with store.db.transaction():
        for person in {each.id: each for each in map(site.roster.need, people)}.values():
            if why_not := why_not_invited(person):
                raise FacelatchError(f"nobody was invited: {person.name!r} {why_not}")
            digits = str(10 ** (_DIGITS - 1) + secrets.randbelow(9 * 10 ** (_DIGITS - 1)))  # a spreadsheet drops a 0
            invited = replace(person, invitation=Invitation(_digest(site, person, digits), until))
            invited = site.roster.save(invited, Event.INVITED, f"until {end_text(until)}")
            store.lockouts.forgive(code_claim(person.id))
            codes.append(Code(invited, digits, end_text(until)))
    return codes


def codes_as_csv(codes: Sequence[Code]) -> str:
    rows = ([each.person.external_id, each.person.name, each.person.badges[0], *each[1:]] for each in codes)
    return csv_lines([["id", "name", "badge", "code", "last_day"], *rows], "\r\n")


def check_code(site: Site, person_id: str, digits: str, door: str | None) -> Answer:
    """Wrong ones are counted here, for all doors together, and lock the code out as wrong PINs do a badge."""
    store = site.store
    rules = site.config.attempts
    claim = code_claim(person_id)
    with store.db.transaction():
        person = store.people.get(person_id)
        now = site.clock.now()
        if person is None or person.invitation is None or not (now.trusted and person.is_invited(now.time)):
            return Answer.WRONG_CODE
        if store.lockouts.locked(claim):
            return Answer.TOO_MANY_TRIES
        is_right = hmac.compare_digest(person.invitation.digest, _digest(site, person, digits))
        if is_right and site.roster.refusal(person, None, door=door) not in _BARRED:
            return Answer.GO_ON
        store.lockouts.charge(claim, store.db.get("uptime") or 0, rules.lockout_attempts, rules.lockout_seconds)
        site.roster.log(person, Event.CODE_REFUSED, _at(door))
    return Answer.WRONG_CODE


def take_face(
    site: Site, person_id: str, regions: Sequence[Region], text: str, door: str | None, *, is_sure: bool
) -> Answer:
    """Enrols the face of somebody whose code was just checked, and who agreed to that text.

    A face that may not be live waits.
    """
    person = site.roster.need(person_id)
    describe = site.models.verifier().matcher.describe
    review = Review.NEW if is_sure and not site.store.rules.get().faces_wait else Review.WAITING
    consent = f"agreed {_at(door)}, to the text {name_of_text(text) if text else 'of the screen'}"
    request = Request(person.id, consent=consent, revision=person.revision, review=review)
    try:
        site.enrolment.enroll(request, [describe(each) for each in regions])
    except EnrolmentError as error:
        site.roster.log(person, Event.FACE_REFUSED, f"{_at(door)}: {_without_names(error)}")
        return Answer.NOT_ENROLLED
    return Answer.ENROLLED if review == Review.NEW else Answer.FACE_WAITS


def take_pin(site: Site, person_id: str, pin: str) -> Answer:
    """Sets the PIN of somebody whose code was just checked, and who has said no to the face."""
    with site.store.db.transaction():
        person = site.roster.set_pin(person_id, pin)
        site.store.people.put(replace(person, invitation=None))
        site.roster.update(person.id, Changes(badge_only_until=None, consent=None))
    return Answer.PIN_CHOSEN


def approve_face(site: Site, who: str) -> Person:
    with site.roster.unchanged(who, None) as person:
        return site.roster.save(replace(_under_review(person), review=None, badge_only_until=None), Event.FACE_APPROVED)


def remove_face(site: Site, who: str) -> Person:
    """Removes the face, with the consent that came with it. They can be invited again."""
    with site.roster.unchanged(who, None) as person:
        site.store.faces.forget(_under_review(person).id)
        return site.roster.save(replace(person, face=None, review=None, consent=None), Event.FACE_REMOVED)


def terms_of(site: Site) -> Terms:
    rules = site.store.rules.get()
    return Terms(rules.consent_text, rules.faces_wait)


def not_yet_invited(site: Site) -> list[str]:
    """Gives the ids of all who have a badge, and neither a face, a PIN nor a code."""
    now = site.clock.now().time
    open_to_it = (each for each in site.roster.everyone() if not (why_not_invited(each) or each.disabled))
    return [each.id for each in open_to_it if not (each.pin or each.is_invited(now))]


def set_terms(site: Site, consent_text: str, *, faces_wait: bool) -> None:
    """The log keeps each text under its name, which a person's consent gives."""
    store = site.store
    text = " ".join(consent_text.split()) or None
    if text and (len(text) > MAX_CONSENT_TEXT or not text.isprintable()):
        raise FacelatchError(f"the consent text is at most {MAX_CONSENT_TEXT} characters, so that the screen holds it")
    with store.db.transaction():
        before = store.rules.get()
        if text != before.consent_text:
            store.rules.set(consent_text=text)
            detail = f"the consent text {name_of_text(text)} is: {text}" if text else "the consent text is the default"
            store.log.append(Entry(Kind.SETTING, outcome=Event.SITE_RULE_SET, detail=detail))
        if faces_wait != before.faces_wait:
            store.rules.set(faces_wait=faces_wait)
            detail = "new faces wait for review" if faces_wait else "new faces count at once"
            store.log.append(Entry(Kind.SETTING, outcome=Event.SITE_RULE_SET, detail=detail))


def name_of_text(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:8]


def _under_review(person: Person) -> Person:
    if person.review is None:
        raise FacelatchError(f"{person.name!r} has no new face to review")
    return person


def _digest(site: Site, person: Person, digits: str) -> str:
    return site.store.db.keys.sign(f"code {person.id} {digits}")[:16].hex()


def _at(door: str | None) -> str:
    return f"at {door}" if door else "at the door"


def _without_names(error: EnrolmentError) -> str:
    """Another person's name would outlast their erasure."""
    return (
        "it is somebody else's face, or several people's"
        if isinstance(error, EnrolmentDoubtError)
        else "no photo would do"
    )
