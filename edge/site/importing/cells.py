"""What a cell means, after a spreadsheet has had its way with it."""

import re
from collections.abc import Callable

from edge.access.credentials import clean_badge
from edge.errors import DataError
from edge.site.schedules import NO_SCHEDULE

NO_LIMIT = ("none", "never")  # what people type to take a date or an id away

# Without a point or a sign, such as 1E10, it is a badge in hex.
_WITH_EXPONENT = re.compile(r"(\d)(?:[.,](\d+)E|E(?=[+-]))([+-]?\d{1,3})", re.IGNORECASE)
_NO_NUMBER = ("nan", "inf", "infinity", "null", "na", "n/a", "#n/a", "#ref!", "#value!", "#name?", "true", "false")
_WITH_DECIMALS = re.compile(r"(\d+)[.,]00?")
_DIGIT_GROUP = re.compile(r"\d{1,3}([.]\d+)?")
_TIME_OF_DAY = re.compile(r"\d\d:[0-5]\d:00")
_AS_TEXT = re.compile(r"'(.+)|=\"(.*)\"")  # two ways to keep a spreadsheet's hands off a number
_REMEDY = "format the column as text, and type it again"


def whole_number(cell: str) -> str:
    """A badge or an id without the decimals or the exponent that a spreadsheet gave it. Other text stays."""
    if cell.casefold() in _NO_NUMBER:
        raise DataError(f"{cell!r} is what a program writes for a lost value: give the value, or empty the cell")
    if parts := _WITH_EXPONENT.fullmatch(cell):
        first = parts[1]
        decimals = parts[2] or ""
        places = int(parts[3])
        if not 0 <= places <= len(decimals) or decimals[places:].strip("0"):
            raise DataError(f"{cell[:40]!r} is a number that a spreadsheet has rounded: {_REMEDY}")
        return first + decimals[:places]
    return number[1] if (number := _WITH_DECIMALS.fullmatch(cell)) else cell


def badges(cell: str) -> list[str]:
    """A space or a colon may be part of a badge, so neither parts two."""
    return [badge for part in re.split(r"[;|\r\n]|, ", _bare(cell)) for badge in _badges_of_part(_bare(part.strip()))]


def _bare(cell: str) -> str:
    return (text[1] or text[2]) if (text := _AS_TEXT.fullmatch(cell)) else cell


def _badges_of_part(part: str) -> list[str]:
    """A comma may part badges, or be a decimal one, or group the digits of one number."""
    numbers = [each.strip() for each in whole_number(part).split(",") if each.strip()]
    if len(numbers) > 1 and any(map(_DIGIT_GROUP.fullmatch, numbers)):
        raise DataError(f"{part[:40]!r} could be one badge or several: leave the commas out, or part badges with ;")
    if _TIME_OF_DAY.fullmatch(part):
        raise DataError(f"{part!r} seems to be facility:card turned into a time: {_REMEDY}, or write bytes with 0x")
    return [clean_badge(whole_number(each)) for each in numbers if each.casefold() not in NO_LIMIT]


def schedule(cell: str) -> str | None:
    return None if cell.casefold() in ("", *NO_SCHEDULE) else cell


def moment(cell: str, read: Callable[[str], float]) -> float | None:
    return None if cell.casefold() in ("", *NO_LIMIT) else read(cell)


def seconds(cell: str) -> int | None:
    number = whole_number(cell)
    if not re.fullmatch(r"[0-9]{0,6}", number):
        raise DataError(f"{cell[:40]!r} is not a whole number of seconds")
    return int(number or 0) or None
