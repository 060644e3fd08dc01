"""Tells a face from a picture of one, in single frames. As with identity, it is sure or it does not say."""

from collections.abc import Sequence
from weakref import WeakKeyDictionary

import numpy as np

from edge.bundle.graph import Graph
from edge.bundle.manifest import LivenessCard
from edge.matching.sample import Sample

_LIVE = 1  # among each network's outputs
_TINY = 1e-12


class PassiveCheck:
    def __init__(self, card: LivenessCard, graph: Graph) -> None:
        self._card, self._graph = card, graph
        self._known: WeakKeyDictionary[Sample, float] = WeakKeyDictionary()

    def probability(self, sample: Sample) -> float:
        """That a sample with surroundings shows a live face: the mean of the networks'."""
        if sample not in self._known:
            assert sample.surroundings is not None
            logits = self._graph(sample.surroundings).astype(np.float64)
            odds = np.exp(logits - logits.max(axis=1, keepdims=True))
            self._known[sample] = float((odds[:, _LIVE] / odds.sum(axis=1)).mean())
        return self._known[sample]

    def verdict(self, samples: Sequence[Sample]) -> bool | None:
        """By the frames' geometric mean, which one lucky frame of a picture cannot lift far.

        Only frames good enough to enrol can show a picture for sure: poor live ones score low too.
        """
        seen = [each for each in samples if each.surroundings is not None and each.usable]
        if not seen:
            return None
        card, mean = self._card, np.exp(np.mean(np.log([self.probability(each) + _TINY for each in seen])))
        if mean >= (card.live_above if len(seen) > 1 else card.live_alone_above):
            return True
        return False if mean < card.picture_below and any(each.enrolment_fault is None for each in seen) else None
