"""Draws what strangers may have in common: glasses, sunglasses, a cap, a mask, or one camera's bands.

Shapes are in eye distances from between the pupils, as x + iy. The same seed draws the same item on any face.
Thresholds are calibrated on what `wearing` draws. The wear model alone learns from `in_varied_wear`, which adds masks
of more kinds, and what only looks like a mask or sunglasses.
"""

from collections.abc import Callable, Sequence
from functools import cached_property

import cv2
import numpy as np
from numpy.random import Generator

from edge.arrays import Array
from edge.vision.face import Face
from edge.vision.geometry import Placement
from edge.vision.landmarks import NOSE_TIP, PUPILS
from edge.vision.wear import Accessory

_SUBPIXELS = 4  # bits
_JAW, _LIPS, _NOSE_BASE = slice(0, 15), slice(48, 60), 41  # among the landmarks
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

    @cached_property
    def places(self) -> Array:
        """Of all the pixels."""
        height, width = self.pixels.shape[:2]
        return self.placement.to_crop(np.arange(width) + 1j * np.arange(height)[:, None]).astype(np.complex64)

    def blob(self, centre: complex, wide: float, high: float) -> Array:
        """For each pixel, 1 inside that ellipse, and fading to 0 around it."""
        offsets = self.places - complex(centre)
        distances = (offsets.real / float(wide)) ** 2 + (offsets.imag / float(high)) ** 2
        blob: Array = 1 / (1 + distances * distances * distances)
        return blob

    def mottle(self, wide: float, high: float) -> Array:
        """For each pixel, smooth noise with a spread of about 1, in spots of that size."""
        height, width = self.pixels.shape[:2]
        rows, columns = np.array([height / high, width / wide]) / abs(self.placement.scale)
        spots = self.rng.standard_normal((round(rows) + 1, round(columns) + 1), np.float32)
        return cv2.resize(spots, (width, height), interpolation=cv2.INTER_CUBIC)

    def cover(self, shape: Array, line: float = 0) -> Array:
        """For each pixel, 255 in the shape, or on a line of that width along it."""
        cover = np.zeros(self.pixels.shape[:2], np.uint8)
        corners = [
            np.rint(self.placement.to_picture(shape).view(float).reshape(-1, 2) * 2**_SUBPIXELS).astype(np.int32)
        ]
        if line:
            width = max(round(line * abs(self.placement.scale)), 1)
            cv2.polylines(cover, corners, False, [255], width, cv2.LINE_AA, _SUBPIXELS)
        else:
            cv2.fillPoly(cover, corners, [255], cv2.LINE_AA, _SUBPIXELS)
        return cover

    def paint(self, shape: Array, colour: Array, line: float = 0, opacity: float = 1) -> None:
        """Fills the shape, or draws a line of that width along it."""
        cover = self.cover(shape, line)
        self.pixels += (cover[..., None] * (opacity / 255) * (colour - self.pixels)).astype(np.float32)


def wearing(face: Face, accessories: Sequence[Accessory], seed: int) -> Array:
    """The pixels of the face's region, with the items drawn on."""
    canvas = _Canvas(face, np.random.default_rng(seed))
    for accessory in accessories:
        _PAINTERS[accessory](canvas)
    return np.clip(canvas.pixels, 0, 255).astype(np.uint8)


def in_varied_wear(face: Face, accessories: Sequence[Accessory], rng: Generator) -> Array:
    """As `wearing`, but most masks have a shape and a pattern, and some faces get a beard or a lamp above them."""
    canvas = _Canvas(face, rng)
    if rng.random() < 0.15:
        _beard(canvas)
    if rng.random() < 0.3:
        _top_light(canvas)
    for accessory in accessories:
        painters = _VARIED_PAINTERS if rng.random() < 0.7 else _PAINTERS
        painters[accessory](canvas)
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


def _shaped_mask(canvas: _Canvas) -> None:
    """A mask that stands off the face, on straps."""
    rng, points = canvas.rng, canvas.points
    top, sag, loose = rng.uniform(0.1, 0.55), rng.uniform(0, 0.35), rng.uniform(0.85, 1.12)
    jaw = points[2:13].real * loose + 1j * np.maximum(points[2:13].imag * rng.uniform(0.95, 1.2), top + sag)
    middle = points[NOSE_TIP].real * rng.uniform(0.5, 1.5) + rng.normal(0, 0.08)
    across = np.linspace(-1, 1, 15)
    columns = np.interp(across, [-1, 0, 1], [jaw[0].real, middle, jaw[-1].real])
    upper_edge = columns + 1j * (top + sag * np.tanh(abs(across) * rng.uniform(1, 4)) ** 2)
    level = rng.uniform(130, 245) if rng.random() < 0.5 else rng.uniform(10, 130)
    cloth = np.float32(level) * np.exp(_mask_shading(canvas, middle))[..., None]
    canvas.paint(np.concatenate([jaw, upper_edge[::-1]]), cloth)
    for corner, ear in ((upper_edge[0], points[0]), (upper_edge[-1], points[14])):
        canvas.paint(np.array([corner, ear]), cloth, rng.uniform(0.02, 0.1))


