"""Composites of real photos: a visitor in another room, a queue behind them, and a film on a hand-held screen."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.random import Generator

from edge.arrays import Array
from edge.vision.geometry import Placement

_ROUND = np.linspace(0, 2 * np.pi, 40)
# In eye distances from between the eyes.
_HEAD = 0.1j + 1.3 * np.cos(_ROUND) + 1.95j * np.sin(_ROUND)
_BODY = np.array([-0.8 + 1.5j, 0.8 + 1.5j, 3 + 3j, 3.4 + 30j, -3.4 + 30j, -3 + 3j])
_BEZEL = 0.03  # of the screen's height


def standing_in(room: Array, place: Array, photo: Array, pupils: Array) -> Array:
    """The person of the photo, cut out roughly, with their pupils at that place of the room."""
    height, width = room.shape[:2]
    person, matte = Placement.fitting(place, pupils).cut(photo, width, height), np.zeros((height, width), np.float32)
    for outline in (_HEAD, _BODY):
        points = place.mean() + outline * (place[1] - place[0])
        cv2.fillConvexPoly(matte, np.column_stack([points.real, points.imag]).astype(np.int32), 1)
    soft = cv2.blur(matte, (7, 7))
    return np.asarray(cv2.blendLinear(person, room, soft, 1 - soft))


def with_a_queue(frame: Array, pupils: Array, others: Sequence[tuple[Array, Array]], rng: Generator) -> Array:
    """The others, each a photo and its pupils, stand on both sides behind the frame's visitor, at half their size."""
    queue, across = frame, pupils[1] - pupils[0]
    for index, (photo, their_pupils) in enumerate(others):
        middle = pupils.mean() + across * complex((-1) ** index * rng.uniform(1.6, 2.6), rng.uniform(-0.6, 0.3))
        queue = standing_in(queue, middle + across * np.array([-0.25, 0.25]), photo, their_pupils)
    return standing_in(queue, pupils, frame, pupils)


def on_a_screen(room: Array, picture: Array, share: float, degrees: float = 0.0) -> Array:
    """In a dark bezel, in the middle of the room. The screen has that `share` of the frame's height."""
    height, width = room.shape[:2]
    rim = round(_BEZEL * len(picture))
    device = cv2.copyMakeBorder(picture, rim, rim, rim, rim, cv2.BORDER_CONSTANT, value=(18, 18, 18))
    middle = np.array(device.shape[1::-1]) / 2
    matrix = cv2.getRotationMatrix2D(tuple(middle), degrees, share * height / len(device))
    matrix[:, 2] += np.array([width, height]) / 2 - middle
    return cv2.warpAffine(device, matrix, (width, height), room.copy(), borderMode=cv2.BORDER_TRANSPARENT)


def knocked(frame: Array, shift: complex, degrees: float) -> Array:
    height, width = frame.shape[:2]
    matrix: Array = cv2.getRotationMatrix2D((width / 2, height / 2), degrees, 1)
    matrix[:, 2] += np.array([shift.real, shift.imag])
    return cv2.warpAffine(frame, matrix, (width, height), borderMode=cv2.BORDER_REFLECT)


def relit(frame: Array, gain: float, gamma: float = 1.0, slope: float = 0.0) -> Array:
    """At another exposure, and with `slope` under a lamp to one side."""
    across = np.exp(slope * np.linspace(-1, 1, frame.shape[1], dtype=np.float32))[:, None]
    return np.asarray(np.clip(255 * gain * across * (frame / np.float32(255)) ** gamma, 0, 255).astype(np.uint8))
