"""Face detectors. Each turns its own kind of box into a rough guess of the two pupils."""

from abc import ABC, abstractmethod
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np

from edge.arrays import Array
from edge.graph import Graph
from edge.vision.geometry import shrink

BYSTANDER_SIZE = 0.5
"""A face smaller than this share of the largest is somebody in the background, and is ignored."""

_LONGEST_LOOK = 1280  # bounds the work on a frame that is a thin strip


class Detector(ABC):
    _LOOKS: tuple[tuple[int, float], ...]
    """(Pixels along the side of a square of the frame's area, border as a share of that side.) A face at
    the door is found in the first look; the second finds one that fills the frame, the third a distant one.
    """

    def find(self, frame: Array) -> list[Array]:
        """The pupils (left then right in the picture) of each face at the door, largest face first."""
        height, width = frame.shape[:2]
        for side, border in self._LOOKS:
            small = shrink(frame, min(side / (height * width) ** 0.5, _LONGEST_LOOK / max(height, width)))
            scale = small.shape[1] / width, small.shape[0] / height
            pad = round(side * border)
            if pad:
                small = cv2.copyMakeBorder(small, pad, pad, pad, pad, cv2.BORDER_REPLICATE)
            if faces := [eyes - pad * (1 + 1j) for eyes in self._look(small)]:
                faces = [eyes.real / scale[0] + 1j * eyes.imag / scale[1] for eyes in faces]
                return _at_the_door(faces)
        return []

    @abstractmethod
    def _look(self, small: Array) -> list[Array]:
        """The pupils of each face in a small BGR picture."""


def eye_distance(eyes: Array) -> float:
    return float(abs(eyes[1] - eyes[0]))


def _at_the_door(faces: list[Array]) -> list[Array]:
    """Drops bystanders, and boxes that lie on a larger face."""
    main, *others = sorted(faces, key=eye_distance, reverse=True)
    size = eye_distance(main)
    apart = [eyes for eyes in others if abs(eyes.mean() - main.mean()) > 1.3 * size]
    return [main, *(eyes for eyes in apart if eye_distance(eyes) >= BYSTANDER_SIZE * size)]


class Cascade(Detector):
    """Viola and Jones's detector, with the cascade in OpenCV's own wheel."""

    _LOOKS = ((104, 0.0), (60, 0.3), (240, 0.0))
    _PUPILS_IN_BOX = np.array([0.327 + 0.402j, 0.673 + 0.402j])  # mean over the door set's world group
    _SURE_VOTES = 4

    def __init__(self) -> None:
        path = Path(cv2.__file__).parent / "data" / "haarcascade_frontalface_alt2.xml"
        self._cascade = cv2.CascadeClassifier(str(path))

    def _look(self, small: Array) -> list[Array]:
        grey = cv2.equalizeHist(cv2.cvtColor(small, cv2.COLOR_BGR2GRAY))
        boxes, votes = self._cascade.detectMultiScale2(grey, scaleFactor=1.12, minNeighbors=2)
        # A box with few votes is often a collar or a shadow: it counts only when there is no better one.
        needed = min(self._SURE_VOTES, max(votes, default=0))
        kept = (box for box, count in zip(boxes, votes, strict=True) if count >= needed)
        return [complex(x, y) + side * self._PUPILS_IN_BOX for x, y, side, _ in kept]


class YuNet(Detector):
    """Wu, Peng and Yu's detector, as `export.yunet` rewrites it: one row for each cell of three grids."""

    _LOOKS = ((110, 0.0), (72, 0.3), (300, 0.0))
    _MIN_SCORE = 0.6
    _SURE_SCORE = 0.75

    def __init__(self, graph: Graph) -> None:
        self._graph = graph

    def _look(self, small: Array) -> list[Array]:
        # Dim frames are brightened, since the network has seen few of them.
        gain = min(110 / max(sum(cv2.mean(small)) / 3, 1), 8)
        if gain > 1.3:
            small = cv2.convertScaleAbs(small, alpha=gain)
        height, width = small.shape[:2]
        padded = cv2.copyMakeBorder(small, 0, -height % 32, 0, -width % 32, cv2.BORDER_CONSTANT)
        rows = self._graph(padded[None])  # (cells, 15): score, box, five points
        found = np.flatnonzero(rows[:, 0] >= self._MIN_SCORE)
        if not len(found):
            return []
        corners, strides = _cells(*padded.shape[:2])
        rows, corners, strides = rows[found], corners[found], strides[found, None]
        points = corners[:, None] + strides * (rows[:, 5::2] + 1j * rows[:, 6::2])
        scores = rows[:, 0]
        needed = min(self._SURE_SCORE, scores.max())
        faces = []
        while scores.max() >= needed:
            best = points[scores.argmax()]
            same = abs(points[:, 2] - best[2]) <= abs(best[3] - best[0])
            faces.append(self._pupils(points[same].mean(axis=0)))
            scores = np.where(same, 0, scores)
        return faces

    @staticmethod
    def _pupils(points: Array) -> Array:
        """Level with the eye points, at a distance that turning the head changes little."""
        left, right, _, mouth_left, mouth_right = points
        centre, across = (left + right) / 2, right - left
        down = (mouth_left + mouth_right) / 2 - centre
        half = (across - 0.9j * down) / 4
        return np.array([centre - half, centre + half])


@lru_cache(maxsize=8)
def _cells(height: int, width: int) -> tuple[Array, Array]:
    """The corner and the stride of each of YuNet's cells, in the order of its rows."""
    grids = [(np.arange(0, width, s) + 1j * np.arange(0, height, s)[:, None]).ravel() for s in (8, 16, 32)]
    return np.concatenate(grids), np.repeat([8, 16, 32], [len(grid) for grid in grids])
