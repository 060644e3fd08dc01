"""Days as people type them, in the door's own time zone."""

from datetime import date, datetime, time, timedelta

from edge.errors import FacelatchError


def day_start(text: str, days_later: int = 0) -> float:
    """Only year-month-day is taken: 01/02/2027 means two different days."""
    try:
        day = date.fromisoformat(text.strip().replace("/", "-").replace(".", "-"))
        return datetime.combine(day + timedelta(days_later), time()).timestamp()
    except (ValueError, OverflowError):
        raise FacelatchError(f"write a date as year-month-day, such as 2027-03-31, not {text[:40]!r}") from None


def day_end(text: str) -> float:
    return day_start(text, days_later=1)


def day_of(moment: float) -> str:
    return date.fromtimestamp(moment).isoformat()
