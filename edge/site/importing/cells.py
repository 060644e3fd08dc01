"""What a cell means, after a spreadsheet has had its way with it."""

import re
from collections.abc import Callable

from edge.access.credentials import clean_badge
from edge.errors import DataError
from edge.site.schedules import NO_SCHEDULE

NO_LIMIT = ("none", "never")  # what people type to take a date or an id away

_YES = {"yes", "y", "true", "t", "1", "on", "x", "ja", "wahr", "oui", "vrai", "sí", "si", "verdadero", "✓", "✔", "☑"}
_NO = {"no", "n", "false", "f", "0", "off", "nein", "falsch", "non", "faux", "falso", "nee", "nej", "nie", "não"}
_NOT_GIVEN = _NO | {"na", "nan", "null", "nil", "tbd", "tbc", "todo", "asked", "requested"}
_REFUSING_WORDS = {
    "not", "none", "never", "without", "declined", "declines", "denied", "refused", "refuses", "rejected", "revoked",
    "withdrawn", "withdrew", "withheld", "expired", "pending", "awaiting", "missing", "unknown", "unsigned",
    "nicht", "kein", "keine", "abgelehnt", "widerrufen",
}  # fmt: skip
_REFUSING_PHRASES = re.compile(r"\bno consent|\b(said|says) no\b|\bopt(ed)?[ -]?out|n't\b|^#|^n[/.]a\b")

# Without a point or a sign, such as 1E10, it is a badge in hex.
_WITH_EXPONENT = re.compile(r"(\d)(?:[.,](\d+)E|E(?=[+-]))([+-]?\d{1,3})", re.IGNORECASE)
_NO_NUMBER = ("nan", "inf", "infinity", "null", "na", "n/a", "#n/a", "#ref!", "#value!", "#name?", "true", "false")
_WITH_DECIMALS = re.compile(r"(\d+)[.,]00?")
_IN_THOUSANDS = re.compile(r"\d{1,3}(,\d{3})+([.]00?)?")
_TIME_OF_DAY = re.compile(r"\d\d:[0-5]\d:00")
_AS_TEXT = re.compile(r"'(.+)|=\"(.*)\"")  # two ways to keep a spreadsheet's hands off a number
_REMEDY = "format the column as text, and type it again"


def whole_number(cell: str) -> str:
    """A badge or an id without the decimals or the exponent that a spreadsheet gave it. Other text stays."""
    if cell.casefold() in _NO_NUMBER:
        raise DataError(f"{cell!r} is what a program writes for a lost value: give the value, or empty the cell")
    if parts := _WITH_EXPONENT.fullmatch(cell):
        first, decimals, places = parts[1], parts[2] or "", int(parts[3])
        if not 0 <= places <= len(decimals) or decimals[places:].strip("0"):
            raise DataError(f"{cell[:40]!r} is a number that a spreadsheet has rounded: {_REMEDY}")
        return first + decimals[:places]
    return number[1] if (number := _WITH_DECIMALS.fullmatch(cell)) else cell


def badges(cell: str) -> list[str]:
    """A space or a colon may be part of a badge, so neither parts two."""
    if text := _AS_TEXT.fullmatch(cell):
        cell = text[1] or text[2]
    if _IN_THOUSANDS.fullmatch(cell):
        raise DataError(f"{cell[:40]!r} could be one badge or several: leave the commas out, or part badges with ;")
    if _TIME_OF_DAY.fullmatch(cell):
        raise DataError(f"{cell!r} seems to be facility:card turned into a time: {_REMEDY}, or write bytes with 0x")
    parts = (part.strip() for part in re.split(r"[;,|\r\n]", whole_number(cell)))
    return [clean_badge(whole_number(part)) for part in parts if part and part.casefold() not in NO_LIMIT]


def schedule(cell: str) -> str | None:
    return None if cell.casefold() in ("", *NO_SCHEDULE) else cell


def moment(cell: str, read: Callable[[str], float]) -> float | None:
    return None if cell.casefold() in ("", *NO_LIMIT) else read(cell)


def yes_or_no(cell: str) -> bool:
    if (word := cell.casefold().removesuffix(".0")) not in _YES | _NO:
        raise DataError(f"{cell[:40]!r} is neither yes nor no")
    return word in _YES


def seconds(cell: str) -> int | None:
    if not re.fullmatch(r"[0-9]{0,6}", number := whole_number(cell)):
        raise DataError(f"{cell[:40]!r} is not a whole number of seconds")
    return int(number or 0) or None


def gives_consent(cell: str) -> bool:
    """Any note does, such as `signed form 12`, unless it says no."""
    text = cell.casefold()
    words = re.findall(r"\w+", text)
    if not words:
        return text in _YES
    says_no = set(words) <= _NOT_GIVEN | {"00"} or (words[0] in _NO and words[0].isalpha() and len(words[0]) > 1)
    return not (says_no or _REFUSING_WORDS.intersection(words) or _REFUSING_PHRASES.search(text))
