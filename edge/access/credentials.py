"""What a visitor gives the door. A badge that was read proves more than its number typed by a hand."""

import re
from dataclasses import dataclass, field

from edge.errors import FacelatchError

MAX_BADGES = 8


@dataclass(frozen=True)
class BadgeRead:
    text: str


@dataclass(frozen=True)
class Typed:
    """A number or a name, or at the door's prompt a PIN."""

    text: str = field(repr=False)


Credential = BadgeRead | Typed


def as_badge(text: str) -> str:
    """Readers differ in letter case and in the zeros that they pad with."""
    return text.upper().lstrip("0") or "0"


def clean_badge(badge: str) -> str:
    if not re.fullmatch(r"[0-9A-Za-z]{1,64}", badge.strip()):
        raise FacelatchError(f"a badge is 1 to 64 digits or letters, not {badge[:70]!r}")
    return as_badge(badge.strip())
