"""A PCA shape model, fitted by a cascade of linear regressors on gradient histograms.

The points are the first 68 of MUCT's markup. Left and right are the picture's, not the person's.
"""

import cv2
import numpy as np
from msgspec import Struct

from edge.arrays import Array, Pack
from edge.vision.geometry import Placement, halve

POINTS = 68
PUPILS = [31, 36]
NOSE_TIP = 67
PARTS = {
    "left-brow": [21, 22, 23, 24, 25, 26],
    "right-brow": [15, 16, 17, 18, 19, 20],
    "left-eye": [27, 28, 29, 30, 31],
    "right-eye": [32, 33, 34, 35, 36],
    "nose": [39, 41, 43, 67],
    "mouth": [48, 51, 54, 57],
}
NAMED = {
    "left_pupil": 31,
    "right_pupil": 36,
    "left_eye_outer": 27,
    "left_eye_inner": 29,
    "right_eye_inner": 34,
    "right_eye_outer": 32,
    "nose_tip": 67,
    "nose_base": 41,
    "left_mouth_corner": 48,
    "right_mouth_corner": 54,
}
INNER = np.arange(15, POINTS)  # all but the jaw line

CHIP = 128
"""The regressors see the face upright in a square of this side, with the pupils near `CHIP_PUPILS`."""
CHIP_PUPILS = np.array([43 + 46j, 85 + 46j])

_ANCHORS = np.array([1, 3, 5, 7, 9, 11, 13, 16, 18, 22, 24, 27, 29, 31, 32, 34, 36, 39, 43, 67, 48, 51, 54, 57])


class Stage(Struct, frozen=True):
    """What one regressor sees: a histogram of 4x4 cells around each anchor point."""

    recut: bool  # cut the chip again, upright by the shape so far
    coarse: bool  # look at half resolution
    patch: int


STAGES = (Stage(True, True, 20), Stage(True, True, 12), Stage(False, False, 16))


_CELLS = 4
_BINS = 8
PATCH_DIMENSIONS = _CELLS * _CELLS * _BINS
HISTOGRAM_INPUTS = len(_ANCHORS) * PATCH_DIMENSIONS  # the first so many of a stage's


def gradient_histograms(patch: int) -> cv2.HOGDescriptor:
    """Describes a patch by one block of signed gradient histograms, of the square root of the pixels."""
    size = (patch, patch)
    cell = (patch // _CELLS, patch // _CELLS)
    return cv2.HOGDescriptor(size, size, size, cell, _BINS, 1, patch, cv2.HOGDESCRIPTOR_L2HYS, 0.2, True, 1, True)


def histograms_at(hog: cv2.HOGDescriptor, picture: Array, points: Array) -> tuple[Array, Array]:
    """The histograms around the points, and the whole-pixel centres (x, y) at which they were taken."""
    patch = hog.winSize[0]
    centres = points.view(np.float64).reshape(-1, 2)
    highest = np.subtract(picture.shape[::-1], patch)
    corners = np.minimum(np.maximum(centres - patch / 2 + 1, 0), highest).astype(np.int32)
    return np.asarray(hog.compute(picture, locations=corners.tolist())), corners + (patch - 1) / 2


def cut_chip(grey: Array, placement: Placement) -> Array:
    """The chip, with its exposure evened out so that a dim face has gradients of the usual size."""
    chip = placement.cut(grey, CHIP, CHIP)
    return cv2.convertScaleAbs(chip, alpha=100 / max(cv2.mean(chip[36:100, 36:92])[0], 2))


class Observer:
    """Turns a chip and a shape in it into a stage's inputs. Training and fitting share it."""

    def __init__(self, stage: Stage) -> None:
        self._coarse = stage.coarse
        self._hog = gradient_histograms(stage.patch)

    def __call__(self, chip: Array, shape: Array) -> Array:
        anchors = shape[_ANCHORS]
        if self._coarse:
            chip = halve(chip)
            anchors = anchors / 2
        histograms, centres = histograms_at(self._hog, chip, anchors)
        return np.concatenate([histograms, centres.ravel() - len(chip) / 2, [1]], dtype=np.float32)


class LandmarkModel:
    def __init__(self, pack: Pack) -> None:
        self.mean: Array = pack["mean"]  # (POINTS,) in the chip
        self._modes = pack["modes"]  # (modes, POINTS)
        self._observers = [Observer(stage) for stage in STAGES]
        self._regressors = [pack[f"stage{i}"].astype(np.float32) for i in range(len(STAGES))]
        self._misfit = pack["misfit"].astype(np.float32)

    def fit(self, grey: Array, eyes: Array) -> tuple[Array, float]:
        """The landmarks, and their expected error in eye distances."""
        placement = Placement.fitting(CHIP_PUPILS, eyes)
        shape = self.mean
        for stage, observe, regressor in zip(STAGES, self._observers, self._regressors, strict=True):
            if stage.recut:
                placement, shape = upright(self.mean, placement.to_picture(shape))
                chip = cut_chip(grey, placement)
            seen = observe(chip, shape)
            shape = self.mean + (regressor @ seen) @ self._modes
        return placement.to_picture(shape), float(np.exp(self._misfit @ seen))


def upright(mean: Array, points: Array) -> tuple[Placement, Array]:
    """The chip in which the points lie closest to the mean shape, and the points in it."""
    placement = Placement.fitting(mean, points)
    return placement, placement.to_crop(points)
