"""The frames that a slow processor has yet to work through."""

from collections import deque

from edge.devices.feeds import Frame

_LEAST_APART = 0.06  # seconds: a head turn needs no more than about 15 frames a second
_MOST_BYTES = 64 * 2**20  # nearly five seconds at 640x480


class Backlog:
    def __init__(self) -> None:
        self._frames: deque[Frame] = deque()
        self._last_time = -float("inf")

    def add(self, frame: Frame) -> None:
        if frame.time - self._last_time >= _LEAST_APART:
            self._last_time = frame.time
            self._frames.append(frame)
            while len(self._frames) > max(_MOST_BYTES // frame.pixels.nbytes, 2):
                self._frames.popleft()

    def take(self, after: float) -> Frame | None:
        """The earliest that is later than that. Those before it are dropped."""
        while self._frames:
            if (frame := self._frames.popleft()).time > after:
                return frame
        return None

    def clear(self) -> None:
        self._frames.clear()
