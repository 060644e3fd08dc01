"""A person as lists show them."""

from dataclasses import dataclass

from edge.access.person import Consent, Review
from edge.dates import end_text, iso_text


@dataclass(frozen=True)
class Listed:
    """Times are seconds since 1970."""

    id: str
    name: str
    revision: int
    badges: tuple[str, ...]
    method: str  # "face", "PIN", "face or PIN", "badge alone" or "nothing yet"
    state: str  # active, locked out, or why the rules refuse them
    schedule: str | None  # its name
    doors: dict[str, str | None] | None  # if they may use only some doors, each with any schedule of its own
    since: float | None  # the first moment with access
    until: float | None  # the first moment without
    disabled: bool
    consent: Consent | None
    head_turn: bool
    unlock_seconds: int | None
    external_id: str | None
    revoked: tuple[str, ...]  # badges
    badge_only_until: float | None
    invited_until: float | None  # it is set while they have a code that works
    review: Review | None
    lockdown_pass: bool

    def state_in_words(self, *, face_alone: bool) -> str:
        """A face without a badge or a number opens no door, unless the site unlocks by a `face_alone`."""
        return "no badge" if self.state == "active" and not (self.badges or face_alone) else self.state

    @property
    def needs(self) -> list[str]:
        """What the door does differently for them, in words."""
        needs = [] if self.head_turn else ["no head turn"]
        if self.unlock_seconds:
            needs.append(f"unlock {self.unlock_seconds} s")
        if self.lockdown_pass:
            needs.append("lockdown pass")
        if self.badge_only_until is not None:
            needs.append(f"no face until {end_text(self.badge_only_until)}")
        return needs


def as_json(person: Listed) -> dict[str, object]:
    consent = person.consent
    return {
        "id": person.id,
        "name": person.name,
        "badges": list(person.badges),
        "schedule": person.schedule,
        "doors": person.doors,
        "from": None if person.since is None else iso_text(person.since),
        "until": None if person.until is None else iso_text(person.until),
        "state": str(person.state),
        "method": person.method,
        "disabled": person.disabled,
        "consent": consent and {"note": consent.note, "time": iso_text(consent.time), "training": consent.training},
        "head_turn": person.head_turn,
        "unlock_seconds": person.unlock_seconds,
        "external_id": person.external_id,
        "revoked": list(person.revoked),
        "badge_only_until": None if person.badge_only_until is None else iso_text(person.badge_only_until),
        "invited_until": None if person.invited_until is None else iso_text(person.invited_until),
        "lockdown_pass": person.lockdown_pass,
        "review": person.review,
        "revision": person.revision,
    }
