"""What a visitor gives the door. A badge that was read proves more than its number typed by a hand."""

import re
import unicodedata
from dataclasses import dataclass, field

from edge.errors import FacelatchError

MAX_BADGES = 8
PIN_PATTERN = re.compile(r"[0-9]{6,12}")

Bits = str  # a text of "0" and "1", the first sent first

_IN_BYTES = re.compile(r"[0-9A-F]{2}(?:[-: ][0-9A-F]{2}){2,}|0X[0-9A-F]+")
_FACILITY_AND_CARD = re.compile(r"0*([0-9]{1,10}) ?: ?0*([0-9]{1,12})")
_CARD_BITS = 16


@dataclass(frozen=True)
class BadgeRead:
    text: str
    bits: Bits | None = field(default=None, repr=False)  # as they came, from a reader that gives them


@dataclass(frozen=True)
class Typed:
    """A number or a name. From a keypad that cannot see the prompt, it may be a PIN."""

    text: str = field(repr=False)


@dataclass(frozen=True)
class Pin:
    """A PIN that was typed at the screen's PIN prompt. It is never a claim, however late it comes."""

    text: str = field(repr=False)


@dataclass(frozen=True)
class Cancel:
    """Gives up the PIN prompt."""


@dataclass(frozen=True)
class Choice:
    """Yes or No, to the consent text on the screen."""

    agrees: bool


@dataclass(frozen=True)
class Ring:
    """Somebody is there, and claims nothing."""

    source: str


Credential = BadgeRead | Typed
Given = Credential | Pin | Cancel | Choice | Ring


def as_badge(text: str) -> str:
    """Readers and people differ in letter case, in the zeros that they pad with, and in how they set bytes apart."""
    text = " ".join(unicodedata.normalize("NFKC", text).upper().split())
    if parts := _FACILITY_AND_CARD.fullmatch(text):
        return f"{int(parts[1])}:{int(parts[2])}"
    if _IN_BYTES.fullmatch(text):
        text = re.sub(r"0X|[-: ]", "", text)
    return text.lstrip("0") or "0"


def badge_key(text: str) -> str:
    """The same for all spellings of a badge. The card `123:45678` is the one that a decimal reader types as 8106606."""
    badge = as_badge(text)
    facility, colon, card = badge.partition(":")
    if colon and _FACILITY_AND_CARD.fullmatch(badge) and int(card) < 2**_CARD_BITS:
        return str(int(facility) << _CARD_BITS | int(card))
    return badge


def facility_and_card(badge: str) -> tuple[int, int] | None:
    """Takes apart a badge in either spelling that `badge_key` takes for the same card."""
    if parts := _FACILITY_AND_CARD.fullmatch(badge):
        return int(parts[1]), int(parts[2])
    return divmod(int(badge), 2**_CARD_BITS) if badge.isascii() and badge.isdecimal() else None


def clean_badge(badge: str) -> str:
    number = as_badge(badge)
    if not badge.strip() or not (re.fullmatch(r"[0-9A-Z]{1,64}", number) or _FACILITY_AND_CARD.fullmatch(number)):
        raise FacelatchError(
            f"a badge is 1 to 64 digits or letters, bytes such as 04:A1:B2:C3, or facility:card, not {badge[:70]!r}"
        )
    return number
