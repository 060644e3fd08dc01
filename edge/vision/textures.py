"""Features that light changes little, for the experts that go past the papers."""

import cv2
import numpy as np

from edge.arrays import Array
from edge.vision.dct import block_dct, dct
from edge.vision.face import Face
from edge.vision.geometry import halve
from edge.vision.landmarks import CHIP, PATCH_DIMENSIONS, cut_chip, gradient_histograms, histograms_at

_INNER = [15, 16, 18, 21, 22, 24, 27, 29, 31, 32, 34, 36, 37, 38, 39, 41, 43, 44, 45, 48, 51, 54, 57, 67]
_JAW, _NOSE_BASE = [1, 3, 5, 7, 9, 11, 13], 41
_INWARD = 0.2  # the jaw's patches move toward the nose: hair, collar and wall change from day to day
_HISTOGRAMS = gradient_histograms(16)

PATCHES = len(_INNER) + len(_JAW)
_FINE_WINDOWS, _COARSE_WINDOWS = (20, 3, 45), (12, 2, 36)  # the side, the shift and the coefficients
_SHIFTS = np.array([complex(x, y) for y in (-1, 0, 1) for x in (-1, 0, 1)])

_BLOCK, _STEP = 16, 4
_PLACES = np.indices((17, 13), np.float32).reshape(2, -1).T / 4


def gradients(face: Face) -> Array:
    """(patches, 128): roots of gradient histograms at the landmarks, with the eyes 21 and 42 pixels apart."""
    anchors, chip = _anchors(face), cut_chip(face.grey, face.upright)
    scales = (halve(chip), anchors / 2), (chip, anchors[: len(_INNER)])
    histograms = np.concatenate([histograms_at(_HISTOGRAMS, *each)[0] for each in scales])
    return np.asarray(np.sqrt(histograms).reshape(-1, PATCH_DIMENSIONS))


def patches(face: Face, *, coarse: bool) -> Array:
    """(shifts, PATCHES * coefficients): the DCT at one length of a window at each landmark, all shifted together."""
    chip, anchors = face.upright.cut(face.grey, CHIP, CHIP), _anchors(face)
    if coarse:
        chip, anchors = halve(chip), anchors / 2
    side, step, count = _COARSE_WINDOWS if coarse else _FINE_WINDOWS
    corners = (anchors + step * _SHIFTS[:, None]).view(np.float64).reshape(-1, 2) - side / 2
    x, y = np.clip(np.rint(corners).astype(int), 0, len(chip) - side).T
    windows = np.lib.stride_tricks.sliding_window_view(tan_triggs(chip), (side, side))[y, x]
    return _at_one_length(dct(windows, count)[:, 1:]).reshape(len(_SHIFTS), -1)


def _anchors(face: Face) -> Array:
    """In the upright chip: the inner points, and then the jaw's."""
    shape = face.upright.to_crop(face.points)
    return np.concatenate([shape[_INNER], shape[_JAW] + _INWARD * (shape[_NOSE_BASE] - shape[_JAW])])


def _at_one_length(coefficients: Array) -> Array:
    return np.asarray(5 * coefficients / (np.linalg.norm(coefficients, axis=1, keepdims=True) + 1e-3))


def placed_blocks(face: Face) -> Array:
    """(blocks, 29): each block's DCT at unit length, after Tan and Triggs's normalisation, and its place."""
    blocks = block_dct(tan_triggs(face.crop), _BLOCK, _STEP, count=28)[:, 1:]
    return np.hstack([_at_one_length(blocks), _PLACES])


def tan_triggs(grey: Array) -> Array:
    """Gamma, a difference of Gaussians, and contrast equalisation that ignores extreme values."""
    levels = cv2.pow(grey.astype(np.float32) + 1, 0.2)
    band: Array = cv2.GaussianBlur(levels, (0, 0), 1) - cv2.GaussianBlur(levels, (0, 0), 3)
    for cap in (np.inf, 10):
        band /= (np.minimum(abs(band), cap) ** 0.1).mean() ** 10 + 1e-6
    return np.asarray(10 * np.tanh(band / 10))
