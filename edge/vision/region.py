"""The part of a frame around a face: all that later steps read, and all that a door keeps of a photo."""

import numpy as np
from msgspec import Struct

from edge.arrays import Array
from edge.vision.geometry import eye_distance, halve

MAX_EYE_DISTANCE = 112
"""Larger faces are halved until they fit, so that no crop skips pixels."""

_SIDE = 2.0  # these three margins are in eye distances from between the eyes
_ABOVE = 1.7
_BELOW = 2.6


class Region(Struct, frozen=True):
    pixels: Array  # BGR, unaligned
    eyes: Array  # the rough pupils that the landmark model starts from
    origin: complex = 0j  # the frame's pixel under this region's first
    step: complex = 1  # the step from one of this region's pixels to the next, in the frame

    @classmethod
    def around(cls, frame: Array, eyes: Array) -> "Region":
        """Turned by quarters, so that the face is nearly upright."""
        size = eye_distance(eyes)
        origin = 0j
        step = 1 + 0j
        for _ in range(round(float(np.angle(eyes[1] - eyes[0], deg=True)) / 90) % 4):
            origin += step * (frame.shape[1] - 1)
            step *= 1j
            frame = np.rot90(frame)
        height, width = frame.shape[:2]
        centre = (eyes.mean() - origin) / step
        x = min(max(centre.real, 0), width - 1)
        y = min(max(centre.imag, 0), height - 1)
        left = max(int(x - _SIDE * size), 0)
        top = max(int(y - _ABOVE * size), 0)
        pixels = frame[top : int(y + _BELOW * size) + 1, left : int(x + _SIDE * size) + 1]
        origin += step * complex(left, top)
        while size / abs(step) > MAX_EYE_DISTANCE and min(pixels.shape[:2]) >= 2:
            pixels = halve(pixels)
            origin = origin + step * (0.5 + 0.5j)
            step = 2 * step
        # Always a copy: a camera may reuse the frame's memory.
        return cls(np.array(pixels, order="C"), (eyes - origin) / step, origin, step)

    @property
    def turned(self) -> bool:
        return self.step.real <= 0

    def to_frame(self, points: Array) -> Array:
        return np.asarray(points * self.step + self.origin)

    def from_frame(self, points: Array) -> Array:
        return np.asarray((points - self.origin) / self.step)
