"""From the pulses on a Wiegand reader's two wires to badges and keys, with no I/O."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from edge.access.card_formats import FORMATS, decode, number_at
from edge.access.credentials import BadgeRead, Bits, Credential, Typed
from edge.config import WiegandSettings
from edge.devices.readers import KeyLine

SILENCE_SECONDS = 0.1  # ends a frame; its bits are at most 20 ms apart
_MOST_BITS = 128  # no more of a frame is kept, however long a wire chatters
_KEYS = [*"0123456789", "STAR", "POUND"]


class Pulse(NamedTuple):
    bit: str
    time: float  # the kernel's
    number: int  # the kernel counts the edges of both wires from 1, also those that it has no room for


class WiegandFrame(NamedTuple):
    bits: Bits
    time: float
    whole: bool  # no edge is known to be lost


class Misread(NamedTuple):
    cause: str  # it never holds the bits, which may be a PIN


def frames_of(pulses: Iterable[Pulse | None]) -> Iterator[WiegandFrame]:
    """A pulse of None stands for a silence.

    An edge that is lost between two frames may be of either, and spoils both.
    """
    bits = ""
    whole = True
    last = Pulse("", 0, 0)
    for pulse in pulses:
        follows = pulse is None or pulse.number == (last.number + 1) % 2**32
        if bits and (pulse is None or pulse.time - last.time >= SILENCE_SECONDS):
            yield WiegandFrame(bits, last.time, whole and follows)
            bits = ""
            whole = True
        if pulse:
            bits = (bits + pulse.bit)[:_MOST_BITS]
            whole = whole and follows
            last = pulse


class FrameDecoder:
    def __init__(self, settings: WiegandSettings) -> None:
        self._settings = settings
        self._line = KeyLine()

    def read(self, frame: WiegandFrame) -> Credential | Misread | None:
        """Gives None for a key that ends no line."""
        if frame.whole and (key := self._key(frame.bits)):
            line = self._line.press(key, frame.time)
            return Typed(line) if line else None
        self._line = KeyLine()  # a number with a key missing is another number
        if not frame.whole:
            return Misread("a frame lost an edge")
        if digits := self._digits(frame.bits):
            return Typed(digits)
        if badge := decode(frame.bits, self._settings.formats):
            return BadgeRead(badge, frame.bits)
        return Misread(f"a frame of {len(frame.bits)} bits fits none of its formats")

    def _key(self, bits: Bits) -> str | None:
        match self._settings.keypad, len(bits):
            case "4-bit", 4:
                code = int(bits, 2)
            case "8-bit", 8 if int(bits[:4], 2) ^ int(bits[4:], 2) == 0b1111:
                code = int(bits[4:], 2)
            case _:
                return None
        return _KEYS[code] if code < len(_KEYS) else None

    def _digits(self, bits: Bits) -> str | None:
        """Reads the digits from a keypad that sends all that was typed as one card."""
        layout = FORMATS["26-bit"]
        if not (self._settings.keypad_sends_cards and layout.fits(bits)):
            return None
        if self._settings.keypad == "26-bit":
            return str(number_at(bits, layout.card))
        digits = f"{int(bits[1:-1], 2):06X}"
        return digits if digits.isdecimal() else None
