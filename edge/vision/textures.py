"""Features that light changes little, for the experts that go past the papers."""

import cv2
import numpy as np

from edge.arrays import Array
from edge.vision.dct import block_dct
from edge.vision.face import Face
from edge.vision.geometry import halve
from edge.vision.landmarks import PATCH_DIMENSIONS, cut_chip, gradient_histograms, histograms_at

_INNER = [15, 16, 18, 21, 22, 24, 27, 29, 31, 32, 34, 36, 37, 38, 39, 41, 43, 44, 45, 48, 51, 54, 57, 67]
_JAW, _NOSE_BASE = [1, 3, 5, 7, 9, 11, 13], 41
_INWARD = 0.2  # the jaw's patches move toward the nose: hair, collar and wall change from day to day
_HISTOGRAMS = gradient_histograms(16)

_BLOCK, _STEP = 16, 4
_PLACES = np.indices((17, 13), np.float32).reshape(2, -1).T / 4


def gradients(face: Face) -> Array:
    """(patches, 128): roots of gradient histograms at the landmarks, with the eyes 21 and 42 pixels apart."""
    shape, chip = face.upright.to_crop(face.points), cut_chip(face.grey, face.upright)
    inner, jaw = shape[_INNER], shape[_JAW] + _INWARD * (shape[_NOSE_BASE] - shape[_JAW])
    scales = (halve(chip), np.concatenate([inner, jaw]) / 2), (chip, inner)
    histograms = np.concatenate([histograms_at(_HISTOGRAMS, *each)[0] for each in scales])
    return np.asarray(np.sqrt(histograms).reshape(-1, PATCH_DIMENSIONS))


def placed_blocks(face: Face) -> Array:
    """(blocks, 29): each block's DCT at unit length, after Tan and Triggs's normalisation, and its place."""
    blocks = block_dct(tan_triggs(face.crop), _BLOCK, _STEP, count=28)[:, 1:]
    return np.hstack([5 * blocks / (np.linalg.norm(blocks, axis=1, keepdims=True) + 1e-3), _PLACES])


def tan_triggs(grey: Array) -> Array:
    """Gamma, a difference of Gaussians, and contrast equalisation that ignores extreme values."""
    levels = cv2.pow(grey.astype(np.float32) + 1, 0.2)
    band: Array = cv2.GaussianBlur(levels, (0, 0), 1) - cv2.GaussianBlur(levels, (0, 0), 3)
    for cap in (np.inf, 10):
        band /= (np.minimum(abs(band), cap) ** 0.1).mean() ** 10 + 1e-6
    return np.asarray(10 * np.tanh(band / 10))
