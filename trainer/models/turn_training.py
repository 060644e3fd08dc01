"""Trains the turn model on photos of turned heads, and on prints of them, which keep the photo's label."""

from collections.abc import Iterable, Iterator

import numpy as np
from numpy.random import Generator

from edge.arrays import Array, Pack
from edge.vision.face import Face
from edge.vision.geometry import eye_distance
from edge.vision.landmarks import PUPILS, LandmarkModel
from edge.vision.quality import nose_offset
from edge.vision.region import Region
from edge.vision.turn import TurnFeatures
from trainer.data.prints import Hold, held_print
from trainer.data.simulate import jitter, mirrored, spoil
from trainer.models.regression import regress, ridge_gram, stacked
from trainer.progress import progress

_EMPHASIS = 1.5
COPIES = 12  # of each photo: mirrored in turn, all but two of them prints, and some poor captures


def train_turn(photos: Iterable[Array], shapes: Array, landmarks: LandmarkModel, rng: Generator) -> Pack:
    features = TurnFeatures()
    offsets = np.array([nose_offset(shape) for shape in shapes])
    pairs = progress(zip(photos, shapes, offsets, strict=True), "simulating prints", len(shapes))
    known = offsets[np.isfinite(offsets)]
    faces = (
        face for photo, shape, offset in pairs if np.isfinite(offset) for face in _copies(photo, shape, landmarks, rng)
    )
    seen = stacked(map(features, faces), COPIES * len(known))
    # What holding and spoiling did to each photo is magnified: the model must ignore that above all.
    by_side = seen.reshape(len(known), COPIES // 2, 2, -1)
    for copies in by_side:
        copies += _EMPHASIS * (copies - copies.mean(axis=0))
    return {"weights": regress(ridge_gram(seen), seen, np.outer(known, np.resize([1, -1], COPIES)).ravel())}


def _copies(photo: Array, shape: Array, landmarks: LandmarkModel, rng: Generator) -> Iterator[Face]:
    region = Region.around(photo, shape[PUPILS])
    for copy in range(COPIES):
        side = mirrored(region) if copy % 2 else region
        pixels, eyes, size = side.pixels, side.eyes, eye_distance(region.eyes)
        if copy >= 2:
            pixels, eyes = held_print(pixels, eyes, Hold.random(rng))
        if rng.random() < 0.4:
            pixels = spoil(pixels, size, rng)
        start = eyes.mean() + (eyes - eyes.mean()) * np.sqrt(size / eye_distance(eyes))
        yield Face.fit(Region(pixels, jitter(start, rng, 0.4)), landmarks)
