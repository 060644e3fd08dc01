"""The relay, the exit button and the door contact.

They are polled by a thread of their own, so that the exit button works and every pulse ends whatever the
camera, the log or the main loop is doing. If that thread hangs too, the watchdog ends the pulse with the process.
"""

import threading
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from edge.access.events import Event
from edge.config import LockSettings
from edge.devices.pins import Pins
from edge.devices.watchdog import Watchdog

_POLL_SECONDS = 0.025
_LATCH_SECONDS = 1.5  # a door that was pushed as the pulse ended is not forced


class DoorStatus(NamedTuple):
    unlocked: bool = False
    open: bool = False
    alarm: str | None = None  # forced open or held open; the kiosk adds those of readers and the panel


class Doorway:
    def __init__(
        self,
        pins: Pins,
        settings: LockSettings,
        clock: Callable[[], float],
        interlock: Callable[[], str | None] = lambda: None,
    ) -> None:
        """`interlock` gives a reason, while there is one, why the relay may let nobody in. Exits go on."""
        self._pins = pins
        self._settings = settings
        self._clock = clock
        self._interlock = interlock
        self._guard = threading.Lock()
        self._stop = threading.Event()
        self._entry_until = -float("inf")
        self._held_until = -float("inf")
        self._exit_until = -float("inf")
        self._last_unlocked = -float("inf")
        self._opened_at = clock()
        self._presses = deque([True] * 3, maxlen=3)  # a button that is down at the start was not pressed
        self.status = DoorStatus(open=pins.door_open())
        self.events: deque[Event] = deque(maxlen=1000)  # they wait here until the log can take them
        self.pin_fault: str | None = None
        self.is_exit_pressed = False
        self.watchdog = Watchdog()

    @property
    def fault(self) -> str | None:
        return self.pin_fault or self._interlock()

    def admit(self, until: float) -> None:
        """Unlocks for an entry until then. A time that has passed takes it back, and leaves an exit alone."""
        self._entry_until = until
        self.poll()

    def hold(self, until: float) -> None:
        """Keeps it unlocked until then, and lets it stand open. Whoever holds it has to say so again and again."""
        self._held_until = until
        self.poll()

    def poll(self) -> None:
        with self._guard:
            if self._stop.is_set():
                return
            try:
                self._update(self._clock())
                self.pin_fault = None
            except Exception as error:  # whatever the GPIO library raises
                self.pin_fault = f"the lock's pins failed: {error}"
                self._entry_until = -float("inf")
                self._held_until = -float("inf")
                self._exit_until = -float("inf")
                with suppress(Exception):
                    self._pins.drive(False)
                    self.status = self.status._replace(unlocked=False)
            if not self.status.unlocked:
                self.watchdog.note_locked()

    def _update(self, now: float) -> None:
        if self._interlock():
            self._entry_until = -float("inf")
            self._held_until = -float("inf")
        self.is_exit_pressed = self._pins.exit_pressed()
        self._presses.append(self.is_exit_pressed)
        if list(self._presses) == [False, True, True]:  # twice in a row, which a spike on the wire is not
            self._exit_until = now + self._settings.seconds
            self.events.append(Event.EXIT_BUTTON)
        until = max(self._entry_until, self._held_until, self._exit_until)
        unlocked = now < until
        is_open = self._pins.door_open()
        alarm = self.status.alarm
        if unlocked:  # this comes before the relay, so that it is never on without a deadline
            self.watchdog.expect_locked_in(until - now)
        if unlocked != self.status.unlocked:
            self._pins.drive(unlocked)
        if unlocked:
            self._last_unlocked = now
        if not is_open or now < self._held_until:
            alarm = None
            self._opened_at = now
        elif not self.status.open:
            self._opened_at = now
            alarm = Event.FORCED_OPEN if now > self._last_unlocked + _LATCH_SECONDS else None
        elif now - self._opened_at > self._settings.held_open_seconds:
            alarm = alarm or Event.HELD_OPEN
        if alarm != self.status.alarm:
            self.events.append(Event(alarm or Event.CLOSED))
        self.status = DoorStatus(unlocked, is_open, alarm)

    def start(self) -> None:
        def watch() -> None:
            while not self._stop.wait(_POLL_SECONDS):
                self.poll()

        threading.Thread(target=watch, name="doorway", daemon=True).start()

    def close(self) -> None:
        with self._guard:
            self._stop.set()
            try:
                self._pins.drive(False)
                self.watchdog.note_locked()
            finally:
                self._pins.close()
