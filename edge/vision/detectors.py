"""Face detectors. Each turns its own kind of box into a rough guess of the two pupils."""

import cmath
import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from edge.arrays import Array
from edge.bundle.graph import Graph
from edge.vision.geometry import Placement, eye_distance, halve, shrink

_TURNS = (-30, 30, 90, -90, 180, -60, 60)  # degrees: tilted heads, and photos that were saved on their side
_SMALLEST_EYE_DISTANCE = 20  # it is measured in the frame: a smaller face is of no use
_CLOSER = 2.5  # each look for a distant face is this much finer than the last
_MOST_PIXELS = 3_000_000  # the most pixels in a look
_LONGEST_SIDES = 12  # the longest side of a look, in sides of a square of its area: it bounds the work on a thin strip
_USUAL_LEVEL = 110


class Detection(NamedTuple):
    eyes: Array  # the picture's left pupil first, were the face upright
    doubt: float  # it goes from 0 for a sure face to 1 for what hardly passes as one


class Look(NamedTuple):
    side: float  # pixels along the side of a square of the frame's area
    border: float = 0.0  # as a share of that side
    degrees: float = 0.0
    shorter_side: float = math.inf  # the look's shorter side is at most this long


class Detector(ABC):
    _NEAR: Look  # finds a face at the door
    _FILLING: Look  # one that fills the frame
    _FINEST_EYE_DISTANCE: float  # the least distance that the detector finds, in a look's pixels

    def search(self, frame: Array, most_looks: int | None = None) -> Iterator[list[Detection]]:
        """The faces of each look that finds any, the likeliest and cheapest looks first."""
        for look in islice(self._looks(math.sqrt(frame.shape[0] * frame.shape[1])), most_looks):
            small, placement = _view(frame, look)
            if found := self._detect(small):
                yield [each._replace(eyes=placement.to_picture(each.eyes)) for each in found]

    def confirm(self, frame: Array, face: Detection) -> Detection | None:
        """A closer look at one face, where the detector gains by it."""
        return None

    def _looks(self, full_side: float) -> Iterator[Look]:
        finest = min(full_side * self._FINEST_EYE_DISTANCE / _SMALLEST_EYE_DISTANCE, math.sqrt(_MOST_PIXELS))
        distant = Look(_CLOSER * self._NEAR.side)
        yield from (self._NEAR, self._FILLING, distant)
        yield from (self._NEAR._replace(degrees=degrees) for degrees in _TURNS)
        yield from (look._replace(degrees=degrees) for look in (self._FILLING, distant) for degrees in (90, -90, 180))
        while distant.side < finest:
            distant = Look(min(_CLOSER * distant.side, finest))
            yield distant

    @abstractmethod
    def _detect(self, small: Array) -> list[Detection]:
        """The faces in a small BGR picture."""


def _view(frame: Array, look: Look) -> tuple[Array, Placement]:
    """The frame reduced, padded and turned, and where that picture lies in the frame."""
    height, width = frame.shape[:2]
    scale = look.side * min(1 / math.sqrt(height * width), _LONGEST_SIDES / max(height, width))
    small = shrink(frame, min(scale, look.shorter_side / min(height, width)))
    step = max(height, width) / max(small.shape[:2])
    size = complex(small.shape[1], small.shape[0])
    if not (look.border or look.degrees):
        return small, Placement(step, 0)
    turn = cmath.rect(1, math.radians(look.degrees))
    across, down = (size.imag, size.real) if 45 < abs(look.degrees) < 135 else (size.real, size.imag)
    canvas = complex(across, down) + 2 * round(look.side * look.border) * (1 + 1j)
    turned = Placement(turn, size / 2 - turn * canvas / 2)
    return turned.cut(small, int(canvas.real), int(canvas.imag)), Placement(step * turn, step * turned.shift)


class Cascade(Detector):
    """Viola and Jones's detector, with the cascade in OpenCV's own wheel."""

    _NEAR = Look(104)
    _FILLING = Look(60, 0.3)
    _FINEST_EYE_DISTANCE = 8
    _PUPILS_IN_BOX = np.array([0.327 + 0.402j, 0.673 + 0.402j])  # mean over the door set's world group
    _FEWEST_VOTES = 2
    _ENOUGH_VOTES = 4
    _SURE_VOTES = 8

    def __init__(self) -> None:
        path = Path(cv2.__file__).parent / "data" / "haarcascade_frontalface_alt2.xml"
        self._cascade = cv2.CascadeClassifier(str(path))

    def _detect(self, small: Array) -> list[Detection]:
        grey = cv2.cvtColor(small, cv2.COLOR_BGR2GRAY)
        # Equalising a wide view would leave a distant face the few levels that its share of the pixels earns.
        grey = cv2.equalizeHist(grey) if grey.size < (2 * self._NEAR.side) ** 2 else _brightened(grey, small)
        boxes, votes = self._cascade.detectMultiScale2(grey, scaleFactor=1.12, minNeighbors=self._FEWEST_VOTES)
        # A box with few votes is often a collar or a shadow: it counts only when there is no better one.
        needed = min(self._ENOUGH_VOTES, max(votes, default=0))
        return [
            Detection(complex(x, y) + side * self._PUPILS_IN_BOX, _doubt(count, self._SURE_VOTES, self._FEWEST_VOTES))
            for (x, y, side, _), count in zip(boxes, votes, strict=True)
            if count >= needed
        ]


