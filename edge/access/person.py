"""A person, as the rules see them."""

import unicodedata
from enum import StrEnum

from msgspec import Struct

from edge.access.history import History

MAX_UNLOCK_SECONDS = 30  # as for the door's own


class Consent(Struct, frozen=True):
    note: str  # how it was given
    time: float
    training: bool = False  # they also agreed to be exported for training


class Invitation(Struct, frozen=True):
    """A person's leave to enrol oneself at a door."""

    digest: str  # the hash of its code, under a key that only the owner has
    until: float


class Review(StrEnum):
    """The pending review of a face that its person has enrolled, until an administrator has looked at it."""

    NEW = "new"
    WAITING = "waiting"  # it opens no door until then


class Person(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """Stored as it stands, so a further rule is a further field with a default. One that is not known is refused."""

    id: str  # never changes
    name: str  # a label
    revision: int = 0  # every change raises it
    badges: tuple[str, ...] = ()
    revoked: tuple[str, ...] = ()  # badges that they once had
    unlisted: tuple[str, ...] = ()  # the revoked badges that an import took away, and so may give back
    external_id: str | None = None  # the membership system's own key
    face: str | None = None  # names the enrolment, and after a full stop the photos that were last added to it
    photos_digest: str | None = None  # the hash of the files that an import last enrolled
    pin: str | None = None  # its hash
    disabled: bool = False
    schedule: str | None = None  # its id; without one, any hour will do
    doors: tuple[tuple[str, str | None], ...] | None = None  # only these, each maybe with a schedule in its place
    since: float | None = None  # the first moment with access
    until: float | None = None  # the first moment without access
    consent: Consent | None = None
    head_turn: bool = True  # False for somebody who cannot make one
    unlock_seconds: int | None = None  # it counts where that is longer than the door's own
    name_in_format_1: str | None = None  # the name under which the log has their entries of that time
    damaged: bool = False  # the stored record cannot be believed
    badge_only_until: float | None = None  # until then a badge that is read needs no face and no PIN
    lockdown_pass: bool = False  # they come in during a lockdown
    invitation: Invitation | None = None
    review: Review | None = None
    history: History | None = None  # it is none until the first change under a release that keeps one

    @property
    def schedules(self) -> list[str]:
        """The ids of all that they have, at any door."""
        return sorted({each for each in (self.schedule, *dict(self.doors or ()).values()) if each})

    def uses(self, door: str | None) -> bool:
        return self.doors is None or door in dict(self.doors)

    def schedule_at(self, door: str | None) -> str | None:
        return dict(self.doors or ()).get(door or "") or self.schedule

    @property
    def has_face(self) -> bool:
        """Whether they have a face that counts at a door."""
        return self.face is not None and self.review != Review.WAITING

    def comes_by_badge_alone(self, time: float) -> bool:
        return not self.has_face and self.badge_only_until is not None and time < self.badge_only_until

    def is_invited(self, time: float) -> bool:
        return self.face is None and self.invitation is not None and time < self.invitation.until

    def method_at(self, time: float) -> str:
        return "badge alone" if self.comes_by_badge_alone(time) else self.method

    @property
    def method(self) -> str:
        if self.pin and self.has_face:
            return "face or PIN"
        return "PIN" if self.pin else "face" if self.has_face else "nothing yet"


def enrolment_of(face: str) -> str:
    return face.partition(".")[0]


def name_key(name: str) -> str:
    """Names that differ only in letter case, spacing or invisible characters are one name."""
    visible = "".join(each for each in unicodedata.normalize("NFKC", name) if unicodedata.category(each) != "Cf")
    return " ".join(visible.casefold().split())
