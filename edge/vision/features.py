"""What experts read of a face, by name. Each feature is (observations, dimensions) in single precision."""

from collections.abc import Iterable

import numpy as np

from edge.arrays import Array
from edge.errors import BundleError
from edge.vision.dct import block_dct
from edge.vision.face import Face

_LEVELS = np.float32(1 / 64)  # brings coefficients near 1, where single precision has room for their squares


def extract(face: Face, names: Iterable[str]) -> Array:
    """The named features, side by side."""
    return np.concatenate([face.once(_compute, name) for name in names], axis=1)


def _compute(face: Face, name: str) -> Array:
    if name == "blocks":
        return block_dct(face.equalised, side=12, step=4, count=45)[:, 1:] * _LEVELS
    if name == "pixels":
        return face.equalised.reshape(1, -1) * _LEVELS
    raise BundleError(f"the bundle asks for an unknown feature, {name!r}")
