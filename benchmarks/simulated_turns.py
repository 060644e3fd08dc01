"""Simulated films of a head turn, and of still photos shown one after another, from photos of one head."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np
from numpy.random import Generator
from scipy.interpolate import RBFInterpolator

from edge.arrays import Array
from edge.vision.landmarks import PUPILS

_GRID = 12  # pixels between the points at which the warp is computed
_RIM = np.array([complex(x, y) for x in np.linspace(0, 1, 5) for y in np.linspace(0, 1, 5) if {x, y} & {0, 1}])
_NOISE = 1.5  # of the sensor, in levels


def morphed(photos: Sequence[Array], landmarks: Sequence[Array], course: Array, rng: Generator) -> Iterator[Array]:
    """A frame for each place in the `course`, where 1.5 is halfway from photo 1 to photo 2.

    The landmarks move in a line, and the head stays in its place.
    """
    middle = landmarks[0][PUPILS].mean()
    for place in course:
        index = min(int(place), len(photos) - 2)
        share, (first, second), (start, end) = place - index, photos[index : index + 2], landmarks[index : index + 2]
        between = (1 - share) * start + share * end
        between += middle - between[PUPILS].mean()
        blend = cv2.addWeighted(_warped(first, start, between), 1 - share, _warped(second, end, between), share, 0)
        yield filmed(blend, rng)


def morphed_turn(photos: Sequence[Array], landmarks: Sequence[Array], steps: int, rng: Generator) -> Iterator[Array]:
    """At an even pace, from each photo to the next in so many frames."""
    return morphed(photos, landmarks, np.arange(steps * (len(photos) - 1) + 1) / steps, rng)


def quick_course(last: float, seconds: float, fps: float, phase: float) -> Array:
    """It speeds up and slows down as a head does, between two short rests. `phase` shifts the frames' times."""
    share = np.clip((np.arange(-2, seconds * fps + 3) + phase) / (seconds * fps), 0, 1)
    return np.asarray(last * (10 * share**3 - 15 * share**4 + 6 * share**5))  # the path of least jerk


def stills_in_a_row(
    photos: Sequence[Array], landmarks: Sequence[Array], frames: int, swivel: bool, rng: Generator
) -> Iterator[Array]:
    """Each is held for so many frames where the last one was, by a hand that shakes it or also swivels it."""
    height, width = photos[0].shape[:2]
    corners = np.array([[0, 0], [width, 0], [width, height], [0, height]], np.float32)
    middle, phase = landmarks[0][PUPILS].mean(), rng.uniform(0, 2 * np.pi)
    for photo, points in zip(photos, landmarks, strict=True):
        shift = middle - points[PUPILS].mean()
        for _ in range(frames):
            phase += 0.5
            held = corners + np.array([shift.real, shift.imag]) + rng.normal(0, 3, 2) + rng.normal(0, 1.5, (4, 2))
            if swivel:  # one edge comes nearer, and both move in
                near = np.sin(phase)
                held += 0.12 * height * near * np.array([[0, -1], [0, 1], [0, -1], [0, 1]])
                held += 0.1 * width * near**2 * np.array([[1, 0], [-1, 0], [-1, 0], [1, 0]])
            perspective = cv2.getPerspectiveTransform(corners, held.astype(np.float32))
            yield filmed(cv2.warpPerspective(photo, perspective, (width, height), borderMode=cv2.BORDER_REPLICATE), rng)


def _warped(photo: Array, points: Array, to: Array) -> Array:
    height, width = photo.shape[:2]
    columns, rows = np.linspace(0, width - 1, width // _GRID), np.linspace(0, height - 1, height // _GRID)
    grid = np.stack(np.meshgrid(columns, rows), axis=-1)
    rim = _RIM.real * width + 1j * _RIM.imag * height  # which stays where it is, since the camera does not move
    places, moves = np.concatenate([to, rim]), np.concatenate([points - to, 0 * rim])
    back = RBFInterpolator(_pairs(places), _pairs(moves), kernel="linear", smoothing=5)(grid.reshape(-1, 2))
    offsets = cv2.resize(back.reshape(grid.shape), (width, height)) + np.dstack(
        np.meshgrid(np.arange(width), np.arange(height))
    )
    return cv2.remap(photo, offsets.astype(np.float32), np.empty(0), cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def _pairs(points: Array) -> Array:
    return np.column_stack([points.real, points.imag])


def filmed(picture: Array, rng: Generator) -> Array:
    noise = _NOISE * rng.standard_normal(picture.shape[:2], np.float32)
    return np.asarray(np.clip(picture + noise[..., None], 0, 255).astype(np.uint8))
