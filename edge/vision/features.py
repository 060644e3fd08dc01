"""What experts read of a face, by name. Each feature is (observations, dimensions) in single precision.

blocks              the DCT of the equalised crop's overlapping blocks
pixels/SPACE        the equalised crop itself, in `gray` or a colour space
face/SPACE          the DCT of the reduced inner face
PART/SPACE/PIXELS   the DCT of the shifted windows on a part, with the eyes that far apart
gradients           gradient histograms at the landmarks
patches/SCALE       the DCT of shifted windows at 31 landmarks, `fine` or `coarse`, with the light evened out
placed-blocks       blocks with the light evened out, and their places
network             the output of the bundle's outside network
second-network      that of its second one
embedding           the first's output at unit length, of a chip that is not smoothed
"""

from collections.abc import Iterable, Sequence

import cv2
import numpy as np

from edge.arrays import Array
from edge.bundle.reader import Bundle
from edge.errors import BundleError
from edge.vision.colour import SPACES, convert
from edge.vision.dct import block_dct
from edge.vision.embedding import Embedder
from edge.vision.face import Face
from edge.vision.landmarks import PARTS
from edge.vision.textures import gradients, patches, placed_blocks
from edge.vision.windows import inner_face, part_windows

_LEVELS = np.float32(1 / 64)  # brings coefficients near 1, where single precision has room for their squares


class Extractor:
    def __init__(self, bundle: Bundle, threads: int = 1) -> None:
        card = bundle.manifest.embedding
        self._embed = Embedder(card, bundle.graph("network", threads)) if card else None
        second = bundle.manifest.second_embedding
        self._second = Embedder(second, bundle.graph("second-network", threads)) if second else None

    def __call__(self, face: Face, names: Sequence[str]) -> Array:
        """The named features, side by side."""
        if self._embed and list(names) == ["network"]:
            return self._embed.output(face)
        if self._second and list(names) == ["second-network"]:
            return face.once(self._second_output, None)
        if self._embed and list(names) == ["embedding"]:
            return self._embed.direction(face)
        return np.concatenate([face.once(_compute, name) for name in names], axis=1)

    def _second_output(self, face: Face, _: None) -> Array:
        assert self._second
        return self._second.output(face)


def reads_colour(names: Iterable[str]) -> bool:
    return any(word in SPACES for name in names for word in name.split("/"))


def reads_network(names: Iterable[str]) -> bool:
    return not {"network", "embedding"}.isdisjoint(names)


def _compute(face: Face, name: str) -> Array:
    match name.split("/"):
        case ["gradients"]:
            return gradients(face)
        case ["patches", "fine" | "coarse" as scale]:
            return patches(face, coarse=scale == "coarse")
        case ["placed-blocks"]:
            return placed_blocks(face)
    return np.asarray(_papers_feature(face, name) * _LEVELS)


def _papers_feature(face: Face, name: str) -> Array:
    match name.split("/"):
        case ["blocks"]:
            return block_dct(face.equalised, side=12, step=4, count=45)[:, 1:]
        case ["pixels", "gray"]:
            return face.equalised.reshape(1, -1)
        case ["pixels", space] if space in SPACES:
            planes = cv2.split(convert(face.colour_crop, space))
            return np.reshape([cv2.equalizeHist(plane) for plane in planes], (1, -1))
        case ["face", space] if space in SPACES:
            return inner_face(face, space)
        case [part, space, pixels] if part in PARTS and space in ("gray", *SPACES) and pixels.isdecimal():
            return np.asarray(face.once(part_windows, (space, int(pixels)))[list(PARTS).index(part)])
    raise BundleError(f"the bundle asks for an unknown feature, {name!r}")
