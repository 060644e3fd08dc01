"""Trains the turn model on photos of turned heads, and on prints of them, which keep the photo's label."""

import math
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from edge.arrays import Array, Pack
from edge.vision.face import Face
from edge.vision.geometry import eye_distance
from edge.vision.landmarks import PUPILS, LandmarkModel
from edge.vision.locator import Locator
from edge.vision.photos import load_reduced
from edge.vision.quality import nose_offset
from edge.vision.region import Region
from edge.vision.turn import TurnFeatures
from trainer.data.prints import Hold, held_print
from trainer.data.simulate import jitter, mirrored, spoil
from trainer.data.turns import TurnedPhoto
from trainer.models.regression import regress, ridge_gram, stacked
from trainer.progress import progress

_EMPHASIS = 1.5
FURTHEST_PAN, _REPEATS = 45, 2  # past so many degrees the landmarks do not fit
_NOSE_DEPTH = 0.52  # in eye distances
COPIES = 12  # of each photo: mirrored in turn, all but two of them prints, and some poor captures


class TurnExample(NamedTuple):
    path: Path
    pupils: Array
    offset: float  # the `nose_offset` that the head had


def marked_examples(shapes: Mapping[Path, Array]) -> list[TurnExample]:
    examples = (TurnExample(path, shape[PUPILS], nose_offset(shape)) for path, shape in shapes.items())
    return [each for each in examples if np.isfinite(each.offset)]


def turned_examples(photos: Sequence[TurnedPhoto], locator: Locator) -> list[TurnExample]:
    """Of heads that really turned, labelled by their angle. They are few, so each is used more than once."""
    near = [each for each in photos if abs(each.pan) <= FURTHEST_PAN]
    faces = ((each, locator.locate(load_reduced(each.path)[0])) for each in near)
    return _REPEATS * [
        TurnExample(photo.path, face.landmarks[PUPILS], -_NOSE_DEPTH * math.sin(math.radians(photo.pan)))
        for photo, face in faces
        if isinstance(face, Face)
    ]


def train_turn(examples: Sequence[TurnExample], landmarks: LandmarkModel, rng: Generator) -> Pack:
    features, offsets = TurnFeatures(), np.array([each.offset for each in examples])
    faces = (face for each in progress(examples, "simulating prints") for face in _copies(each, landmarks, rng))
    seen = stacked(map(features, faces), COPIES * len(examples))
    # What holding and spoiling did to each photo is magnified: the model must ignore that above all.
    by_side = seen.reshape(len(examples), COPIES // 2, 2, -1)
    for copies in by_side:
        copies += _EMPHASIS * (copies - copies.mean(axis=0))
    return {"weights": regress(ridge_gram(seen), seen, np.outer(offsets, np.resize([1, -1], COPIES)).ravel())}


def _copies(example: TurnExample, landmarks: LandmarkModel, rng: Generator) -> Iterator[Face]:
    region = Region.around(load_reduced(example.path)[0], example.pupils)
    for copy in range(COPIES):
        side = mirrored(region) if copy % 2 else region
        pixels, eyes, size = side.pixels, side.eyes, eye_distance(region.eyes)
        if copy >= 2:
            pixels, eyes = held_print(pixels, eyes, Hold.random(rng))
        if rng.random() < 0.4:
            pixels = spoil(pixels, size, rng)
        start = eyes.mean() + (eyes - eyes.mean()) * np.sqrt(size / eye_distance(eyes))
        yield Face.fit(Region(pixels, jitter(start, rng, 0.4)), landmarks)
