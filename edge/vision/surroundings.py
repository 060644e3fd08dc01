"""The face with what is around it, where a picture's edges, glare and flatness show."""

from collections.abc import Sequence

import cv2
import numpy as np

from edge.arrays import Array
from edge.vision.face import Face

SIDE = 80
# The square with the centre and the area of YuNet's box, in the landmark chip: its mean over the door set's world.
_BOX_CENTRE = np.array(63.5 + 59.5j)
_BOX_SIDE = 108


def surroundings(frame: Array, face: Face, scales: Sequence[float]) -> Array:
    """(scales, SIDE, SIDE, 3): squares of so many times the face's box, shrunk and shifted to stay in the frame."""
    height, width = frame.shape[:2]
    centre = complex(face.region.to_frame(face.upright.to_picture(_BOX_CENTRE)))
    box = _BOX_SIDE * abs(face.upright.scale * face.region.step)
    crops = []
    for scale in scales:
        side = max(min(round(scale * box), height, width), 1)
        left = min(max(round(centre.real - side / 2), 0), width - side)
        top = min(max(round(centre.imag - side / 2), 0), height - side)
        crops.append(cv2.resize(frame[top : top + side, left : left + side], (SIDE, SIDE)))
    return np.ascontiguousarray(np.rot90(crops, round(float(np.angle(face.region.step, deg=True)) / 90), axes=(1, 2)))
