"""What a running door writes by itself: its running time, the date, and the log's retention."""

import math
import time
from collections.abc import Callable

from edge.site.site import Site

_SECONDS = 300  # the time between writes that no attempt caused: an SD card wears


class Upkeep:
    def __init__(self, site: Site, monotonic: Callable[[], float]) -> None:
        self._store = site.store
        self._clock = site.clock
        self._log_days = site.config.log_days
        self._monotonic = monotonic
        self._started = monotonic()
        self._done = -math.inf

    @property
    def uptime(self) -> float:
        """The seconds, summed over all the door's runs. A restore may have brought a later one."""
        self._started = min(self._started, self._monotonic() - (self._store.db.get("uptime") or 0))
        return self._monotonic() - self._started

    def hasten(self) -> None:
        self._done = -math.inf

    def run_if_due(self) -> None:
        if hasattr(time, "tzset"):
            time.tzset()  # or schedules would keep the time zone in which this process began
        if self._monotonic() - self._done >= _SECONDS or self._store.lockouts.has_one_ended(self.uptime):
            with self._store.db.transaction():
                uptime = self.uptime
                self._store.db.set("uptime", uptime)
                self._clock.note(uptime)
                self._store.log.prune(self._log_days)
            self._done = self._monotonic()
