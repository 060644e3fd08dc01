"""Dates a stream's frames on this machine's clock.

A stream's pace is the seconds that pass here for each second of its timestamps. It need not be 1: a camera that stamps
25 frames a second and delivers 21 has a pace of 1.19.
"""

import itertools
import math
from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

MOST_LATE = 0.15  # seconds by which a frame may be held up and still count as on time
_FASTEST = 0.77  # a faster pace is a backlog, and no camera's
_SLOWEST = 1.32  # a slower pace is a jam
_PACE_NOISE = 0.04
_WINDOW_SECONDS = 1.5  # the pace is measured over this span of timestamps
_REFIT_SECONDS = 0.2
_JITTER_SECONDS = 0.05
_MOST_HURRY = 0.1  # seconds that frames may gain on the fastest pace before the dates are in doubt
_MOST_BUSY = 0.9  # a share of the time; a decoder that never waits sets the pace itself
_LEARNING_SECONDS = 5  # a stream is held to its mean pace after this long
_SLEW = 0.05  # seconds a second by which it may then fall behind that pace and be believed
_LEAST_FRAMES = 3


class Arrival(NamedTuple):
    timestamp: float  # the stream's own
    time: float  # the arrival, on the monotonic clock
    work: float  # the processor time that the reading thread has used so far


class Line(NamedTuple):
    """The times when frames arrive if nothing holds them up."""

    timestamp: float
    time: float
    pace: float

    def at(self, timestamp: float) -> float:
        return self.time + (timestamp - self.timestamp) * self.pace


class StreamClock:
    """A frame can be held up but never hurried, so the line under all arrivals joins the two clocks.

    The line is drawn anew whenever frames have come steadily for a while. Through a stall and the burst that follows,
    the last line stands, and so those frames keep their old dates. A camera that slows down looks like a network that
    jams, so the line rises only slowly.
    """

    def __init__(self) -> None:
        self._window: deque[Arrival] = deque()
        self._line: Line | None = None
        self._trusted_since: Line | None = None  # the line as it was then; None while the dates are in doubt
        self._fitted_at = -math.inf  # a timestamp
        self._confirmed_at = -math.inf  # the timestamp at which the pace was last measured
        self._hurry = 0.0
        self._has_run_back = False

    def date(self, frame: Arrival) -> float | None:
        """When the frame would have arrived had nothing held it up, or None while that cannot be told."""
        if self._window and frame.timestamp < self._window[-1].timestamp - _WINDOW_SECONDS:
            self._has_run_back = True
        if self._has_run_back or (self._window and frame.timestamp <= self._window[-1].timestamp):
            return None
        self._window.append(frame)
        while len(self._window) > _LEAST_FRAMES and frame.timestamp - self._window[1].timestamp >= _WINDOW_SECONDS:
            self._window.popleft()
        self._follow(frame)
        if frame.timestamp - self._fitted_at >= _REFIT_SECONDS:
            self._fitted_at = frame.timestamp
            self._refit(frame)
        return self._line.at(frame.timestamp) if self._line and self._trusted_since else None

    @property
    def margin(self) -> float:
        """The last date may be this many seconds too late, since a slow stream may have sped up unseen."""
        if self._line is None:
            return 0.0
        return max(self._line.pace - 1, 0) * (self._line.timestamp - self._confirmed_at)

    def _follow(self, frame: Arrival) -> None:
        """Lowers the line to a frame that comes early. Frames that keep doing so show that the line was wrong."""
        if line := self._line:
            due = min(line.at(frame.timestamp), frame.time)
            soonest = line._replace(pace=_FASTEST).at(frame.timestamp)
            self._hurry = max(self._hurry + soonest - due, 0)
            self._line = Line(frame.timestamp, due, line.pace)
            if self._hurry > _MOST_HURRY:
                self._trusted_since = None

    def _refit(self, frame: Arrival) -> None:
        steady = _steady_line(list(self._window))
        if steady is None or not _FASTEST <= steady.pace <= _SLOWEST:
            return
        line = Line(frame.timestamp, steady.at(frame.timestamp), steady.pace)
        if before := self._line:
            is_catching_up = frame.time - before.time > MOST_LATE and line.pace < before.pace - _PACE_NOISE
            if is_catching_up:
                return
            # A stream that has sped up may have done so just after its pace was last measured.
            overshoot = max(before.pace - line.pace - _PACE_NOISE, 0) * (frame.timestamp - self._confirmed_at)
            highest = before.time - min(overshoot, self.margin) + _SLEW * _REFIT_SECONDS
            line = Line(frame.timestamp, min(line.time, highest), min(line.pace, self._slowest_pace(before)))
        self._line = line
        self._confirmed_at = frame.timestamp
        if self._trusted_since is None:
            self._trusted_since = line
            self._hurry = 0.0

    def _slowest_pace(self, latest: Line) -> float:
        """The stream's mean pace, or at first the pace with which it began."""
        first = self._trusted_since or latest
        known_for = latest.timestamp - first.timestamp
        return (latest.time - first.time) / known_for if known_for >= _LEARNING_SECONDS else first.pace


def _through(first: Arrival, second: Arrival) -> Line:
    return Line(first.timestamp, first.time, (second.time - first.time) / (second.timestamp - first.timestamp))


def _steady_line(window: Sequence[Arrival]) -> Line | None:
    """The line under the arrivals, if each third of them touches it and the decoder had time to spare."""
    first = window[0]
    last = window[-1]
    if len(window) < _LEAST_FRAMES or last.timestamp - first.timestamp < _WINDOW_SECONDS:
        return None
    if last.work - first.work > _MOST_BUSY * (last.time - first.time):
        return None
    half = len(window) // 2
    middle = (window[half - 1].timestamp + window[half].timestamp) / 2
    chords = itertools.starmap(_through, itertools.product(window[:half], window[half:]))
    line = min(chords, key=lambda chord: chord.at(middle))  # an edge of the lower convex hull
    delays = [each.time - line.at(each.timestamp) for each in window]
    third = len(delays) // 3
    thirds = delays[:third], delays[third:-third], delays[-third:]
    return line if all(min(each) <= _JITTER_SECONDS for each in thirds) else None
