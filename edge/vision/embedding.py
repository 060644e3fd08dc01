"""Runs any ONNX face embedding that a card describes."""

import cv2
import numpy as np

from edge.arrays import Array
from edge.graph import Graph
from edge.manifest import EmbeddingCard
from edge.vision.face import Face
from edge.vision.geometry import Placement
from edge.vision.landmarks import NAMED

_USUAL_LEVEL = 110


def network_input(card: EmbeddingCard, chip: Array) -> Array:
    """From (height, width, 3) BGR bytes."""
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


class Embedder:
    def __init__(self, card: EmbeddingCard, graph: Graph) -> None:
        self._card, self._graph = card, graph
        self._landmarks = [NAMED[name] for name in card.alignment]
        self._targets = np.array([complex(*point) for point in card.alignment.values()])

    def __call__(self, face: Face) -> Array:
        """(1, dimensions), at unit length."""
        chip = Placement.fitting(self._targets, face.points[self._landmarks]).cut(face.region.pixels, *self._card.size)
        vector = self._graph(network_input(self._card, _lifted(chip))).reshape(1, -1)
        return vector / float(np.linalg.norm(vector) + 1e-12)
