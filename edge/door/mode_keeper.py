"""Follows the mode that the store gives this door, and holds the lock open while that lasts."""

import math

from edge.access.entries import Entry
from edge.access.events import Event, Kind
from edge.access.modes import Mode
from edge.door.loop import Loop
from edge.door.machine import ModeChanged
from edge.door.remote import answer_stored_request

_LOOK_SECONDS = 0.4
_HOLD_SECONDS = 3  # a loop that hangs leaves the door locked after this long
_BEGINS = {Mode.LOCKDOWN: Event.LOCKDOWN, Mode.HELD_OPEN: Event.OPENED_FOR_HOURS}
_ENDS = {Mode.LOCKDOWN: Event.LOCKDOWN_ENDED, Mode.HELD_OPEN: Event.LOCKED_AFTER_HOURS}


class ModeKeeper:
    def __init__(self, loop: Loop) -> None:
        self._loop = loop
        self._looked_at = -math.inf
        self._is_holding = False
        self.problem: str | None = None

    def follow(self, *, at_once: bool = False) -> None:
        """A door is held open only once that is in the log. It is locked first, and logs that afterwards."""
        loop = self._loop
        now = self._loop.feed.now()
        if not at_once and now - self._looked_at < _LOOK_SECONDS:
            return
        self._looked_at = now
        site = loop.connection.site
        site.follow_restore()
        before = loop.state.mode
        mode = site.modes.now()
        is_powerless = mode == Mode.HELD_OPEN and loop.config.panel is not None and loop.config.lock.relay is None
        self.problem = "open hours need a relay: the panel holds this door's lock" if is_powerless else None
        if (mode := Mode.NORMAL if is_powerless else mode) != before:
            if mode != Mode.HELD_OPEN:
                loop.send(ModeChanged(mode))
            for event in filter(None, (_ENDS.get(before), _BEGINS.get(mode))):
                loop.log(Entry(Kind.DOOR, outcome=event))
            if mode == Mode.LOCKDOWN:
                site.modes.forget_arrivals()
            loop.send(ModeChanged(mode))
        answer_stored_request(loop)

    def hold(self) -> None:
        """Call it after every event."""
        loop = self._loop
        if loop.state.is_held_open or self._is_holding:
            self._is_holding = loop.state.is_held_open
            loop.doorway.hold(loop.feed.now() + _HOLD_SECONDS if self._is_holding else -math.inf)
