"""Learns how young a face looks to a face network, to which children are more alike than adults are.

The model is one direction and an offset. It holds no face, and no template of one.
"""

from collections.abc import Sequence

import numpy as np
from sklearn.linear_model import Ridge

from edge.arrays import Array, Pack
from edge.bundle.reader import Bundle
from edge.vision.features import Extractor
from edge.vision.locator import Locator
from export.graphs.eigenfaces import unit
from trainer.data.ages import AgedPhoto
from trainer.data.model import Photo
from trainer.workers import chunked, faces_of, in_parallel, loaded

_INFANT, _GROWN = 2, 16  # the ages at which youth is 1 and 0
_MOST_ADULTS, _WEIGHT_OF_AN_AGED_PHOTO, _RIDGE = 1200, 4, 10
# Chosen on the dev half of the ages set, with `benchmarks.learning`.
_ADULT_YOUTH, _MARKDOWN = 0.25, 0.055  # up to the first there is no markdown; the second is in scores, for a youth of 1


def train_youth(aged: Sequence[AgedPhoto], adults: Sequence[Photo], bundle: Bundle, rng: np.random.Generator) -> Pack:
    """The markdown of a face is its unit vector times the `direction`, plus the `offset`, where that is positive."""
    adults = [adults[index] for index in rng.permutation(len(adults))[:_MOST_ADULTS].tolist()]
    photos = [*(Photo(each.path, each.path.name, each.person) for each in aged), *adults]
    vectors = np.concatenate(list(in_parallel(_vectors, chunked(photos, 100), "youth", bundle)))
    youth = np.interp([*(each.age for each in aged), *[_GROWN] * len(adults)], [_INFANT, _GROWN], [1, 0])
    weights = np.where(np.arange(len(photos)) < len(aged), _WEIGHT_OF_AN_AGED_PHOTO, 1)
    seen = ~np.isnan(vectors[:, 0])
    ridge = Ridge(_RIDGE).fit(vectors[seen], youth[seen], sample_weight=weights[seen])
    return {"direction": _MARKDOWN * ridge.coef_, "offset": np.array(_MARKDOWN * (ridge.intercept_ - _ADULT_YOUTH))}


def _vectors(photos: Sequence[Photo], bundle: Bundle) -> Array:
    """NaN where a photo has no face."""
    locator, extract = loaded(Locator, bundle), Extractor(bundle)
    vectors = np.full((len(photos), bundle.graph("network").output_width), np.nan)
    for vector, photo in zip(vectors, photos, strict=True):
        for face in faces_of(locator, [photo]):
            vector[:] = unit(extract(face, ["network"]))[0]
    return vectors
