"""Heusch and Marcel's observations: windows on the brows, eyes, nose and mouth, and the inner face."""

from collections.abc import Sequence

import cv2
import numpy as np

from edge.arrays import Array
from edge.vision.colour import convert
from edge.vision.dct import dct
from edge.vision.face import Face
from edge.vision.geometry import Placement, halve
from edge.vision.landmarks import PARTS, POINTS, PUPILS

SIDE = 24
COEFFICIENTS = 64
SHIFTS = np.array([0, *(step * way for step in (2, 4, 6) for way in (1, -1, 1j, -1j))])
_SHIFT = 6  # the largest
_CENTRES = np.array([np.isin(np.arange(POINTS), points) / len(points) for points in PARTS.values()])


def part_windows(face: Face, key: tuple[str, int]) -> Array:
    """(parts, shifts, channels * 64) in a colour space or in grey, with the eyes that many pixels apart."""
    space, eye_distance = key
    chip = face.once(_chip, eye_distance)
    planes = cv2.split(cv2.cvtColor(chip, cv2.COLOR_BGR2GRAY) if space == "gray" else convert(chip, space))
    corners = face.once(_corners, eye_distance).tolist()
    return _describe(
        [plane[y : y + SIDE, x : x + SIDE] for x, y in corners for plane in planes], len(PARTS), len(SHIFTS)
    )


def inner_face(face: Face, space: str) -> Array:
    """(shifts, channels * 64): the same observation for each shift of the windows."""
    small = cv2.resize(halve(face.colour_crop), (SIDE, SIDE), interpolation=cv2.INTER_LINEAR)
    return _describe(cv2.split(convert(small, space)), 1).repeat(len(SHIFTS), axis=0)


def _layout(face: Face, eye_distance: int) -> tuple[complex, Array]:
    """Region pixels to one of the upright face's, and the middle of each part in the upright face."""
    left, right = face.points[PUPILS]
    scale = (right - left) / eye_distance
    return scale, _CENTRES @ face.points / scale


def _corners(face: Face, eye_distance: int) -> Array:
    """(parts * shifts, 2): x and y of each window in the chip."""
    _, centres = _layout(face, eye_distance)
    corners = centres[:, None] - complex(centres.real.min(), centres.imag.min()) + SHIFTS + _SHIFT * (1 + 1j)
    return np.asarray(np.rint(corners.view(np.float64)), int).reshape(-1, 2)


def _chip(face: Face, eye_distance: int) -> Array:
    """The upright face, just large enough for all the windows."""
    scale, centres = _layout(face, eye_distance)
    origin = complex(centres.real.min(), centres.imag.min()) - (SIDE / 2 + _SHIFT - 0.25) * (1 + 1j)
    width, height = 2 * (face.once(_corners, eye_distance).max(axis=0) + SIDE)
    return halve(Placement(scale / 2, origin * scale).cut(face.region.pixels, width, height))


def _describe(windows: Sequence[Array], *rows: int) -> Array:
    """The DCT of each window, equalised, as (*rows, the rest)."""
    levels = np.empty((len(windows), SIDE, SIDE), np.uint8)
    for window, equalised in zip(windows, levels, strict=True):
        cv2.equalizeHist(window, equalised)
    coefficients = dct(levels, COEFFICIENTS)
    coefficients[:, 0] -= 128 * SIDE  # without mid-grey it is small, and single precision can square it
    return coefficients.reshape(*rows, -1)
