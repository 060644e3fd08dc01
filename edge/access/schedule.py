"""Weekly opening hours, by the clock on the wall."""

from datetime import date, datetime, timedelta
from typing import NamedTuple

from msgspec import Struct

from edge.access.history import History

MINUTES_A_DAY = 24 * 60
HOLIDAY = 7  # an eighth day of the week, after Monday's 0 to Sunday's 6


class Window(NamedTuple):
    """It belongs to the day on which it opens. Minutes count from that day's midnight, so the end may pass 1440."""

    day: int
    start: int
    end: int


class Holiday(NamedTuple):
    first: date
    last: date

    def __str__(self) -> str:
        return str(self.first) if self.first == self.last else f"{self.first}..{self.last}"


class Schedule(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    id: str
    name: str
    revision: int = 0
    windows: tuple[Window, ...] = ()
    holidays: tuple[Holiday, ...] = ()  # days on which the windows of HOLIDAY take the place of the weekday's
    history: History | None = None

    def covers(self, local: datetime) -> bool:
        return self.minutes_open(local) is not None

    def minutes_open(self, local: datetime) -> int | None:
        """Says for how long a window that covers that time has been open, by the clock on the wall."""
        minute = local.hour * 60 + local.minute
        today = local.date()
        found = *self._open_for(today, minute), *self._open_for(today - timedelta(days=1), minute + MINUTES_A_DAY)
        return max(found, default=None)

    def is_holiday(self, day: date) -> bool:
        return any(each.first <= day <= each.last for each in self.holidays)

    def _open_for(self, day: date, minute: int) -> list[int]:
        kind = HOLIDAY if self.is_holiday(day) else day.weekday()
        return [minute - each.start for each in self.windows if each.day == kind and each.start <= minute < each.end]
