"""Learns to see accessories, and how much higher each makes two strangers score who share it."""

import warnings
from collections.abc import Sequence
from zlib import crc32

import numpy as np
from numpy.random import Generator
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from edge.arrays import Array, Pack
from edge.bundle.reader import Bundle
from edge.matching.analyzer import Analyzer
from edge.vision.face import Face
from edge.vision.geometry import eye_distance
from edge.vision.locator import Locator
from edge.vision.region import Region
from edge.vision.wear import Accessory, wear_features
from trainer.data.drawn_accessories import wearing
from trainer.data.model import Photo
from trainer.data.simulate import jitter, spoil
from trainer.workers import chunked, faces_of, in_parallel, loaded

LEAST_PEOPLE = 300  # fewer give a worse model than the starter's
_MOST_PHOTOS = 2400
_HIDDEN = 32
_STYLES, _WEARERS = 8, 25  # of each accessory, and people who wear each style
_TAIL = 0.99  # of the strangers' scores: where false accepts come from


def train_wear(photos: Sequence[Photo], bundle: Bundle, rng: Generator) -> Pack:
    drawn = [photos[i] for i in rng.permutation(len(photos))[:_MOST_PHOTOS]]
    examples = [
        row for rows in in_parallel(_examples, chunked(drawn, 50), "drawing accessories", bundle) for row in rows
    ]
    features, worn = (np.array(each) for each in zip(*examples, strict=True))
    centre = features.mean(axis=0)
    network = MLPClassifier(_HIDDEN, alpha=0.1, max_iter=20, random_state=int(rng.integers(2**31)))
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        network.fit(features - centre, worn)
    hidden = network.coefs_[0].astype(np.float16)
    hidden_bias, output_bias = network.intercepts_[0] - centre @ hidden, network.intercepts_[1]
    return {"hidden": hidden, "hidden_bias": hidden_bias, "output": network.coefs_[1], "output_bias": output_bias}


def _examples(photos: Sequence[Photo], bundle: Bundle) -> list[tuple[Array, list[bool]]]:
    """Each face in each accessory, in two at once, and bare. Half are poor captures."""
    locator, rng = loaded(Locator, bundle), np.random.default_rng(crc32(photos[0].name.encode(errors="replace")))
    examples = []
    for face in faces_of(locator, photos):
        pair = [list(Accessory)[i] for i in np.sort(rng.permutation(len(Accessory))[:2])]
        for items in ([], [], [], pair, *([each] for each in Accessory)):
            pixels = wearing(face, items, int(rng.integers(2**31)))
            if rng.random() < 0.5:
                pixels = spoil(pixels, eye_distance(face.region.eyes), rng)
            seen = Face.fit(Region(pixels, jitter(face.region.eyes, rng, 0.4)), locator.landmarks)
            examples.append((wear_features(seen), [each in items for each in Accessory]))
    return examples


def fit_discounts(photos: Sequence[Photo], bundle: Bundle, rng: Generator) -> Pack:
    """`photos` are of different people. The discounts are (accessories, experts), in each expert's own scores."""
    sites = [[photo for photo in photos if photo.site == site] for site in sorted({photo.site for photo in photos})]
    sites = [site for site in sites if len(site) > 1]
    groups = []
    for style in range(_STYLES):
        site = sites[style % len(sites)]
        groups.append(([site[i] for i in rng.permutation(len(site))[:_WEARERS]], int(rng.integers(2**31))))
    rises = [each for each in in_parallel(_rises, groups, "strangers in one accessory", bundle) if each is not None]
    return {"discounts": np.maximum(np.mean(rises, axis=0), 0)} if rises else {}


def _rises(group: tuple[list[Photo], int], bundle: Bundle) -> Array | None:
    """(accessories, experts): by how much the tail of the strangers' scores rises, for a wear of 1 on both sides."""
    photos, style = group
    analyzer = loaded(Analyzer, bundle)
    faces = faces_of(analyzer, photos)
    if len(faces) < 2:
        return None
    strangers = ~np.eye(len(faces), dtype=bool)

    def tail_and_wear(items: list[Accessory]) -> tuple[Array, Array]:
        regions = (Region(wearing(face, items, style), face.region.eyes) for face in faces)
        samples = [analyzer.describe(Face.fit(region, analyzer.landmarks)) for region in regions]
        templates = np.array([analyzer.experts.enroll([sample]) for sample in samples])
        scores = np.nan_to_num([analyzer.experts.score(sample, templates) for sample in samples])
        return np.quantile(scores[strangers], _TAIL, axis=0), np.mean([sample.wear for sample in samples], axis=0)

    bare, _ = tail_and_wear([])
    worn = (tail_and_wear([accessory]) for accessory in Accessory)
    return np.array([(tail - bare) / max(wear[i] ** 2, 0.5) for i, (tail, wear) in enumerate(worn)])
