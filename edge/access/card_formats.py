"""Wiegand card formats: from a card's bits to its badge, and back. Bits count from 1, the first sent first."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from edge.access.credentials import Bits, facility_and_card
from edge.config import CardFormatName


class Parity(NamedTuple):
    position: int
    odd: bool
    over: Sequence[int]

    def bit(self, bits: Sequence[str]) -> str:
        return str((sum(bits[each - 1] == "1" for each in self.over) + self.odd) % 2)


class CardFormat(NamedTuple):
    length: int
    facility: range  # empty where there is no facility code
    card: range
    parities: tuple[Parity, ...]  # they are in the order that they are worked out

    def fits(self, bits: Bits) -> bool:
        return len(bits) == self.length and all(bits[each.position - 1] == each.bit(bits) for each in self.parities)


def _span(first: int, last: int) -> range:
    return range(first, last + 1)


def _halves(length: int) -> tuple[Parity, ...]:
    """Gives an even parity over the first half and an odd one over the second.

    In an odd length both cover the middle bit.
    """
    return Parity(1, False, _span(2, (length + 1) // 2)), Parity(length, True, _span(length // 2 + 1, length - 1))


_CORPORATE_1000 = (
    Parity(2, False, [each for each in _span(3, 34) if each % 3 != 2]),
    Parity(35, True, [each for each in _span(2, 33) if each % 3 != 1]),
    Parity(1, True, _span(2, 35)),
)
FORMATS: dict[CardFormatName, CardFormat] = {
    "26-bit": CardFormat(26, _span(2, 9), _span(10, 25), _halves(26)),
    "34-bit": CardFormat(34, _span(2, 17), _span(18, 33), _halves(34)),
    "35-bit": CardFormat(35, _span(3, 14), _span(15, 34), _CORPORATE_1000),
    "37-bit": CardFormat(37, _span(2, 17), _span(18, 36), _halves(37)),
    "37-bit-no-facility": CardFormat(37, range(0), _span(2, 36), _halves(37)),
}


def number_at(bits: Bits, positions: range) -> int:
    return int(bits[positions[0] - 1 : positions[-1]], 2)


def decode(bits: Bits, names: Iterable[CardFormatName]) -> str | None:
    """The badge, or None unless the length and the parity are those of one of the formats."""
    for layout in (FORMATS[name] for name in names):
        if layout.fits(bits):
            card = number_at(bits, layout.card)
            return f"{number_at(bits, layout.facility)}:{card}" if layout.facility else str(card)
    return None


def encode(badge: str, name: CardFormatName) -> Bits | None:
    """Gives None for a badge that the format cannot hold.

    Nothing is cut off to fit: that would be somebody else's card.
    """
    layout = FORMATS[name]
    if layout.facility:
        numbers = facility_and_card(badge)
    else:
        numbers = (0, int(badge)) if badge.isascii() and badge.isdecimal() else None
    if numbers is None:
        return None
    bits = ["0"] * layout.length
    for number, positions in zip(numbers, (layout.facility, layout.card), strict=True):
        if number.bit_length() > len(positions):
            return None
        for place, position in enumerate(reversed(positions)):
            bits[position - 1] = str(number >> place & 1)
    for parity in layout.parities:
        bits[parity.position - 1] = parity.bit(bits)
    return "".join(bits)
