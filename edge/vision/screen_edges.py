"""Finds the edges of a screen or a sheet that is held in the doorway, and is too small to hide it."""

import cv2
import numpy as np

from edge.arrays import Array
from edge.vision.glimpse import COLUMNS, HEIGHT, ROWS, TILE_HEIGHT, TILE_WIDTH, WIDTH, Glimpse

# It is measured in eye distances: a head's own outline is curved, and has no straight stretch this long.
_LEAST_LENGTH = 2.5
_MOST_TILT = np.radians(20)
_MOST_EXPLAINED = 0.4  # the backdrop may explain this share of an edge's length
_STEPS = np.linspace(0, 1, 12)


def framed(glimpse: Glimpse, explained: Array, matching: Array) -> bool:
    """Whether new straight edges lie on two sides of the visitor's face, with next to none of the backdrop inside them.

    For each tile, `explained` says that nothing in it is new, and `matching` that it shows the backdrop for certain.
    """
    (segments, *_) = cv2.createLineSegmentDetector().detect(glimpse.grey)
    pupils = glimpse.people[0]
    if segments is None:
        return False
    ends = segments.reshape(-1, 2, 2)
    along = ends[:, :1] + _STEPS[:, None] * (ends[:, 1:] - ends[:, :1])
    new = explained[_tiles_at(along)].mean(axis=1) <= _MOST_EXPLAINED
    start, end = _from_the_eyes(glimpse, pupils, ends[new]).T
    long = abs(end - start) >= _LEAST_LENGTH
    slope = np.angle((end - start) ** 2) / 2
    middle = (start + end) / 2
    upright = long & (abs(slope) > np.pi / 2 - _MOST_TILT) & (np.minimum(start.imag, end.imag) < 1)
    level = long & (abs(slope) < _MOST_TILT) & (start.real * end.real < 0)
    left = middle.real[upright & (middle.real < -1)].max(initial=-np.inf)
    right = middle.real[upright & (middle.real > 1)].min(initial=np.inf)
    top = middle.imag[level & (middle.imag < -1)].max(initial=-np.inf)
    if (sides := np.isfinite([left, right, top]).sum()) < 2:
        return False
    rows, columns = np.divmod(np.flatnonzero(matching), COLUMNS)
    shown = _from_the_eyes(glimpse, pupils, np.column_stack([columns + 0.5, rows + 0.5]) * [TILE_WIDTH, TILE_HEIGHT])
    reach = np.where(np.isfinite([left, right, top]), [left, right, top], [-2, 2, -2])
    inside = (shown.real > reach[0]) & (shown.real < reach[1]) & (shown.imag > reach[2]) & (shown.imag < 2)
    return bool(inside.sum() < sides)  # a tile or two match by chance


def _tiles_at(points: Array) -> Array:
    columns = np.clip(points[..., 0] // TILE_WIDTH, 0, COLUMNS - 1)
    rows = np.clip(points[..., 1] // TILE_HEIGHT, 0, ROWS - 1)
    return np.asarray((rows * COLUMNS + columns).astype(int))


def _from_the_eyes(glimpse: Glimpse, pupils: Array, points: Array) -> Array:
    """Turns the glimpse's (x, y) into x + iy in eye distances."""
    height, width = glimpse.frame_size
    in_frame = points[..., 0] * width / WIDTH + 1j * points[..., 1] * height / HEIGHT
    return np.asarray((in_frame - pupils.mean()) / abs(pupils[1] - pupils[0]))
