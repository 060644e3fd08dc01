"""A photo printed at life size, and held before the camera turned, tilted and bent."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from edge.arrays import Array
from edge.vision.geometry import eye_distance

MAX_TURN = np.radians(45)
MAX_BEND = 0.9  # one over the radius, in eye distances: an A4 sheet rolled into half a cylinder


@dataclass(frozen=True)
class Hold:
    turn: float = 0.0  # about the upright axis, in radians
    tilt: float = 0.0
    bend: float = 0.0  # about the upright axis; positive bulges toward the camera, as a head does
    distance: float = 8.0  # in eye distances

    @classmethod
    def random(cls, rng: Generator) -> "Hold":
        """Mostly the hard cases: far turned, and bulging."""
        turn, bend = rng.choice([-1, 1]) * MAX_TURN * rng.random() ** 0.5, MAX_BEND * (1 - 2 * rng.random() ** 2)
        return cls(turn, rng.normal(0, 0.12), bend, rng.uniform(5, 14))


def held_print(photo: Array, eyes: Array, hold: Hold) -> tuple[Array, Array]:
    """The camera's picture, of the photo's size, and where the eyes are in it."""
    size, centre = eye_distance(eyes), eyes.mean() + 0.5j * eye_distance(eyes)
    height, width = photo.shape[:2]
    across = np.linspace(-1.7, 1.7, 200)  # the sheet's width
    arc = across * hold.bend
    x, depth = across * np.sinc(arc / np.pi), across * np.sin(arc / 2) * np.sinc(arc / 2 / np.pi)
    x, depth = x * np.cos(hold.turn) - depth * np.sin(hold.turn), x * np.sin(hold.turn) + depth * np.cos(hold.turn)
    zoom = hold.distance / (hold.distance + depth)
    seen = x * zoom
    # Only the stretch around the middle that faces the camera shows.
    away = np.flatnonzero(np.diff(seen) <= 0)
    front = slice(away[away < 100].max(initial=-1) + 1, away[away >= 100].min(initial=199) + 1)
    across, seen, zoom = across[front], seen[front], zoom[front]
    columns, rows = (np.arange(width) - centre.real) / size, (np.arange(height)[:, None] - centre.imag) / size
    source_x = np.interp(columns, seen, across, left=-99, right=-99) + 0 * rows
    source_y = rows / np.interp(columns, seen, zoom) / np.cos(hold.tilt)
    maps = (source_x * size + centre.real).astype(np.float32), (source_y * size + centre.imag).astype(np.float32)
    picture = cv2.remap(photo, *maps, cv2.INTER_LINEAR, borderValue=cv2.mean(photo))
    on_sheet = (eyes - centre) / size
    moved = np.interp(on_sheet.real, across, seen) + 1j * on_sheet.imag * np.cos(hold.tilt)
    return picture, centre + size * moved