class YuNet(Detector):
    """Wu, Peng and Yu's detector, as `export.graphs.yunet` rewrites it: one row for each cell of three grids."""

    _NEAR = Look(110, shorter_side=96)
    _FILLING = Look(72, 0.3)
    _FINEST_EYE_DISTANCE = 6
    _LEAST_SCORE = 0.6
    _ENOUGH_SCORE = 0.75
    _SURE_SCORE = 0.92
    _CLOSE_SIDE = 96
    _CLOSE_PUPILS = np.array([35 + 39j, 61 + 39j])

    def __init__(self, graph: Graph) -> None:
        self._graph = graph

    def confirm(self, frame: Array, face: Detection) -> Detection:
        """Upright and at a good size, its points are placed better, and an upside-down face gets more doubt."""
        double = Placement.fitting(2 * self._CLOSE_PUPILS + (0.5 + 0.5j), face.eyes)
        chip = halve(double.cut(frame, 2 * self._CLOSE_SIDE, 2 * self._CLOSE_SIDE))
        for each in self._faces(_brightened(chip, chip[24:72, 24:72])):
            if abs(each.eyes.mean() - self._CLOSE_PUPILS.mean()) < eye_distance(self._CLOSE_PUPILS):
                return each._replace(eyes=Placement.fitting(self._CLOSE_PUPILS, face.eyes).to_picture(each.eyes))
        return face._replace(doubt=1.0)

    def _detect(self, small: Array) -> list[Detection]:
        height, width = small.shape[:2]
        middle = small[height // 4 : height - height // 4, width // 4 : width - width // 4]
        lit = _brightened(small, max(small, middle, key=_level))
        return self._faces(cv2.copyMakeBorder(lit, 0, -height % 32, 0, -width % 32, cv2.BORDER_CONSTANT))

    def _faces(self, picture: Array) -> list[Detection]:
        """Its sides are multiples of 32."""
        rows = self._graph(picture[None])  # (cells, columns): the score first, and five points last
        found = np.flatnonzero(rows[:, 0] >= self._LEAST_SCORE)
        if not len(found):
            return []
        corners, strides = _cells(*picture.shape[:2])
        rows = rows[found]
        corners = corners[found]
        strides = strides[found, None]
        points = corners[:, None] + strides * (rows[:, -10::2] + 1j * rows[:, -9::2])
        scores = rows[:, 0]
        needed = min(self._ENOUGH_SCORE, scores.max())
        faces = []
        while (score := float(scores.max())) >= needed:
            best = points[scores.argmax()]
            same = abs(points[:, 2] - best[2]) <= abs(best[3] - best[0])
            doubt = _doubt(score, self._SURE_SCORE, self._LEAST_SCORE)
            faces.append(Detection(self._pupils(points[same].mean(axis=0)), doubt))
            scores = np.where(same, 0, scores)
        return faces

    @staticmethod
    def _pupils(points: Array) -> Array:
        """Level with the eye points, at a distance that turning the head changes little."""
        left, right, _, mouth_left, mouth_right = points
        centre = (left + right) / 2
        across = right - left
        down = (mouth_left + mouth_right) / 2 - centre
        half = (across - 0.9j * down) / 4
        return np.array([centre - half, centre + half])


def _doubt(score: float, sure: float, least: float) -> float:
    return max((sure - score) / (sure - least), 0.0)


def _level(picture: Array) -> float:
    return sum(cv2.mean(picture)) / 3


def _brightened(picture: Array, metered: Array) -> Array:
    """The network has seen few dim pictures."""
    gain = min(_USUAL_LEVEL / max(_level(metered), 1), 8)
    return cv2.convertScaleAbs(picture, alpha=gain) if gain > 1.3 else picture


@lru_cache(maxsize=16)
def _cells(height: int, width: int) -> tuple[Array, Array]:
    """The corner and the stride of each of YuNet's cells, in the order of its rows."""
    grids = [(np.arange(0, width, s) + 1j * np.arange(0, height, s)[:, None]).ravel() for s in (8, 16, 32)]
    return np.concatenate(grids), np.repeat([8, 16, 32], [len(grid) for grid in grids])
