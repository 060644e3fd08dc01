"""Readers spell one card in several ways. This turns a reader's way into the roster's."""

import re

from edge.config import Radix, ReaderSettings

_DIGITS = {"decimal": r"[0-9]{1,40}", "hex": r"(?:0X)?([0-9A-F]{1,40})"}


def respelt(text: str, reader: ReaderSettings, roster: Radix) -> str | None:
    """Gives None if the text is not in the reader's notation. Spaces stand for whatever separators the reader types."""
    if reader.notation == "facility:card":
        parts = re.fullmatch(r"([0-9]+) +([0-9]+)", text) or re.fullmatch(r"([0-9]+)([0-9]{5})", text)
        return f"{parts[1]}:{parts[2]}" if parts else None
    joined = text.replace(" ", "").upper()
    if reader.notation is None:
        return joined
    if not re.fullmatch(_DIGITS[reader.notation], joined):
        return None
    number = int(joined, 16 if reader.notation == "hex" else 10)
    if reader.reversed:
        digits = len(joined.removeprefix("0X") if reader.notation == "hex" else f"{number:X}")
        number = int.from_bytes(number.to_bytes(max(reader.bytes, (digits + 1) // 2)), "little")
    return spelt(number, roster)


def spelt(number: int, roster: Radix) -> str:
    return f"{number:X}" if roster == "hex" else str(number)