def _mask_shading(canvas: _Canvas, middle: float) -> Array:
    """For each pixel, the log of the light on a mask whose ridge is at `middle`."""
    rng = canvas.rng
    x, y = canvas.places.real - float(middle), canvas.places.imag - rng.uniform(0.6, 1.1)
    shading: Array = rng.normal(-0.15, 0.2) * y - rng.uniform(0, 0.4) * x * x
    shading += rng.uniform(0, 0.12) * canvas.mottle(*rng.uniform(0.1, 0.5, 2))
    if rng.random() < 0.5:  # A seam parts two sides that are lit differently.
        shading += rng.normal(0, 0.2) * np.tanh(x / rng.uniform(0.02, 0.3))
        shading += rng.normal(0, 0.25) / (1 + (x / 0.03) ** 2)
    if rng.random() < 0.5:  # Pleats bend around the nose and the chin.
        rows = y * (1 + rng.uniform(0, 0.4) * x * x) + rng.normal(0, 0.15) * x * x + 0.03 * canvas.mottle(0.4, 0.4)
        pleats = rows / rng.uniform(0.15, 0.45)
        shading += rng.normal(0, 0.35) * (pleats - np.floor(pleats) - 0.5)
    if rng.random() < 0.3:  # Creases catch the light.
        creases = canvas.mottle(rng.uniform(0.25, 0.6), rng.uniform(0.06, 0.2))
        shading += rng.uniform(0.1, 0.5) * np.maximum(creases, -0.5)
    if rng.random() < 0.35:
        shading += rng.choice([-1, 1]) * rng.uniform(0.4, 1.6) * _print(canvas)
    return shading


def _print(canvas: _Canvas) -> Array:
    """For each pixel, how much ink it has: in patches or their outlines, all over or in one place."""
    rng = canvas.rng
    grain = rng.uniform(0.08, 0.35)
    relief = 4 * (canvas.mottle(grain, grain * rng.uniform(0.5, 1)) - rng.uniform(0, 1))
    ink: Array = 0.5 + 0.5 * np.tanh(relief) if rng.random() < 0.6 else np.exp(-relief * relief)
    if rng.random() < 0.6:
        ink *= canvas.blob(complex(rng.normal(0, 0.25), rng.uniform(0.8, 1.3)), *rng.uniform(0.15, 0.55, 2))
    return ink


def _glossy_sunglasses(canvas: _Canvas) -> None:
    """Lenses that widen toward the temples, mirror the scene, and may be paler below."""
    rng = canvas.rng
    frame = canvas.cloth(rng.uniform(5, 45) if rng.random() < 0.7 else rng.uniform(60, 230))
    gloss = rng.uniform(0, 0.6) * canvas.mottle(*rng.uniform(0.1, 0.4, 2))
    gloss += rng.uniform(0, 2) * np.clip(canvas.places.imag, -0.4, 0.4)
    glass = rng.uniform(8, 55) * np.exp(gloss)[..., None]
    wide, high, drop, line = rng.uniform([0.38, 0.22, 0, 0.02], [0.5, 0.42, 0.15, 0.09])
    power, slant, tint = rng.uniform([0.5, -0.1, 0.75], [1, 0.3, 1.1])
    x, y = (np.sign(each) * abs(each) ** power for each in (_CIRCLE.real, _CIRCLE.imag))
    for side in (-1, 1):
        lens = side * (0.08 + wide + wide * x) + 1j * (high * y * (1 + slant * x * (y > 0)) + drop)
        canvas.paint(lens, glass, opacity=min(tint, 1))
        canvas.paint(np.append(lens, lens[0]), frame, line)
        canvas.paint(side * np.array([0.08 + 2 * wide, 1.15]) - 0.05j, frame, line)
    canvas.paint(np.array([-0.12, 0.12]) - 0.04j, frame, line)


def _beard(canvas: _Canvas) -> None:
    """It hides as much of the face as a mask does, except for the nose and the lips."""
    rng, points = canvas.rng, canvas.points
    jaw, nose = points[_JAW][1:-1], points[_NOSE_BASE]
    chin = jaw + 1j * rng.uniform(0, 0.3) * np.maximum(jaw.imag - nose.imag, 0)
    cheeks = nose + np.array([0.5, 0.25, -0.25, -0.5]) + 1j * (0.05 + rng.uniform(0, 0.25) * np.array([1, 0, 0, 1]))
    hair = cv2.subtract(canvas.cover(np.concatenate([chin, cheeks])), canvas.cover(points[_LIPS]))
    hair = cv2.GaussianBlur(hair.astype(np.float32) / 255, (0, 0), abs(canvas.placement.scale) * 0.04)
    level = rng.uniform(10, 60) if rng.random() < 0.75 else rng.uniform(100, 200)
    colour = level * np.exp(0.25 * canvas.mottle(*rng.uniform(0.02, 0.07, 2)))
    canvas.pixels += rng.uniform(0.5, 0.95) * hair[..., None] * (colour[..., None] - canvas.pixels)


def _top_light(canvas: _Canvas) -> None:
    """A ceiling lamp lights the brow and the cheeks, and shades the eye sockets and what is under the nose and lips."""
    rng, points = canvas.rng, canvas.points
    depth = rng.uniform(0.3, 1.5)  # the log of how much darker the sockets get
    wide, high, apart, drop = rng.uniform([0.3, 0.17, 0.42, -0.1], [0.48, 0.32, 0.55, 0.06])
    shade = np.zeros(canvas.pixels.shape[:2], np.float32)
    for side in (-1, 1):
        shade += rng.uniform(0.8, 1) * canvas.blob(complex(side * apart, drop), wide, high)
    shade += rng.uniform(0.2, 1) * canvas.blob(points[_NOSE_BASE] + 0.04j, 0.3, rng.uniform(0.07, 0.18))
    shade += rng.uniform(0, 0.7) * canvas.blob(points[_LIPS].mean() + 0.27j, 0.35, 0.1)
    shade += rng.uniform(0, 0.5) * np.clip(canvas.places.imag - 0.5, 0, 1.5)
    canvas.pixels *= np.exp(rng.uniform(0, 0.3) - float(depth) * shade)[..., None]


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
_VARIED_PAINTERS = _PAINTERS | {Accessory.SUNGLASSES: _glossy_sunglasses, Accessory.MASK: _shaped_mask}
