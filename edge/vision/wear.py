"""What a face wears, or a camera lays over it: things that make strangers look alike."""

from enum import IntEnum, StrEnum
from typing import NamedTuple

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from edge.arrays import Array, Pack
from edge.errors import BundleError
from edge.vision.face import Face
from edge.vision.geometry import halve
from edge.vision.landmarks import cut_chip, gradient_histograms

_PATCH = 16
_HISTOGRAMS = gradient_histograms(_PATCH)


class Accessory(StrEnum):
    GLASSES = "glasses"
    SUNGLASSES = "sunglasses"
    CAP = "cap"
    MASK = "mask"
    BANDS = "bands"


MASK_COLUMN = list(Accessory).index(Accessory.MASK)


class WearKind(IntEnum):
    """What a pack holds. One that names no kind is of the first."""

    DENSE = 1
    DENSE_AND_CONVOLUTIONAL = 2


class Layer(NamedTuple):
    side: int  # the side of a filter
    stride: int
    filters: int


LAYERS = (Layer(4, 2, 16), Layer(3, 2, 32), Layer(3, 2, 48), Layer(3, 1, 64))
MAP_SIDE = 48
VIEW_SIDE = 44  # the convolutions view the middle of the maps, and in training any part of them


def wear_chip(face: Face) -> Array:
    """The upright face, 64x64. It has no colour and no absolute level."""
    return halve(cut_chip(face.grey, face.upright))


def wear_features(chip: Array) -> Array:
    """Gradient histograms and levels on a grid."""
    levels = np.log1p(cv2.resize(chip, (16, 16), interpolation=cv2.INTER_AREA).astype(np.float32) / 20)
    return np.concatenate([np.ravel(_HISTOGRAMS.compute(chip, (_PATCH, _PATCH))), levels.ravel() / 2])


def wear_maps(chip: Array) -> Array:
    """(MAP_SIDE, MAP_SIDE, 2): the local contrast, which is as strong on dark skin as on pale, and the log level."""
    small = cv2.resize(chip, (MAP_SIDE, MAP_SIDE), interpolation=cv2.INTER_AREA)
    log_levels = np.log((small.astype(np.float32) + 10) / 100)
    detail = log_levels - cv2.blur(log_levels, (9, 9))
    return np.dstack([detail / np.sqrt(cv2.blur(detail * detail, (15, 15)) + 0.003), log_levels])


def convolve(maps: Array, layer: Layer, weights: Array, bias: Array) -> tuple[Array, Array]:
    """The rectified answers to (faces, rows, columns, channels) maps, and the patches that gave them, one in a row."""
    windows = sliding_window_view(maps, (layer.side, layer.side), (1, 2))[:, :: layer.stride, :: layer.stride]
    patches = windows.transpose(0, 1, 2, 4, 5, 3).reshape(-1, len(weights))
    answers = patches @ weights
    answers += bias
    return np.maximum(answers, 0, out=answers).reshape(*windows.shape[:3], layer.filters), patches


def sigmoid(log_odds: Array) -> Array:
    return np.asarray(0.5 + 0.5 * np.tanh(log_odds / 2), np.float32)


class DenseNetwork:
    """It has one hidden layer."""

    def __init__(self, pack: Pack) -> None:
        self._hidden = pack["hidden"].astype(np.float32)
        self._output = pack["output"]
        self._hidden_bias = pack["hidden_bias"]
        self._output_bias = pack["output_bias"]

    def __call__(self, features: Array) -> Array:
        """The log odds of each Accessory."""
        hidden = np.maximum(features @ self._hidden + self._hidden_bias, 0)
        return np.asarray(hidden @ self._output + self._output_bias)


class _MaskNetwork:
    """Landmarks slip on a real mask. Convolutions see the mask wherever it lands, which a fixed grid does not."""

    def __init__(self, pack: Pack) -> None:
        self._filters = [(pack[f"filters{i}"], pack[f"filters{i}_bias"]) for i in range(len(LAYERS))]
        self._output = pack["mask_output"]
        self._output_bias = pack["mask_output_bias"]
        self._dense_share = pack["mask_dense_share"]

    def __call__(self, chip: Array, dense_log_odds: float) -> float:
        """The log odds of a mask, by both networks."""
        margin = (MAP_SIDE - VIEW_SIDE) // 2
        maps = wear_maps(chip)[None, margin:-margin, margin:-margin]
        for layer, (weights, bias) in zip(LAYERS, self._filters, strict=True):
            maps, _ = convolve(maps, layer, weights, bias)
        log_odds = maps.mean(axis=(0, 1, 2)) @ self._output + self._output_bias
        return float(self._dense_share * dense_log_odds + (1 - self._dense_share) * log_odds)


class WearModel:
    """A dense network and, where the pack has one, a convolutional one that looks for a mask."""

    def __init__(self, pack: Pack) -> None:
        kind = int(pack.get("kind", WearKind.DENSE))
        if kind not in list(WearKind):
            raise BundleError(f"the bundle has a wear model of kind {kind}, new to this release: upgrade facelatch")
        self._dense = DenseNetwork(pack)
        self._mask = _MaskNetwork(pack) if kind == WearKind.DENSE_AND_CONVOLUTIONAL else None

    def __call__(self, face: Face) -> Array:
        """The probability of each Accessory, in their order."""
        chip = wear_chip(face)
        log_odds = self._dense(wear_features(chip))
        if self._mask:
            log_odds[MASK_COLUMN] = self._mask(chip, log_odds[MASK_COLUMN])
        return sigmoid(log_odds)
