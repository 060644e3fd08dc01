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
    """A number or a name. From a keypad that cannot see the prompt, it may be a PIN."""

    text: str = field(repr=False)


@dataclass(frozen=True)
class Pin:
    """Typed at the screen's PIN prompt. It is never a claim, however late it comes."""

    text: str = field(repr=False)


@dataclass(frozen=True)
class Cancel:
    """Gives up the PIN prompt."""


Credential = BadgeRead | Typed
Given = Credential | Pin | Cancel


def as_badge(text: str) -> str:
    """Readers differ in letter case and in the zeros that they pad with."""
    return text.upper().lstrip("0") or "0"


def clean_badge(badge: str) -> str:
    if not re.fullmatch(r"[0-9A-Za-z]{1,64}", badge.strip()):
        raise FacelatchError(f"a badge is 1 to 64 digits or letters, not {badge[:70]!r}")
    return as_badge(badge.strip())
