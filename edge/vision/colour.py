"""Colour spaces, and whether a picture has any colour to read."""

import cv2
import numpy as np

from edge.arrays import Array
from edge.vision.geometry import halve

SPACES = {"hsv": cv2.COLOR_BGR2HSV_FULL, "xyz": cv2.COLOR_BGR2XYZ, "lab": cv2.COLOR_BGR2Lab}
_LEAST_COLOUR = 0.16  # this is above what noise and JPEG leave in a tinted grey picture, below the palest faces


def convert(bgr: Array, space: str) -> Array:
    converted: Array = cv2.cvtColor(bgr, SPACES[space])
    if space == "hsv":
        # Hue is an angle, and skin lies on both sides of its zero. Half a turn moves the cut to cyan.
        converted[..., 0] += 128
    return converted


def has_colour(bgr: Array) -> bool:
    """Grey, sepia and infrared pictures have one colour for each brightness, whatever their tint."""
    pixels = halve(halve(halve(bgr))).reshape(-1, 3).astype(np.float64)
    level = pixels @ np.full(3, 1 / 3)
    powers = np.vander(level / 255, 4)
    unexplained = cv2.norm(pixels, powers @ cv2.solve(powers, pixels, flags=cv2.DECOMP_SVD)[1], cv2.NORM_L2SQR)
    return unexplained / pixels.size > _LEAST_COLOUR**2 * max(cv2.mean(level)[0], 10)
