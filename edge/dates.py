"""Days and times as people type them, in the door's own time zone. Nothing is guessed, and nothing is left out."""

import re
import unicodedata
from collections.abc import Iterable
from datetime import date, datetime, time, timedelta
from typing import NamedTuple

from edge.errors import FacelatchError

_LONGEST = 64
_MARGIN = 2 * 86_400
_ISO_8601 = re.compile(r"\d{4}-?\d\d-?\d\d(?P<time>T\d.*)?")
DASHES = re.compile("[\u2010-\u2015\u2212]")
_YEAR_LAST = re.compile(r"(?P<first>\d\d?)(?P<mark>[-./ ]) ?(?P<second>\d\d?)(?P=mark) ?(?P<year>\d{4})(?P<rest>\D.*)?")
_MONTHS = 12
# dateutil fills what is missing from a default, so a field that follows these two was not typed.
_DEFAULTS = datetime(2000, 1, 1, 0), datetime(2004, 3, 15, 1)


class _Typed(NamedTuple):
    moment: datetime
    has_time: bool


class _UnclearError(ValueError):
    """Its message completes a sentence about the text."""


def day_start(text: str) -> float:
    """When the day begins, or the very moment if the text has a time of day."""
    return _timestamp(text, timedelta())


def day_end(text: str) -> float:
    """When the next day begins, or the very moment if the text has a time of day."""
    return _timestamp(text, timedelta(days=1))


def day_of(moment: float) -> str:
    return date.fromtimestamp(moment).isoformat()


def read_day(text: str) -> date:
    if day_end(text) == day_start(text):
        raise FacelatchError(f"{text[:40]!r} has a time of day, and a whole day is needed")
    return date.fromtimestamp(day_start(text))


def settled(column: Iterable[str]) -> dict[str, str]:
    """Respells as year-month-day each text such as 01/06/2027 whose order the others show, as 30/06/2027 does.

    Only those with the same mark between the numbers count, and none does if they disagree.
    """
    dates = [found for text in set(column) if (found := _YEAR_LAST.fullmatch(text))]
    day_first = {each["mark"] for each in dates if int(each["second"]) <= _MONTHS < int(each["first"]) <= 31}
    month_first = {each["mark"] for each in dates if int(each["first"]) <= _MONTHS < int(each["second"]) <= 31}
    clear = {}
    for each in dates:
        first = int(each["first"])
        second = int(each["second"])
        mark = each["mark"]
        if max(first, second) <= _MONTHS and (mark in day_first) != (mark in month_first):
            day, month = (first, second) if mark in day_first else (second, first)
            clear[each[0]] = f"{each['year']}-{month:02}-{day:02}{each['rest'] or ''}"
    return clear


def iso_text(moment: float) -> str:
    """Local time with its offset."""
    return datetime.fromtimestamp(moment).astimezone().isoformat(timespec="seconds")


def start_text(moment: float) -> str:
    """The shortest text of which `day_start` gives the moment."""
    local = datetime.fromtimestamp(moment)
    return local.date().isoformat() if local.time() == time() and not local.fold else _exact_text(moment)


def end_text(moment: float) -> str:
    """The same for `day_end`: access that ends at midnight is told by its last day."""
    local = datetime.fromtimestamp(moment)
    return str(local.date() - timedelta(days=1)) if local.time() == time() and not local.fold else _exact_text(moment)


def _exact_text(moment: float) -> str:
    local = datetime.fromtimestamp(moment)
    if local.fold or local.microsecond:  # the first is the hour that comes twice when summer time ends
        return local.astimezone().isoformat()
    return local.isoformat(" ", "seconds" if local.second else "minutes")


def _timestamp(text: str, without_time: timedelta) -> float:
    try:
        moment, has_time = _read(text)
        stamp = (moment if has_time else moment + without_time).timestamp()
        iso_text(stamp - _MARGIN), iso_text(stamp + _MARGIN)  # these fail where the calendar ends
        return stamp
    except _UnclearError as error:
        cause = str(error)
    except (ValueError, ArithmeticError, OSError):
        cause = "is not a date"
    raise FacelatchError(f"{text[:40]!r} {cause}: write year-month-day, such as 2027-03-31 or 2027-03-31 18:00")


def _read(text: str) -> _Typed:
    text = DASHES.sub("-", unicodedata.normalize("NFKC", text)).strip()
    if len(text) > _LONGEST:
        raise _UnclearError("is too long for a date")
    if iso := _ISO_8601.fullmatch(text):
        return _Typed(datetime.fromisoformat(text), has_time=iso["time"] is not None)

    numbers = [int(digits) for digits in re.findall(r"\d+", text)]
    typed = _parse(text, day_first=False)
    if typed.moment.year < 1000 or typed.moment.year not in numbers:
        raise _UnclearError("has no year of four digits")
    _require_all_used(numbers, typed)
    if numbers[0] != typed.moment.year:  # after a leading year, everybody writes the month
        other = _parse(text, day_first=True).moment
        if other != typed.moment:
            raise _UnclearError(f"could be {_in_words(other)} or {_in_words(typed.moment)}")
    _require_right_weekday(text, typed.moment)
    return typed


def _parse(text: str, *, day_first: bool) -> _Typed:
    from dateutil import parser  # slow to import, and most commands read no date

    first, second = (parser.parse(text, default=each, dayfirst=day_first, tzinfos=_no_zone) for each in _DEFAULTS)
    if missing := [field for field in ("day", "month", "year") if getattr(first, field) != getattr(second, field)]:
        raise _UnclearError(f"has no {' or '.join(missing)}")
    has_time = first.hour == second.hour
    if not has_time and first.time() != time():
        raise _UnclearError("has a time without an hour")
    return _Typed(first, has_time)


def _no_zone(name: str | None, offset: int | None) -> None:
    """dateutil would take the end of 08:00-12:00 for a zone, and UTC+3 for three hours west."""
    if name is not None or offset is not None:
        raise _UnclearError("has a time zone or a second time, and one local time is needed")


def _require_all_used(numbers: list[int], typed: _Typed) -> None:
    """dateutil passes over some numbers, such as the first of two times."""
    moment = typed.moment
    used = {moment.year, moment.month, moment.day}
    if typed.has_time:
        used |= {moment.hour, moment.hour % 12 or 12, moment.minute, moment.second}
    if not used.issuperset(numbers):
        raise _UnclearError("has a number that is no clear part of a date or a time")


def _require_right_weekday(text: str, moment: datetime) -> None:
    from dateutil.parser import parserinfo

    names = parserinfo()
    for word in re.findall(r"[A-Za-z]+", text):
        if names.weekday(word) not in (None, moment.weekday()):
            raise _UnclearError(f"names the wrong weekday, since {_in_words(moment)} is a {moment:%A}")


def _in_words(moment: datetime) -> str:
    return f"{moment.day} {moment:%B %Y}"


def zone_text() -> str:
    """Such as `CET, UTC+01:00`."""
    now = datetime.now().astimezone()
    offset = f"UTC{now.isoformat()[-6:]}"
    return f"{name}, {offset}" if (name := str(now.tzname())).isalpha() and name != "UTC" else offset
