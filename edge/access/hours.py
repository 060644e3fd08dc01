"""A schedule's windows and holidays as text, such as `Mon-Fri 08:00-18:00; Sat 22:00-06:00`."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import groupby

from edge.access.schedule import HOLIDAY, MINUTES_A_DAY, Holiday, Window
from edge.dates import DASHES, read_day
from edge.errors import FacelatchError

MAX_TEXT = 4000
MAX_WINDOWS = 200
CLOSED = "closed"
DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday", "Holidays")

_GROUPS = {"daily": range(7), "weekdays": range(5), "weekend": range(5, 7), "weekends": range(5, 7)}
_TO = r"(?:\s*-\s*|\s+to\s+)"
_TIME = r"\d{1,2}(?:[:.]\d\d)?(?:\s*[ap]m\b)?"
_PART = re.compile(
    rf"(?P<start>{_TIME}){_TO}(?P<end>{_TIME})(?![\d:])|(?P<first>[a-z]+)\.?(?:{_TO}(?P<last>[a-z]+)\.?)?|(?P<odd>[^\s,:])"
)


class _UnclearError(ValueError):
    """Its message is a clause about the text."""


def read_hours(text: str) -> tuple[Window, ...]:
    if len(text) > MAX_TEXT:
        raise FacelatchError(f"a schedule's hours take at most {MAX_TEXT} characters")
    plain = DASHES.sub("-", unicodedata.normalize("NFKC", text)).casefold().strip()
    if plain == CLOSED:
        return ()
    windows: set[Window] = set()
    for clause in [each.strip() for each in re.split(r"[;\n]", plain) if each.strip()] or [""]:
        try:
            windows.update(_windows_of(clause))
        except _UnclearError as error:
            raise FacelatchError(
                f"in {clause[:60]!r}, {error}: write hours such as Mon-Fri 08:00-18:00; Sat 22:00-06:00"
            ) from None
    if len(windows) > MAX_WINDOWS:
        raise FacelatchError(f"a schedule has at most {MAX_WINDOWS} windows in a week")
    return tuple(sorted(windows))


def _windows_of(clause: str) -> Iterable[Window]:
    """Days, then their times, and maybe further days."""
    days: list[int] = []
    timed = False
    for part in _PART.finditer(clause):
        if part["odd"]:
            raise _UnclearError(f"{clause[part.start() :][:20]!r} is neither days nor a range of times")
        if part["first"]:
            days = [*([] if timed else days), *_days(part["first"], part["last"])]
            timed = False
        elif not days:
            raise _UnclearError("the times have no days before them")
        else:
            timed = True
            yield from (Window(day, *_span(part["start"], part["end"])) for day in days)
    if not timed:
        raise _UnclearError("the days have no times after them" if days else "there are no days and times")


def _days(first: str, last: str | None) -> Sequence[int]:
    if last is None:
        return _GROUPS.get(first) or [_day(first)]
    start = _day(first)
    end = _day(last)
    if HOLIDAY in (start, end):
        raise _UnclearError("holidays cannot be part of a range of days")
    return [(start + step) % 7 for step in range((end - start) % 7 + 1)]


def _day(word: str) -> int:
    for number, name in enumerate(DAYS):
        if len(word) >= 2 and (name.casefold().startswith(word) or word == f"{name.casefold()}s"):
            return number
    raise _UnclearError(f"{word[:20]!r} is no day of the week")


def _span(opens: str, closes: str) -> tuple[int, int]:
    start = _minutes(opens)
    end = _minutes(closes)
    if opens.endswith("m") != closes.endswith("m"):
        raise _UnclearError("only one of two times has am or pm")
    if start in (MINUTES_A_DAY, end):
        raise _UnclearError(f"{opens}-{closes} is no clear length of time, and a whole day is 00:00-24:00")
    if end < start < 13 * 60 and re.fullmatch(r"[1-9][:.]\d\d", closes):
        raise _UnclearError(f"{closes} could be in the afternoon or the next morning, so give two digits")
    return start, end if end > start else end + MINUTES_A_DAY


def _minutes(time: str) -> int:
    numbers = [int(digits) for digits in re.findall(r"\d+", time)]
    hour, minute = [*numbers, 0][:2]
    if time.endswith("m"):
        valid = 1 <= hour <= 12
        hour = hour % 12 + (12 if time.endswith("pm") else 0)
    else:
        valid = len(numbers) == 2
    if not valid or minute > 59 or hour * 60 + minute > MINUTES_A_DAY:
        raise _UnclearError(f"{time!r} is no time of day with hours and minutes")
    return hour * 60 + minute


def hours_text(windows: Sequence[Window]) -> str:
    """`read_hours` gives the same windows back."""
    days_by_times = defaultdict(list)
    for day in range(len(DAYS)):
        if times := times_text(windows, day):
            days_by_times[times].append(day)
    return "; ".join(f"{_days_text(days)} {times}" for times, days in days_by_times.items()) or CLOSED


def times_text(windows: Sequence[Window], day: int) -> str:
    return ", ".join(f"{_clock(each.start)}-{_clock(each.end)}" for each in windows if each.day == day)


def _clock(minutes: int) -> str:
    hour, minute = divmod(minutes - MINUTES_A_DAY if minutes > MINUTES_A_DAY else minutes, 60)
    return f"{hour:02}:{minute:02}"


def _days_text(days: Sequence[int]) -> str:
    parts = []
    for _, run in groupby(enumerate(days), lambda pair: (pair[1] - pair[0], pair[1] == HOLIDAY)):
        names = [DAYS[day][:3] for _, day in run]
        parts.append(f"{names[0]}-{names[-1]}" if len(names) > 1 else names[0])
    return ",".join(parts)


def read_holiday(text: str) -> Holiday:
    """A day, or `first..last`. A dash does too, unless the day itself is spelt with such dashes."""
    parts = re.split(r"\.\.| to ", text, maxsplit=1)
    if len(parts) == 1 and len(dashed := re.split(r"\s-\s|[\u2013\u2014]", text)) == 2:
        parts = dashed
    days = [read_day(each.strip()) for each in parts]
    if days[-1] < days[0]:
        raise FacelatchError(f"the holiday {text!r} ends before it begins")
    return Holiday(days[0], days[-1])
