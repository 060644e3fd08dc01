"""Learns to see accessories, and how much higher each makes two strangers score who share it."""

import warnings
from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple
from zlib import crc32

import cv2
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
from edge.vision.wear import (
    LAYERS,
    MAP_SIDE,
    MASK_COLUMN,
    VIEW_SIDE,
    Accessory,
    DenseNetwork,
    Layer,
    WearKind,
    convolve,
    sigmoid,
    wear_chip,
    wear_features,
    wear_maps,
)
from trainer.data.drawn_accessories import in_varied_wear, wearing
from trainer.data.masks import MaskPhoto
from trainer.data.model import Photo
from trainer.data.simulate import jitter, mirrored, spoil
from trainer.progress import progress
from trainer.workers import chunked, faces_of, in_parallel, loaded

_LEAST_PHOTOS, _MOST_PHOTOS = 700, 3000  # fewer are used again, in other accessories
_CAPTURES = 40  # simulated from each photo of the set of real masks
_HIDDEN, _DENSE_PASSES = 32, 12
_REAL_SUNGLASSES = 0.1  # A face that usually gets more than this when none are drawn on it may wear its own.
_PASSES, _BATCH, _RATE, _DECAY = 12, 64, 4e-3, 0.2  # of the convolutional network
_DENSE_SHARE = 1 / 3  # in the log odds of a mask
_MASK_LEAN = 0.8  # Real masks are more varied than those it learns from, so the model adds this to their log odds.
_STYLES, _WEARERS = 8, 25  # of each accessory, and people who wear each style
_TAIL = 0.99  # of the strangers' scores: where false accepts come from


class _Examples(NamedTuple):
    """Simulated captures of one face, or of many."""

    chips: Array
    worn: Array  # (captures, accessories)

    @classmethod
    def joined(cls, parts: Sequence["_Examples"]) -> "_Examples":
        return cls(np.concatenate([each.chips for each in parts]), np.concatenate([each.worn for each in parts]))

    def features(self) -> Array:
        return np.array([wear_features(chip) for chip in self.chips])


def train_wear(photos: Sequence[Photo], masks: Sequence[MaskPhoto], bundle: Bundle, rng: Generator) -> Pack:
    """Accessories are drawn on the `photos`."""
    order = np.resize(rng.permutation(len(photos)), np.clip(len(photos), _LEAST_PHOTOS, _MOST_PHOTOS))
    drawn = [photos[i] for i in order.tolist()]
    faces = [
        *chain.from_iterable(in_parallel(_drawn_examples, chunked(drawn, 50), "drawing accessories", bundle)),
        *chain.from_iterable(in_parallel(_real_examples, chunked(masks, 20), "varying real masks", bundle)),
    ]
    # No label says who wears real sunglasses, and as bare faces those people would teach the model to overlook them.
    first = DenseNetwork(_fit_dense(_Examples.joined(faces), rng))
    examples = _Examples.joined([face for face in faces if not _wears_sunglasses(face, first)])
    kind = np.array(WearKind.DENSE_AND_CONVOLUTIONAL.value)
    return {"kind": kind} | _fit_dense(examples, rng) | _fit_mask_network(examples, rng)


def _drawn_examples(photos: Sequence[Photo], bundle: Bundle) -> list[_Examples]:
    """Each face bare, in each accessory, in two at once, and in a second mask."""
    locator, rng = loaded(Locator, bundle), np.random.default_rng(crc32(photos[0].name.encode(errors="replace")))
    examples = []
    for face in faces_of(locator, photos):
        pair = [list(Accessory)[i] for i in np.sort(rng.permutation(len(Accessory))[:2])]
        outfits = [[], [], [], *([each] for each in Accessory), pair, [Accessory.MASK]]
        chips = []
        for items in outfits:
            region = Region(in_varied_wear(face, items, rng), face.region.eyes)
            if rng.random() < 0.3:
                region = _resized(_cropped_on_grey(region, rng), rng)
            # A detector misplaces the eyes above a mask by more than those of a bare face.
            spread = rng.choice([0.4, 1, 1.6] if Accessory.MASK in items else [0.4, 0.4, 1])
            chips.append(_captured(region, spread, locator, rng))
        worn = [[each in items for each in Accessory] for items in outfits]
        examples.append(_Examples(np.array(chips), np.array(worn)))
    return examples


