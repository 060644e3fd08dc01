"""Similarity transforms. A point is the complex number x + iy, so a transform is z -> a z + b."""

import cv2
import numpy as np
from msgspec import Struct

from edge.arrays import Array


class Placement(Struct, frozen=True):
    """It says where a crop lies in a picture: crop pixel z shows picture pixel `scale * z + shift`."""

    scale: complex
    shift: complex

    @classmethod
    def fitting(cls, in_crop: Array, in_picture: Array) -> "Placement":
        """The least-squares placement that takes the first points to the second."""
        crop_centre = in_crop.sum() / len(in_crop)
        picture_centre = in_picture.sum() / len(in_crop)
        centred = in_crop - crop_centre
        scale = complex(np.vdot(centred, in_picture) / np.vdot(centred, centred))
        return cls(scale, complex(picture_centre - scale * crop_centre))

    def to_picture(self, points: Array) -> Array:
        return np.asarray(points * self.scale + self.shift)

    def to_crop(self, points: Array) -> Array:
        return np.asarray((points - self.shift) / self.scale)

    def cut(self, picture: Array, width: int, height: int) -> Array:
        a = self.scale
        b = self.shift
        matrix = np.array([[a.real, -a.imag, b.real], [a.imag, a.real, b.imag]])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(picture, matrix, (width, height), flags=flags, borderMode=cv2.BORDER_REPLICATE)


def eye_distance(eyes: Array) -> float:
    return float(abs(eyes[1] - eyes[0]))


def halve(picture: Array) -> Array:
    """Averages each 2x2 pixels. Pixel z of the result is centred on 2 z + (0.5 + 0.5i)."""
    height = picture.shape[0] // 2
    width = picture.shape[1] // 2
    return cv2.resize(picture[: 2 * height, : 2 * width], (width, height), interpolation=cv2.INTER_AREA)


def shrink(picture: Array, scale: float) -> Array:
    """Resizes at a cost that depends on the result's size alone, averaging four samples a pixel."""
    height, width = (max(1, round(side * scale)) for side in picture.shape[:2])
    return halve(cv2.resize(picture, (2 * width, 2 * height), interpolation=cv2.INTER_LINEAR))
