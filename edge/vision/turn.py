"""How far a head is turned in depth, read so that tilting or bending a flat picture does not change it."""

from typing import NamedTuple

import numpy as np

from edge.arrays import Array, Pack
from edge.vision.face import Face
from edge.vision.landmarks import HISTOGRAM_INPUTS, STAGES, Observer, cut_chip
from edge.vision.quality import nose_offset


class Pose(NamedTuple):
    turn: float  # the `nose_offset` that the head itself had: positive toward the person's left
    nose: float  # the one that its landmarks have
    width: float
    texture: Array  # the gradients at the landmarks: the product of two faces' is their correlation


class TurnFeatures:
    """The whole shape, and the gradients around it at two scales."""

    def __init__(self) -> None:
        self._observers = [Observer(stage) for stage in STAGES[-2:]]

    def __call__(self, face: Face) -> Array:
        return self.with_histograms(face)[0]

    def with_histograms(self, face: Face) -> tuple[Array, Array]:
        """The features, and those of them that are gradients."""
        chip, shape = cut_chip(face.grey, face.upright), face.upright.to_crop(face.points)
        coarse, fine = (observe(chip, shape) for observe in self._observers)
        features = np.concatenate([[10 * nose_offset(face.points)], coarse[:-1], fine], dtype=np.float32)
        return features, np.concatenate([coarse[:HISTOGRAM_INPUTS], fine[:HISTOGRAM_INPUTS]])


class TurnModel:
    def __init__(self, pack: Pack) -> None:
        self._features, self._weights = TurnFeatures(), pack["weights"].astype(np.float32)

    def __call__(self, face: Face) -> Pose:
        features, texture = self._features.with_histograms(face)
        texture -= texture.mean()
        texture /= np.linalg.norm(texture) + 1e-9
        return Pose(float(self._weights @ features), nose_offset(face.points), width_to_height(face.points), texture)


def width_to_height(points: Array) -> float:
    """Across the eyes' outer corners, over the way from the brows to the base of the nose and the upper lip."""
    return float(abs(points[32] - points[27]) / abs((points[41] + points[51] - points[17] - points[23]) / 2))
