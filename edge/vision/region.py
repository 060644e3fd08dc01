"""The part of a frame around a face: all that later steps read, and all that a door keeps of a photo."""

import numpy as np
from msgspec import Struct

from edge.arrays import Array
from edge.vision.detectors import eye_distance
from edge.vision.geometry import halve

MAX_EYE_DISTANCE = 112
"""Larger faces are halved until they fit, so that no crop skips pixels."""

_SIDE, _ABOVE, _BELOW = 2.0, 1.7, 2.6  # margins, in eye distances from between the eyes


class Region(Struct, frozen=True):
    pixels: Array  # BGR, unaligned
    eyes: Array  # the rough pupils that the landmark model starts from
    origin: complex = 0j  # the frame's pixel under this region's first
    step: int = 1  # frame pixels to one of this region's

    @classmethod
    def around(cls, frame: Array, eyes: Array) -> "Region":
        size = eye_distance(eyes)
        height, width = frame.shape[:2]
        x, y = min(max(eyes.mean().real, 0), width - 1), min(max(eyes.mean().imag, 0), height - 1)
        left, top = max(int(x - _SIDE * size), 0), max(int(y - _ABOVE * size), 0)
        pixels = frame[top : int(y + _BELOW * size) + 1, left : int(x + _SIDE * size) + 1]
        origin, step = complex(left, top), 1
        while size / step > MAX_EYE_DISTANCE and min(pixels.shape[:2]) >= 2:
            pixels, origin, step = halve(pixels), origin + step * (0.5 + 0.5j), 2 * step
        # Always a copy: a camera may reuse the frame's memory.
        return cls(np.array(pixels), (eyes - origin) / step, origin, step)

    def to_frame(self, points: Array) -> Array:
        return np.asarray(points * self.step + self.origin)

    def from_frame(self, points: Array) -> Array:
        return (points - self.origin) / self.step