def _real_examples(photos: Sequence[MaskPhoto], bundle: Bundle) -> list[_Examples]:
    locator, rng = loaded(Locator, bundle), np.random.default_rng(crc32(photos[0].person.encode(errors="replace")))
    examples = []
    for photo in photos:
        for face in faces_of(locator, [Photo(photo.path, photo.path.name, photo.person)]):
            chips = [
                _captured(_resized(face.region, rng), rng.choice([0.4, 1]), locator, rng) for _ in range(_CAPTURES)
            ]
            worn = [photo.masked and each is Accessory.MASK for each in Accessory]
            examples.append(_Examples(np.array(chips), np.array([worn] * _CAPTURES)))
    return examples


def _cropped_on_grey(region: Region, rng: Generator) -> Region:
    """The real masks are tight crops on grey. Faces of every kind get that look, so that it is no sign of a mask."""
    centre = region.eyes.mean()
    left, right, above, below = eye_distance(region.eyes) * rng.uniform([0.8, 0.8, 0.4, 1.4], [1.5, 1.5, 1.3, 2.1])
    rows = slice(max(int(centre.imag - above), 0), int(centre.imag + below))
    columns = slice(max(int(centre.real - left), 0), int(centre.real + right))
    pixels = np.full_like(region.pixels, 128)
    pixels[rows, columns] = region.pixels[rows, columns]
    return Region(pixels, region.eyes)


def _resized(region: Region, rng: Generator) -> Region:
    """Smaller and out of proportion, as a crop from the web is."""
    across = min(rng.uniform(20, 60) / eye_distance(region.eyes), 1)
    down = across * float(np.exp(rng.normal(0, 0.12)))
    pixels = cv2.resize(region.pixels, None, fx=across, fy=down, interpolation=cv2.INTER_AREA)
    return Region(pixels, across * region.eyes.real + 1j * down * region.eyes.imag)


def _captured(region: Region, spread: float, locator: Locator, rng: Generator) -> Array:
    """The chip of a simulated detection. Half are of poor captures, and half are mirrored."""
    pixels = spoil(region.pixels, eye_distance(region.eyes), rng) if rng.random() < 0.5 else region.pixels
    seen = Region(pixels, jitter(region.eyes, rng, spread))
    return wear_chip(Face.fit(mirrored(seen) if rng.random() < 0.5 else seen, locator.landmarks))


def _fit_dense(examples: _Examples, rng: Generator) -> Pack:
    features = examples.features()
    centre = features.mean(axis=0)
    features -= centre
    network = MLPClassifier(_HIDDEN, alpha=0.1, max_iter=_DENSE_PASSES, random_state=int(rng.integers(2**31)))
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        network.fit(features, examples.worn)
    hidden = network.coefs_[0].astype(np.float16)
    hidden_bias, output_bias = network.intercepts_[0] - centre @ hidden, network.intercepts_[1]
    return {"hidden": hidden, "hidden_bias": hidden_bias, "output": network.coefs_[1], "output_bias": output_bias}


def _wears_sunglasses(face: _Examples, dense: DenseNetwork) -> bool:
    column = list(Accessory).index(Accessory.SUNGLASSES)
    log_odds = dense(face.features())[~face.worn[:, column], column]
    return bool(np.median(sigmoid(log_odds)) > _REAL_SUNGLASSES)


