"""How far a head is turned in depth, read so that tilting or bending a flat picture does not change it."""

from typing import NamedTuple

import cv2
import numpy as np

from edge.arrays import Array, Pack
from edge.vision.face import Face
from edge.vision.geometry import Placement, halve
from edge.vision.landmarks import HISTOGRAM_INPUTS, STAGES, Observer, cut_chip
from edge.vision.quality import nose_offset

MOST_CHANGE = 0.3  # past this the frames cannot be laid over each other, and the figure says no more
_PATCH = 32
_MARGIN = 8
_PATCH_PUPILS = np.array([8 + 8j, 23 + 8j])
_EFFORT = cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 6, 1e-3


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
        chip = cut_chip(face.grey, face.upright)
        shape = face.upright.to_crop(face.points)
        coarse, fine = (observe(chip, shape) for observe in self._observers)
        features = np.concatenate([[10 * nose_offset(face.points)], coarse[:-1], fine], dtype=np.float32)
        return features, np.concatenate([coarse[:HISTOGRAM_INPUTS], fine[:HISTOGRAM_INPUTS]])


class TurnModel:
    def __init__(self, pack: Pack) -> None:
        self._features = TurnFeatures()
        self._weights = pack["weights"].astype(np.float32)

    def __call__(self, face: Face) -> Pose:
        features, texture = self._features.with_histograms(face)
        texture -= texture.mean()
        texture /= np.linalg.norm(texture) + 1e-9
        return Pose(float(self._weights @ features), nose_offset(face.points), width_to_height(face.points), texture)


def width_to_height(points: Array) -> float:
    """Across the eyes' outer corners, over the way from the brows to the base of the nose and the upper lip."""
    return float(abs(points[32] - points[27]) / abs((points[41] + points[51] - points[17] - points[23]) / 2))


def change_of_shape(before: Face, after: Face) -> float:
    """The change runs from 0, if the second frame shows the first as a flat picture that has moved, to MOST_CHANGE.

    It is read from the pixels, because the landmarks of a far-turned face wander even on a still.
    """
    eyes = before.frontal_pupils
    first = _patch(before, eyes)[_MARGIN:-_MARGIN, _MARGIN:-_MARGIN]
    second = _patch(after, eyes)
    x, y = cv2.minMaxLoc(cv2.matchTemplate(second, first, cv2.TM_CCOEFF_NORMED))[3]
    start = np.array([[1, 0, x], [0, 1, y], [0, 0, 1]], np.float32)
    try:
        correlation, _ = cv2.findTransformECC(first, second, start, cv2.MOTION_HOMOGRAPHY, _EFFORT, np.empty(0), 1)
    except cv2.error:  # this is how OpenCV says that no warp brings them together
        return MOST_CHANGE
    return min(1 - correlation, MOST_CHANGE)


def _patch(face: Face, eyes: Array) -> Array:
    """The fine detail around those pupils of the frame, with a margin."""
    side = _PATCH + 2 * _MARGIN
    pupils = _PATCH_PUPILS + _MARGIN * (1 + 1j)
    cut = Placement.fitting(2 * pupils, face.region.from_frame(eyes)).cut(face.grey, 2 * side, 2 * side)
    small = halve(cut).astype(np.float32)
    return np.asarray(cv2.GaussianBlur(small, (5, 5), 0.8) - cv2.GaussianBlur(small, (0, 0), 3))
