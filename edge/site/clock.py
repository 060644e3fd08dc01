"""Whether the date is believed. A clock that goes back revives nobody, and one that leaps expires nobody for good."""

from datetime import date
from pathlib import Path

from edge.access.rules import Moment
from edge.store.audit import DAY
from edge.store.database import Database

_SLACK = 300  # seconds that a clock may step back without being thought wrong
_LEAP = 366 * DAY  # a door may be switched off for a season; a longer step is remembered only once it has lasted
_PROBATION = DAY  # it is a day of the door's running time


class Clock:
    def __init__(self, db: Database, clock_set_file: str | None) -> None:
        self._db = db
        self._clock_set_file = clock_set_file

    def now(self) -> Moment:
        wall = self._db.wall()
        latest = self._db.get("latest time") or 0
        if not self._is_set() or wall < latest - _SLACK:
            return Moment(latest, trusted=False)
        return Moment(max(wall, latest), trusted=True)

    @property
    def today(self) -> date:
        return date.fromtimestamp(self.now().time)

    def note(self, uptime: float) -> None:
        """Remembers how late it has been. Call it inside a transaction."""
        wall = self._db.wall()
        latest = self._db.get("latest time")
        leapt = self._db.get("clock leapt")
        if self._is_set() and latest and wall > latest + _LEAP and (leapt is None or uptime < leapt + _PROBATION):
            self._db.set("clock leapt", uptime if leapt is None else leapt)
            return
        self._db.set("clock leapt", None)
        if self._is_set():
            self._db.set("latest time", max(wall, latest or 0))

    def vouch(self) -> None:
        """Whoever sets a date vouches for the clock, which mends one that ran ahead for long."""
        wall = self._db.wall()
        latest = self._db.get("latest time")
        if self._is_set() and (not latest or wall <= latest + _LEAP):
            self._db.set("latest time", wall)

    def _is_set(self) -> bool:
        return self._clock_set_file is None or Path(self._clock_set_file).exists()
