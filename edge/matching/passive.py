"""What Minivision's networks make of single frames. By themselves they can show a picture, and never a live face."""

from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from enum import StrEnum
from typing import NamedTuple
from weakref import WeakKeyDictionary

import cv2
import numpy as np

from edge.arrays import Array
from edge.bundle.graph import Graph
from edge.bundle.manifest import LivenessCard
from edge.matching.sample import Sample

_LIVE = 1  # the index among each network's outputs
_TINY = 1e-12


class Impression(StrEnum):
    """What a face looks like by the card's fixed bounds, which hold at any camera."""

    PICTURE = "a picture"
    DOUBTFUL = "doubtful"
    PLAUSIBLE = "no sign of a picture"


class Appearance(NamedTuple):
    """How a face comes out at a camera. Paper flattens the last two, and a screen exaggerates the colour."""

    log_odds: float  # the networks' mean log odds of "live"
    log_contrast: float
    log_colour_range: float


class PassiveCheck:
    def __init__(self, card: LivenessCard, graph: Graph) -> None:
        self._card = card
        self._graph = graph
        self._known: WeakKeyDictionary[Sample, Array] = WeakKeyDictionary()
        self._beside = ThreadPoolExecutor(1, "passive check")

    def start(self, surroundings: Array) -> Future[Array]:
        """Runs the networks on another core."""
        return self._beside.submit(self._graph, surroundings)

    def impression(self, samples: Sequence[Sample], *, in_the_doorway: bool = False) -> Impression:
        """It goes by the frames' geometric mean probability, which one lucky frame of a picture cannot lift far.

        Only frames good enough to enrol can show a picture for sure: poor live ones score low too.
        """
        if not (seen := _readable(samples)):
            return Impression.DOUBTFUL
        probabilities = [self._probabilities(each).mean() for each in seen]
        card = self._card
        mean = np.exp(np.mean(np.log(np.add(probabilities, _TINY))))
        if mean >= (card.live_above if in_the_doorway or len(seen) > 1 else card.live_alone_above):
            return Impression.PLAUSIBLE
        is_picture = mean < card.picture_below and any(each.enrolment_fault is None for each in seen)
        return Impression.PICTURE if is_picture else Impression.DOUBTFUL

    def appearance(self, samples: Sequence[Sample]) -> Appearance | None:
        """The mean of the frames that can be read."""
        rows = [self._appearance(each) for each in _readable(samples)]
        return Appearance(*np.mean(rows, axis=0).tolist()) if rows else None

    def _appearance(self, sample: Sample) -> Appearance:
        assert sample.face
        live = self._probabilities(sample)
        means, spreads = cv2.meanStdDev(cv2.cvtColor(sample.face.colour_crop[8:68, 8:56], cv2.COLOR_BGR2YCrCb))
        log_odds = np.mean(np.log(live + _TINY) - np.log(1 - live + _TINY))
        contrast = (spreads[0, 0] + 1) / (means[0, 0] + 1)
        colour_range = spreads[1, 0] + 1
        return Appearance(float(log_odds), float(np.log(contrast)), float(np.log(colour_range)))

    def _probabilities(self, sample: Sample) -> Array:
        """Each network's, that the face is live."""
        if sample not in self._known:
            assert sample.surroundings is not None
            started = sample.passive_logits
            logits = (started.result() if started else self._graph(sample.surroundings)).astype(np.float64)
            odds = np.exp(logits - logits.max(axis=1, keepdims=True))
            self._known[sample] = odds[:, _LIVE] / odds.sum(axis=1)
        return self._known[sample]


def _readable(samples: Sequence[Sample]) -> list[Sample]:
    return [each for each in samples if each.surroundings is not None and each.usable]
