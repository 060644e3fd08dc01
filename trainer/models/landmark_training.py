"""Trains the landmark model by supervised descent, on simulated captures and simulated detector errors."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from edge.arrays import Array, Pack
from edge.vision.geometry import Placement, eye_distance
from edge.vision.landmarks import CHIP_PUPILS, INNER, POINTS, PUPILS, STAGES, Observer, cut_chip, upright
from edge.vision.region import Region
from trainer.data.simulate import jitter, spoil
from trainer.models.regression import regress, ridge_gram, stacked
from trainer.progress import progress

MIN_PHOTOS = 300  # fewer give a worse model than the starter's
MAX_PHOTOS = 2000  # with COPIES and STARTS, bounds the memory whatever the size of the data set
COPIES = 6  # of each photo: itself, its mirror image, and spoilt versions of both
STARTS = 2  # simulated detections of each copy
MODES = 36

_SWAPS = [(0, 14), (1, 13), (2, 12), (3, 11), (4, 10), (5, 9), (6, 8), (37, 45), (38, 44), (39, 43), (40, 42)]
_SWAPS += [(46, 47), (48, 54), (49, 53), (50, 52), (55, 59), (56, 58), (60, 62), (63, 65)]
_SWAPS += [(i, i + 6) for i in range(15, 21)] + [(i, i + 5) for i in range(27, 32)]
MIRROR = [{**dict(_SWAPS), **{b: a for a, b in _SWAPS}}.get(i, i) for i in range(POINTS)]


@dataclass
class _Example:
    grey: Array
    truth: Array
    points: Array  # the estimate so far, in `grey`
    placement: Placement


def train_landmarks(photos: Iterable[Array], shapes: Array, rng: Generator) -> Pack:
    """`shapes` is (photos, POINTS), NaN where a point is hidden; the pupils are never hidden."""
    shapes = _complete(shapes)
    aligned = np.array([Placement.fitting(CHIP_PUPILS, shape[PUPILS]).to_crop(shape) for shape in shapes])
    mean = (aligned.mean(axis=0) + _mirrored(aligned.mean(axis=0), CHIP_PUPILS.real.sum())) / 2
    modes = _modes(mean, shapes)
    pairs = progress(zip(photos, shapes, strict=True), "simulating captures", len(shapes))
    examples = [each for photo, shape in pairs for each in _examples(photo, shape, mean, rng)]
    pack = {"mean": mean, "modes": modes}
    for index, stage in enumerate(progress(STAGES, "landmark regressors", unit="stage")):
        observe = Observer(stage)
        if stage.recut:
            for each in examples:
                each.placement, _ = upright(mean, each.points)
        rows = (observe(cut_chip(e.grey, e.placement), e.placement.to_crop(e.points)) for e in examples)
        seen = stacked(rows, len(examples))
        truth = np.array([each.placement.to_crop(each.truth) for each in examples])
        gram = ridge_gram(seen)
        regressor = regress(gram, seen, ((truth - mean) @ modes.conj().T).real)
        fitted = mean + (seen @ regressor.T.astype(np.float32)) @ modes
        for each, shape in zip(examples, fitted, strict=True):
            each.points = each.placement.to_picture(shape)
        pack[f"stage{index}"] = regressor
    error = abs(fitted - truth)[:, INNER].mean(axis=1) / eye_distance(CHIP_PUPILS)
    return pack | {"misfit": regress(gram, seen, np.log(error))}


def _mirrored(shape: Array, last_column: float) -> Array:
    mirrored: Array = last_column - shape[MIRROR].conj()
    return mirrored


def _examples(photo: Array, shape: Array, mean: Array, rng: Generator) -> Iterator[_Example]:
    region = Region.around(photo, shape[PUPILS])
    pixels, truth = region.pixels, region.from_frame(shape)
    for copy in range(COPIES):
        pixels, truth = cv2.flip(pixels, 1), _mirrored(truth, pixels.shape[1] - 1)
        seen = pixels if copy < 2 else spoil(pixels, eye_distance(truth[PUPILS]), rng)
        grey = cv2.cvtColor(seen, cv2.COLOR_BGR2GRAY)
        # A detector's box keeps its size when the head turns, which the pupils' distance does not.
        size = abs(Placement.fitting(mean, truth).scale) * eye_distance(CHIP_PUPILS)
        eyes = truth[PUPILS].mean() + (truth[PUPILS] - truth[PUPILS].mean()) * size / eye_distance(truth[PUPILS])
        for _ in range(STARTS):
            placement = Placement.fitting(CHIP_PUPILS, jitter(eyes, rng))
            yield _Example(grey, truth, placement.to_picture(mean), placement)


def _complete(shapes: Array) -> Array:
    """Puts each hidden point where a shape model of the other points expects it."""
    placements = [Placement.fitting(CHIP_PUPILS, shape[PUPILS]) for shape in shapes]
    flat = np.array([p.to_crop(shape) for p, shape in zip(placements, shapes, strict=True)]).view(np.float64)
    hidden = np.isnan(flat)
    flat = np.where(hidden, np.nanmean(flat, axis=0), flat)
    for _ in range(20):
        centre = flat.mean(axis=0)
        axes = np.linalg.svd(flat - centre, full_matrices=False)[2][:15]
        flat = np.where(hidden, centre + (flat - centre) @ axes.T @ axes, flat)
    return np.array([p.to_picture(row) for p, row in zip(placements, flat.view(np.complex128), strict=True)])


def _modes(mean: Array, shapes: Array) -> Array:
    """Orthonormal modes (MODES, POINTS): shift, scale and roll, then the principal changes of shape."""
    both = [*shapes, *(_mirrored(shape, 0) for shape in shapes)]
    changes = np.array([upright(mean, shape)[1] - mean for shape in both]).view(np.float64)
    principal = np.linalg.svd(changes, full_matrices=False)[2][: MODES - 4]
    rigid = np.array([np.ones(POINTS), np.full(POINTS, 1j), mean, 1j * mean]).view(np.float64)
    orthonormal = np.linalg.qr(np.vstack([rigid, principal]).T)[0].T
    return np.ascontiguousarray(orthonormal).view(np.complex128)
