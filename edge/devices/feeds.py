"""Frames with their times, as the door takes them from a camera or a recording."""

from typing import NamedTuple, Protocol

import numpy as np

from edge.arrays import Array
from edge.config import CameraSettings

STARTING = "starting"  # keeps the door out of service as a fault does, and is nothing to report


class Frame(NamedTuple):
    pixels: Array
    time: float


class Feed(Protocol):
    count: int  # the number of frames so far
    latest: Frame | None

    def now(self) -> float: ...

    def next(self, after: float) -> Frame | None:
        """The latest frame if it is later than that, or None after a short wait."""

    def following(self, after: float) -> Frame | None:
        """Works as `next`, but gives the earliest of the frames that have come since one was last asked for."""

    def lately(self, after: float) -> Frame | None:
        """Works as `next`, for an idle door: it does not wait, and does not make the camera decode at its full rate."""

    def fault(self) -> str | None: ...
    def steer(self, stops: float) -> None: ...
    def close(self) -> None: ...


def oriented(pixels: Array, settings: CameraSettings) -> Array:
    """Upright, and as an onlooker would see it. picamera2 drops a quarter turn without an error."""
    pixels = pixels[:, ::-1] if settings.mirrored else pixels
    return np.ascontiguousarray(np.rot90(pixels, -settings.rotate // 90))
