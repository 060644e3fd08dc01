"""Draws what strangers may have in common: glasses, sunglasses, a cap, a mask, or one camera's bands.

Shapes are in eye distances from between the pupils, as x + iy. The same seed draws the same item on any face.
"""

from collections.abc import Callable, Sequence

import cv2
import numpy as np
from numpy.random import Generator

from edge.arrays import Array
from edge.vision.face import Face
from edge.vision.geometry import Placement
from edge.vision.landmarks import PUPILS
from edge.vision.wear import Accessory

_SUBPIXELS = 4  # bits
_CIRCLE = np.exp(2j * np.pi * np.arange(40) / 40)


class _Canvas:
    def __init__(self, face: Face, rng: Generator) -> None:
        self.pixels, self.rng = face.region.pixels.astype(np.float32), rng
        self.placement = Placement.fitting(np.array([-0.5 + 0j, 0.5 + 0j]), face.points[PUPILS])
        self.points = self.placement.to_crop(face.points)

    def cloth(self, level: float) -> Array:
        """A colour about that bright, either flat or with folds."""
        rng, (height, width) = self.rng, self.pixels.shape[:2]
        colour = level * np.exp(rng.normal(0, rng.choice([0.02, 0.3]), 3))
        folds = rng.normal(1, rng.choice([0, 0.06, 0.18]), (rng.integers(4, 30), rng.integers(4, 14)))
        cloth: Array = cv2.resize(folds, (width, height), interpolation=cv2.INTER_CUBIC)[..., None] * colour
        return cloth

    def paint(self, shape: Array, colour: Array, line: float = 0, opacity: float = 1) -> None:
        """Fills the shape, or draws a line of that width along it."""
        cover = np.zeros(self.pixels.shape[:2], np.uint8)
        corners = [
            np.rint(self.placement.to_picture(shape).view(float).reshape(-1, 2) * 2**_SUBPIXELS).astype(np.int32)
        ]
        if line:
            width = max(round(line * abs(self.placement.scale)), 1)
            cv2.polylines(cover, corners, False, [255], width, cv2.LINE_AA, _SUBPIXELS)
        else:
            cv2.fillPoly(cover, corners, [255], cv2.LINE_AA, _SUBPIXELS)
        self.pixels += (cover[..., None] * (opacity / 255) * (colour - self.pixels)).astype(np.float32)


def wearing(face: Face, accessories: Sequence[Accessory], seed: int) -> Array:
    """The pixels of the face's region, with the items drawn on."""
    canvas = _Canvas(face, np.random.default_rng(seed))
    for accessory in accessories:
        _PAINTERS[accessory](canvas)
    return np.clip(canvas.pixels, 0, 255).astype(np.uint8)


def _spectacles(canvas: _Canvas, tint: float) -> None:
    rng = canvas.rng
    frame = canvas.cloth(rng.uniform(5, 45) if rng.random() < 0.8 else rng.uniform(60, 230))
    glass, line = canvas.cloth(rng.uniform(5, 50)), rng.uniform(0.02, 0.1)
    wide, high, drop = rng.uniform(0.34, 0.46), rng.uniform(0.22, 0.38), rng.uniform(-0.02, 0.08)
    power = rng.choice([1, rng.uniform(0.35, 1)])  # from an ellipse toward a rectangle
    x, y = (np.sign(each) * abs(each) ** power for each in (_CIRCLE.real, _CIRCLE.imag))
    for side in (-1, 1):
        lens = side * 0.52 + wide * x + 1j * (high * y + drop)
        canvas.paint(lens, glass, opacity=tint)
        canvas.paint(np.append(lens, lens[0]), frame, line)
        canvas.paint(side * np.array([0.52 + wide, 1.12]) + 1j * np.array([0, -0.05]), frame, line)
    canvas.paint(np.array([wide - 0.52, 0.52 - wide]) - 0.04j, frame, line)


def _cap(canvas: _Canvas) -> None:
    rng = canvas.rng
    cloth = canvas.cloth(rng.uniform(5, 60) if rng.random() < 0.6 else rng.uniform(60, 240))
    brim, wide, arch = rng.uniform(0.28, 0.65), rng.uniform(1.15, 1.45), rng.choice([0, rng.uniform(0, 0.25)])
    across = np.linspace(-1, 1, 21)
    edge = wide * across + 1j * (arch * across**2 - brim)
    canvas.paint(np.concatenate([edge, (edge - 1.5j * np.sqrt(1 - across**2))[::-1]]), cloth)


def _mask(canvas: _Canvas) -> None:
    rng, points = canvas.rng, canvas.points
    cloth = canvas.cloth(rng.uniform(150, 245) if rng.random() < 0.6 else rng.uniform(10, 150))
    top, sag, loose = rng.uniform(0.2, 0.5), rng.uniform(0.03, 0.25), rng.uniform(0.95, 1.1)
    jaw = points[2:13].real * loose + 1j * np.maximum(points[2:13].imag * loose, top + sag)
    ridge = points[67].real / 2 + 1j * top
    left, right = (each.real + 1j * (top + sag) for each in (jaw[0], jaw[-1]))
    canvas.paint(np.array([ridge, left, *jaw, right]), cloth)


def _bands(canvas: _Canvas) -> None:
    """Flickering light under a rolling shutter, or interference on a cable."""
    rng, axis = canvas.rng, int(canvas.rng.random() < 0.2)
    start = canvas.placement.shift.real if axis else canvas.placement.shift.imag
    places = (np.arange(canvas.pixels.shape[axis]) - start) / abs(canvas.placement.scale)
    wave = np.sin(2 * np.pi * (places / np.exp(rng.uniform(np.log(0.1), np.log(1.5))) + rng.random()))
    wave = np.tanh(rng.choice([1, 5]) * wave) * rng.uniform(0.1, 0.4)
    canvas.pixels *= np.expand_dims(1 + wave, (1 - axis, 2)).astype(np.float32)


_PAINTERS: dict[Accessory, Callable[[_Canvas], None]] = {
    Accessory.GLASSES: lambda canvas: _spectacles(canvas, canvas.rng.choice([0, 0.15])),
    Accessory.SUNGLASSES: lambda canvas: _spectacles(canvas, min(canvas.rng.uniform(0.8, 1.15), 1)),
    Accessory.CAP: _cap,
    Accessory.MASK: _mask,
    Accessory.BANDS: _bands,
}
