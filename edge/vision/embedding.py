"""Runs any ONNX face embedding that a card describes."""

import cv2
import numpy as np

from edge.arrays import Array
from edge.bundle.graph import Graph
from edge.bundle.manifest import EmbeddingCard
from edge.vision.face import Face
from edge.vision.geometry import Placement
from edge.vision.landmarks import NAMED

_USUAL_LEVEL = 110
_FOLDING = 1.2  # pixels of the picture to one of the chip


def network_input(card: EmbeddingCard, chip: Array) -> Array:
    """Makes the input from (height, width, 3) BGR bytes."""
    planes = chip.transpose(2, 0, 1)[None, :: -1 if card.channels == "RGB" else 1].astype(np.float32, order="C")
    planes -= np.array(card.mean, np.float32)[:, None, None]
    planes /= card.scale
    return planes if card.layout == "NCHW" else planes.transpose(0, 2, 3, 1)


def _lifted(chip: Array) -> Array:
    """Embeddings learn from well-lit photos: a dark chip is brightened, and the noise that this shows is smoothed."""
    height, width = chip.shape[:2]
    gain = _USUAL_LEVEL / (sum(cv2.mean(chip[height // 4 : -height // 5, width // 4 : -width // 4])) / 3 + 1)
    if gain > 1.5:
        chip = cv2.GaussianBlur(chip, (0, 0), min(0.5 * gain, 2.2) * width / 150)
    return cv2.convertScaleAbs(chip, alpha=gain) if gain > 1 else chip


def face_chip(card: EmbeddingCard, face: Face, *, smoothed: bool = True) -> Array:
    """Smoothing keeps the noise of a larger face from folding into the chip."""
    targets = np.array([complex(*point) for point in card.alignment.values()])
    points = face.points[[NAMED[name] for name in card.alignment]]
    pixels = face.region.pixels
    placement = Placement.fitting(targets, points)
    if smoothed and abs(placement.scale) > _FOLDING:
        pixels = cv2.GaussianBlur(pixels, (0, 0), (abs(placement.scale) ** 2 - 1) ** 0.5 / 2)
    return _lifted(placement.cut(pixels, *card.size))


class Embedder:
    def __init__(self, card: EmbeddingCard, graph: Graph) -> None:
        self._card = card
        self._graph = graph

    def output(self, face: Face, *, smoothed: bool = True) -> Array:
        """Gives an array (1, dimensions)."""
        return self._graph(network_input(self._card, face_chip(self._card, face, smoothed=smoothed))).reshape(1, -1)

    def direction(self, face: Face) -> Array:
        vector = self.output(face, smoothed=False)
        return vector / float(np.linalg.norm(vector) + 1e-12)
