"""Tells systemd that the service is ready, and by when to kill it unless it is heard from again."""

import math
import os
import socket
import threading
import time
from collections.abc import Callable
from contextlib import suppress

GRACE_SECONDS = 2.0  # the door is killed this long after a pulse should have ended
_STEP_SECONDS = 0.5  # a door that is held open moves its pulse's end all the time, and systemd is told in steps


def notify(message: str) -> None:
    if address := os.environ.get("NOTIFY_SOCKET"):
        with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel:
            channel.sendto(message.encode(), socket.MSG_DONTWAIT, "\0" + address[1:] if address[0] == "@" else address)


class Watchdog:
    """systemd has one timer, which is set to the earlier of two deadlines: the loop's next turn, and the pulse's end.

    A hung process still owns the relay's line, so only its death can lock the door.
    """

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._guard = threading.Lock()
        self._patience = int(os.environ.get("WATCHDOG_USEC", 0)) / 1e6  # the unit's WatchdogSec, if it has one
        self._progress_due = math.inf
        self._lock_due = math.inf

    def ready(self) -> None:
        """READY starts the timer afresh, so it is set again."""
        with self._guard:
            notify("READY=1")
            self._progress_due = self._clock() + self._patience
            self._set_timer()

    def note_progress(self) -> None:
        with self._guard:
            self._progress_due = self._clock() + self._patience
            if self._patience:
                self._set_timer()
            else:
                notify("WATCHDOG=1")

    def expect_locked_in(self, seconds: float) -> None:
        with self._guard:
            due = self._clock() + seconds + GRACE_SECONDS
            if abs(due - self._lock_due) >= _STEP_SECONDS:
                self._lock_due = due
                self._set_timer()

    def note_locked(self) -> None:
        with self._guard:
            if self._lock_due != math.inf:
                self._lock_due = math.inf
                self._set_timer()

    def _set_timer(self) -> None:
        if self._patience:
            seconds = min(min(self._progress_due, self._lock_due) - self._clock(), self._patience)
            notify(f"WATCHDOG_USEC={max(round(1e6 * seconds), 1)}\nWATCHDOG=1")  # 0 would turn it off
