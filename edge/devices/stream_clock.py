"""Dates a stream's frames on this machine's clock."""

import math

_DRIFT = 500e-6  # seconds a second by which a camera's clock may run slow; NTP slews no faster
_JITTER_SECONDS = 0.05
_STEADY_SECONDS = 0.5


class StreamClock:
    """A frame can be held up but never hurried, so the least of arrival minus timestamp joins the two clocks.

    That least offset keeps falling while a backlog is read, as after opening. It is trusted only once frames have
    come at the camera's own pace for a while.
    """

    def __init__(self) -> None:
        self._offset = self._steady_offset = math.inf
        self._steady_from = 0.0  # a timestamp
        self._arrival = -math.inf
        self._trusted = False

    def date(self, timestamp: float, arrival: float) -> float | None:
        """When the frame would have arrived had nothing held it up, or None while that cannot be told."""
        self._offset = min(self._offset + _DRIFT * (arrival - self._arrival), arrival - timestamp)
        self._arrival = arrival
        if self._offset < self._steady_offset - _JITTER_SECONDS:
            self._steady_offset, self._steady_from, self._trusted = self._offset, timestamp, False
        self._steady_offset = max(self._steady_offset, self._offset)
        due = timestamp + self._offset
        if timestamp - self._steady_from >= _STEADY_SECONDS and arrival - due <= _JITTER_SECONDS:
            self._trusted = True
        return due if self._trusted else None
