"""A frame reduced to tiles of fine detail, with the people in it marked: what a backdrop is learnt from."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from edge.arrays import Array
from edge.vision.geometry import halve

WIDTH = 160
HEIGHT = 120
TILE_WIDTH = 16
TILE_HEIGHT = 15
COLUMNS = WIDTH // TILE_WIDTH
ROWS = HEIGHT // TILE_HEIGHT

_USUAL_LEVEL = 100
_MOST_GAIN = 8
_NOISE_FLOOR = 25
_WHITE = 245
# A head with its hair, and the body under it. The unit is the eye distance, from between the eyes.
_HEAD = 0.15j + 1.45 * np.cos(np.linspace(0, 2 * np.pi, 16)) + 2.1j * np.sin(np.linspace(0, 2 * np.pi, 16))
_BODY = np.array([-1.2 + 1.5j, 1.2 + 1.5j, 3.2 + 3.2j, 4 + 30j, -4 + 30j, -3.2 + 3.2j])


@dataclass(frozen=True, eq=False)
class Glimpse:
    grey: Array  # (HEIGHT, WIDTH), whatever the frame's shape
    frame_size: tuple[int, int]  # its height and width
    people: Sequence[Array] = ()  # each one's pupils in the frame, the visitor's first

    @classmethod
    def of(cls, frame: Array, people: Sequence[Array] = ()) -> "Glimpse":
        """Takes a glimpse of a BGR frame, at a cost that does not depend on its size."""
        small = halve(cv2.resize(frame, (2 * WIDTH, 2 * HEIGHT), interpolation=cv2.INTER_LINEAR))
        return cls(cv2.cvtColor(small, cv2.COLOR_BGR2GRAY), frame.shape[:2], people)

    @cached_property
    def level(self) -> float:
        return cv2.mean(self.grey)[0]

    @property
    def burnt_out(self) -> float:
        """What is burnt out, as a share of the frame."""
        return np.count_nonzero(self.grey >= _WHITE) / self.grey.size

    @cached_property
    def detail(self) -> Array:
        """Each pixel's contrast with its neighbourhood, in percent. Exposure and soft shadows change it little."""
        levels = self.grey.astype(np.float32) * min(_USUAL_LEVEL / max(self.level, 1), _MOST_GAIN)
        fine = cv2.GaussianBlur(levels, (5, 5), 0.9)
        coarse = cv2.blur(levels, (9, 9))
        return np.asarray(100 * (fine - coarse) / (coarse + _NOISE_FLOOR))

    @cached_property
    def clear(self) -> Array:
        """(HEIGHT, WIDTH): 1 where nobody stands, and otherwise 0."""
        mask = np.ones((HEIGHT, WIDTH), np.float32)
        for pupils in self.people:
            for outline in (_HEAD, _BODY):
                cv2.fillConvexPoly(mask, self.around(pupils, outline).astype(np.int32), 0)
        return mask

    def around(self, pupils: Array, offsets: Array) -> Array:
        """(points, 2): this picture's x and y of places that are given in eye distances from between the eyes."""
        points = pupils.mean() + offsets * (pupils[1] - pupils[0])
        return np.column_stack([points.real * WIDTH / self.frame_size[1], points.imag * HEIGHT / self.frame_size[0]])


def tiles_of(picture: Array) -> Array:
    """(ROWS * COLUMNS, TILE_HEIGHT * TILE_WIDTH)"""
    return picture.reshape(ROWS, TILE_HEIGHT, COLUMNS, TILE_WIDTH).swapaxes(1, 2).reshape(ROWS * COLUMNS, -1)


def corner_of(tile: int) -> tuple[int, int]:
    """The x and y of its first pixel."""
    return tile % COLUMNS * TILE_WIDTH, tile // COLUMNS * TILE_HEIGHT


def has_corners(tiles: Array) -> Array:
    """Whether each has gradients in both directions. A single edge would match any other that runs the same way."""
    pixels = tiles.reshape(-1, TILE_HEIGHT, TILE_WIDTH)
    across = pixels[:, 1:-1, 2:] - pixels[:, 1:-1, :-2]
    down = pixels[:, 2:, 1:-1] - pixels[:, :-2, 1:-1]
    xx, yy, xy = ((a * b).mean(axis=(1, 2)) for a, b in ((across, across), (down, down), (across, down)))
    middle = (xx + yy) / 2
    half_gap = np.hypot((xx - yy) / 2, xy)  # the structure tensor's eigenvalues
    return np.asarray((middle - half_gap > 4) & (middle - half_gap > 0.12 * (middle + half_gap)))
