"""Landmarks for photos that have none: a drawn head, posed to fit YuNet's five points. The labels are a model's."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from edge.arrays import Array
from edge.bundle.graph import Graph
from edge.errors import PhotoError
from edge.vision.detectors import YuNet
from edge.vision.geometry import Placement, eye_distance
from edge.vision.landmarks import NOSE_TIP, POINTS, PUPILS
from edge.vision.photos import load_reduced
from export.graphs.yunet import yunet_graph
from trainer.models.landmark_training import MIRROR
from trainer.progress import progress

# The picture's left half and the middle line: right, down and forward from between the pupils, in eye distances.
_HALF = {
    0: (-1.08, 0.05, -0.9), 1: (-1.06, 0.38, -0.9), 2: (-1.02, 0.7, -0.85), 3: (-0.94, 1.02, -0.75),
    4: (-0.8, 1.32, -0.55), 5: (-0.58, 1.6, -0.3), 6: (-0.3, 1.8, -0.05), 7: (0, 1.87, 0.05),
    21: (-0.85, -0.2, -0.15), 22: (-0.68, -0.36, 0), 23: (-0.42, -0.38, 0.1), 24: (-0.18, -0.28, 0.15),
    25: (-0.42, -0.27, 0.1), 26: (-0.66, -0.26, 0),
    27: (-0.72, 0.02, -0.08), 28: (-0.5, -0.07, 0.02), 29: (-0.28, 0.03, 0), 30: (-0.5, 0.08, 0.02), 31: (-0.5, 0, 0),
    37: (-0.14, 0.03, 0.1), 38: (-0.19, 0.38, 0.18), 39: (-0.31, 0.62, 0.15), 40: (-0.27, 0.76, 0.18),
    41: (0, 0.8, 0.3), 46: (-0.15, 0.72, 0.28), 67: (0, 0.62, 0.52),
    48: (-0.41, 1.14, 0.08), 49: (-0.25, 1.05, 0.2), 50: (-0.1, 1.0, 0.27), 51: (0, 1.03, 0.28),
    57: (0, 1.34, 0.24), 58: (-0.15, 1.32, 0.22), 59: (-0.3, 1.25, 0.17),
    60: (-0.18, 1.16, 0.2), 61: (0, 1.18, 0.24), 64: (0, 1.13, 0.25), 65: (-0.18, 1.12, 0.2), 66: (0, 1.15, 0.24),
}  # fmt: skip
_HEAD = np.array([_HALF[i] if i in _HALF else np.multiply(_HALF[MIRROR[i]], (-1, 1, 1)) for i in range(POINTS)])
_ANGLES = [(yaw, pitch) for yaw in range(-60, 61, 4) for pitch in range(-24, 25, 6)]
_POSES = np.array([Rotation.from_euler("yx", each, degrees=True).apply(_HEAD) @ [1, 1j, 0] for each in _ANGLES])
_FIVE = [*PUPILS, NOSE_TIP, 48, 54]  # in YuNet's order
_MOST_DOUBT = 0.5


class _PointFinder(YuNet):
    @staticmethod
    def _pupils(points: Array) -> Array:
        """The five points follow the pupils, and so are taken back into the frame with them."""
        return np.concatenate([YuNet._pupils(points), points])


def posed_shapes(paths: Sequence[Path], yunet: bytes) -> dict[Path, Array]:
    """In the pixels of `load_reduced`, of those photos in which YuNet is sure of a face."""
    finder, shapes = _PointFinder(Graph(yunet_graph(yunet))), {}
    for path in progress(paths, "placing landmarks", len(paths)):
        try:
            frame = load_reduced(path)[0]
        except PhotoError:
            continue  # listed among the skipped when its features are gathered
        if faces := next(finder.search(frame), None):
            largest = max(faces, key=lambda each: eye_distance(each.eyes[:2]))
            face = finder.confirm(frame, largest._replace(eyes=largest.eyes[:2]))
            if face.doubt <= _MOST_DOUBT:
                shapes[path] = shape_through(face.eyes[2:])
    return shapes


def shape_through(five: Array) -> Array:
    """The pose that fits those points best, bent so that it passes through them."""
    placed = (Placement.fitting(pose[_FIVE], five).to_picture(pose) for pose in _POSES)
    shape = min(placed, key=lambda each: float(np.linalg.norm(each[_FIVE] - five)))
    nearness = 1 / (abs(shape[:, None] - shape[_FIVE]) ** 2 + 1e-9)
    return np.asarray(shape + nearness @ (five - shape[_FIVE]) / nearness.sum(axis=1))
