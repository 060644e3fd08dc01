"""Logs what changes nothing, such as reads and refusals, at a rate that cannot fill the log."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace

from edge.access.entries import Entry
from edge.errors import StoreError
from edge.site.logbook import Logbook


@dataclass
class _Last:
    time: float
    passed_over: int = 0  # since then


class Traces:
    def __init__(self, seconds: float, clock: Callable[[], float] = time.monotonic) -> None:
        """Of entries that are the same, it logs at most one in that many `seconds`."""
        self._seconds = seconds
        self._clock = clock
        self._guard = threading.Lock()
        self._last: dict[Entry, _Last] = {}

    def leave(self, log: Logbook, entry: Entry, circumstance: str | None = None) -> None:
        """Only `circumstance` may hold what a caller chooses. A log that cannot be written holds up no read."""
        with self._guard:
            now = self._clock()
            last = self._last.get(entry)
            if last and now - last.time < self._seconds:
                last.passed_over += 1
                return
            self._last[entry] = _Last(now)
        more = f"{last.passed_over} more since the last such entry" if last and last.passed_over else None
        with suppress(StoreError):
            log.append(replace(entry, detail="; ".join(filter(None, (entry.detail, circumstance, more)))))
