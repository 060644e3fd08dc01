"""How far a head is turned in depth, read so that tilting or bending a flat picture does not change it."""

import numpy as np

from edge.arrays import Array, Pack
from edge.vision.face import Face
from edge.vision.landmarks import STAGES, Observer, cut_chip
from edge.vision.quality import nose_offset


class TurnFeatures:
    """The whole shape, and the gradients around it at two scales."""

    def __init__(self) -> None:
        self._observers = [Observer(stage) for stage in STAGES[-2:]]

    def __call__(self, face: Face) -> Array:
        chip, shape = cut_chip(face.grey, face.upright), face.upright.to_crop(face.points)
        coarse, fine = (observe(chip, shape) for observe in self._observers)
        return np.concatenate([[10 * nose_offset(face.points)], coarse[:-1], fine], dtype=np.float32)


class TurnModel:
    def __init__(self, pack: Pack) -> None:
        self._features, self._weights = TurnFeatures(), pack["weights"].astype(np.float32)

    def __call__(self, face: Face) -> float:
        """The `nose_offset` that the head itself had: positive toward the person's left."""
        return float(self._weights @ self._features(face))


def width_to_height(points: Array) -> float:
    """Across the eyes' outer corners, over the way from the brows to the base of the nose and the upper lip."""
    return float(abs(points[32] - points[27]) / abs((points[41] + points[51] - points[17] - points[23]) / 2))
