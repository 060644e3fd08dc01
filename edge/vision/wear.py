"""What a face wears, or a camera lays over it: things that make strangers look alike."""

from enum import StrEnum

import cv2
import numpy as np

from edge.arrays import Array, Pack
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


def wear_features(face: Face) -> Array:
    """Gradient histograms and levels on a grid over the upright face. It reads no colour and no absolute level."""
    chip = halve(cut_chip(face.grey, face.upright))
    levels = np.log1p(cv2.resize(chip, (16, 16), interpolation=cv2.INTER_AREA).astype(np.float32) / 20)
    return np.concatenate([np.ravel(_HISTOGRAMS.compute(chip, (_PATCH, _PATCH))), levels.ravel() / 2])


class WearModel:
    """A network of one hidden layer."""

    def __init__(self, pack: Pack) -> None:
        self._hidden, self._output = pack["hidden"].astype(np.float32), pack["output"]
        self._hidden_bias, self._output_bias = pack["hidden_bias"], pack["output_bias"]

    def __call__(self, face: Face) -> Array:
        """The probability of each Accessory, in their order."""
        hidden = np.maximum(wear_features(face) @ self._hidden + self._hidden_bias, 0)
        return np.asarray(0.5 + 0.5 * np.tanh((hidden @ self._output + self._output_bias) / 2), np.float32)