def _fit_mask_network(examples: _Examples, rng: Generator) -> Pack:
    """Only the mask's output is kept, but a network that learns every accessory misses fewer real masks."""
    maps = np.array([wear_maps(chip) for chip in examples.chips])
    weights, biases = initial_parameters(maps.shape[-1], rng)
    optimiser = _AdamW([*weights, *biases])
    order = np.concatenate([rng.permutation(len(maps)) for _ in range(_PASSES)])
    starts = range(0, len(order), _BATCH)
    for start in progress(starts, "learning masks", len(starts), "batch"):
        batch = order[start : start + _BATCH]
        top, left = rng.integers(MAP_SIDE - VIEW_SIDE + 1, size=2)
        views = maps[batch, top : top + VIEW_SIDE, left : left + VIEW_SIDE]
        if rng.random() < 0.5:
            views = views[:, :, ::-1].copy()
        done = (start + len(batch) / 2) / len(order)
        rate = _RATE * min(done / 0.1, (1 - done) / 0.9)  # It rises for a tenth of the way, and then falls to 0.
        optimiser.step(loss_gradients(views, examples.worn[batch], weights, biases), rate)
    pack = {f"filters{i}": weights[i] for i in range(len(LAYERS))}
    pack |= {f"filters{i}_bias": biases[i] for i in range(len(LAYERS))}
    return pack | {
        "mask_output": weights[-1][:, MASK_COLUMN],
        "mask_output_bias": np.array(biases[-1][MASK_COLUMN] + _MASK_LEAN / (1 - _DENSE_SHARE)),
        "mask_dense_share": np.array(_DENSE_SHARE),
    }


def initial_parameters(channels: int, rng: Generator) -> tuple[list[Array], list[Array]]:
    """The weights and the biases of each layer, and then of the output."""
    weights, biases = [], []
    for layer in LAYERS:
        inputs = layer.side**2 * channels
        weights.append(rng.normal(0, np.sqrt(2 / inputs), (inputs, layer.filters)).astype(np.float32))
        biases.append(np.zeros(layer.filters, np.float32))
        channels = layer.filters
    weights.append(rng.normal(0, np.sqrt(1 / channels), (channels, len(Accessory))).astype(np.float32))
    biases.append(np.full(len(Accessory), -1.8, np.float32))  # Each accessory is on about one face in seven.
    return weights, biases


def loss_gradients(views: Array, worn: Array, weights: Sequence[Array], biases: Sequence[Array]) -> list[Array]:
    """Of the mean cross-entropy, by back-propagation: for each of the weights, and then for each of the biases."""
    maps, patches = [views], []
    for i, layer in enumerate(LAYERS):
        answers, seen = convolve(maps[i], layer, weights[i], biases[i])
        maps.append(answers)
        patches.append(seen)
    pooled = maps[-1].mean(axis=(1, 2))
    errors = (sigmoid(pooled @ weights[-1] + biases[-1]) - worn) / len(views)
    of_weights, of_biases = [pooled.T @ errors], [errors.sum(axis=0)]
    of_maps = (errors @ weights[-1].T)[:, None, None] / maps[-1].shape[1] ** 2
    for i, layer in reversed(list(enumerate(LAYERS))):
        errors = of_maps * (maps[i + 1] > 0)
        rows = errors.reshape(-1, layer.filters)
        of_weights.insert(0, patches[i].T @ rows)
        of_biases.insert(0, np.ones(len(rows), rows.dtype) @ rows)  # A product sums columns faster than `sum` does.
        if i:
            of_maps = _passed_back(errors, layer, weights[i], maps[i])
    return [*of_weights, *of_biases]


def _passed_back(errors: Array, layer: Layer, weights: Array, inputs: Array) -> Array:
    """The gradient for a layer's inputs, from that for its answers."""
    gradient = np.zeros_like(inputs)
    taps = weights.reshape(layer.side, layer.side, -1, layer.filters)
    reach = layer.stride * errors.shape[1]
    for row, column in np.ndindex(layer.side, layer.side):
        under_tap = gradient[:, row : row + reach : layer.stride, column : column + reach : layer.stride]
        under_tap += (errors.reshape(-1, layer.filters) @ taps[row, column].T).reshape(under_tap.shape)
    return gradient


class _AdamW:
    """Adam with decoupled weight decay. It changes the parameters in place."""

    def __init__(self, parameters: Sequence[Array]) -> None:
        self._moments = [(each, np.zeros_like(each), np.zeros_like(each)) for each in parameters]

    def step(self, gradients: Sequence[Array], rate: float) -> None:
        for (parameter, mean, mean_square), gradient in zip(self._moments, gradients, strict=True):
            mean += 0.1 * (gradient - mean)
            mean_square += 0.01 * (gradient * gradient - mean_square)
            parameter -= rate * (mean / (np.sqrt(mean_square) + 1e-8) + _DECAY * parameter)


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
