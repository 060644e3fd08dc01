"""An expert turns a face into enrolment parameters, and scores a face against them."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Protocol

import numpy as np

from edge.arrays import Array
from edge.bundle.manifest import NetworkCard, TreeCard
from edge.bundle.reader import Bundle
from edge.matching.sample import Observation, Observations, Sample
from edge.matching.tree import Tree
from edge.vision.face import Face
from edge.vision.features import Extractor, reads_colour
from edge.vision.wear import Accessory

EVERY_SCORE = np.array([-np.inf, np.inf])


class Expert(Protocol):
    size: int  # of a template

    def observe(self, features: Array) -> Observation:
        """All the work that needs no claim."""

    def enroll(self, observations: Sequence[Observation]) -> Array:
        """A template (size,)."""

    def score(self, observation: Observation, templates: Array) -> Array:
        """(people,) for templates (people, size). Higher is more alike."""


class TreeExpert:
    """Scores by the mean log-likelihood ratio of the person's model to the world's."""

    _PEOPLE_AT_ONCE = 8  # more would push a large mixture's densities out of the cache

    def __init__(self, bundle: Bundle, name: str, card: TreeCard, threads: int) -> None:
        self._card = card
        self._graph = bundle.graph(name, threads)
        self._world = Tree.from_pack(card.nodes, bundle.pack(name))
        self.size = self._world.flat_means.size

    def observe(self, features: Array) -> Observation:
        return Observation(features, float(self._graph(features, self._world.flat_means[None]).mean()))

    def enroll(self, observations: Sequence[Observation]) -> Array:
        values = np.concatenate([each.values for each in observations])
        return self._world.adapt(values, self._card.relevance, self._card.iterations).flat_means

    def score(self, observation: Observation, templates: Array) -> Array:
        starts = range(0, len(templates), self._PEOPLE_AT_ONCE)
        batches = (templates[start : start + self._PEOPLE_AT_ONCE] for start in starts)
        means: Array = np.concatenate([self._graph(observation.values, batch).mean(axis=1) for batch in batches])
        return means - observation.baseline


class VectorExpert:
    """Its graph makes a unit vector of a face. A template is the direction of a person's mean vector."""

    def __init__(self, bundle: Bundle, name: str, threads: int) -> None:
        self._graph = bundle.graph(name, threads)
        self.size = self._graph.output_width

    def observe(self, features: Array) -> Observation:
        return Observation(self._graph(features)[0])

    def enroll(self, observations: Sequence[Observation]) -> Array:
        total: Array = np.sum([each.values for each in observations], axis=0)
        return total / float(np.linalg.norm(total))

    def score(self, observation: Observation, templates: Array) -> Array:
        scores: Array = templates @ observation.values
        return scores


class NetworkExpert:
    """A score is the product of two faces' vectors, less the commonness of each.

    A template is the plain mean of a person's photos. At unit length, strangers would rise with their number.
    """

    def __init__(self, bundle: Bundle, name: str, threads: int) -> None:
        self._graph = bundle.graph(name, threads)
        self.size = self._graph.output_width - 1

    def observe(self, features: Array) -> Observation:
        (output,) = self._graph(features)
        return Observation(output[:-1], strength=float(output[-1]))

    def enroll(self, observations: Sequence[Observation]) -> Array:
        return np.asarray(np.mean([each.values for each in observations], axis=0))

    def score(self, observation: Observation, templates: Array) -> Array:
        vector, commonness = observation.values[:-1], observation.values[-1]
        scores: Array = templates[:, :-1] @ vector - templates[:, -1] - commonness
        return scores


def _expert(bundle: Bundle, name: str, threads: int) -> Expert:
    match bundle.manifest.experts[name]:
        case TreeCard() as card:
            return TreeExpert(bundle, name, card, threads)
        case NetworkCard():
            return NetworkExpert(bundle, name, threads)
    return VectorExpert(bundle, name, threads)


class ExpertSet:
    """A bundle's experts. A template is theirs end to end, NaN where one saw no photo, then what the person wore."""

    def __init__(self, bundle: Bundle, threads: int = 1) -> None:
        cards, self._extract = bundle.manifest.experts, Extractor(bundle, threads)
        self.members = [_expert(bundle, name, threads) for name in cards]
        self._reads = [(card.features, reads_colour(card.features)) for card in cards.values()]
        sizes = [*(expert.size for expert in self.members), len(Accessory) if bundle.has_pack("wear") else 0]
        *self._parts, self._wear = (slice(*ends) for ends in pairwise(accumulate(sizes, initial=0)))
        self._discounts = bundle.pack("discounts")["discounts"] if bundle.has_pack("discounts") else None
        self.size = sum(sizes)
        self._is_second = [isinstance(card, NetworkCard) and card.second for card in cards.values()]
        self._unsure = bundle.pack("unsure")["scores"] if bundle.has_pack("unsure") else EVERY_SCORE

    def observe(self, face: Face) -> Observations:
        """A second network has none yet: it is run when a template or an unsure score needs it."""
        return tuple(None if is_second else self._observed(face, i) for i, is_second in enumerate(self._is_second))

    def _observed(self, face: Face, i: int) -> Observation | None:
        features, reads_colour = self._reads[i]
        return None if reads_colour and not face.coloured else self.members[i].observe(self._extract(face, features))

    def _observation(self, sample: Sample, i: int) -> Observation | None:
        return self._observed(sample.face, i) if self._is_second[i] and sample.face else sample.observations[i]

    def enroll(self, samples: Sequence[Sample]) -> Array:
        template = np.full(self.size, np.nan, np.float32)
        for i, (expert, part) in enumerate(zip(self.members, self._parts, strict=True)):
            observations = (self._observation(sample, i) for sample in samples)
            seen = [each for each in observations if each is not None]
            if seen:
                template[part] = expert.enroll(seen)
        if samples:
            template[self._wear] = np.mean([sample.wear for sample in samples], axis=0)
        return template

    def score(self, sample: Sample, templates: Array, *, second_opinions: bool = True) -> Array:
        """(people, experts), NaN where an expert has no observation or no template, or was not asked."""
        scores = np.full((len(templates), len(self.members)), np.nan)
        if not sample.observations:
            return scores
        # What both wear is no likeness of their faces.
        worn = None if self._discounts is None else templates[:, self._wear] @ (sample.wear[:, None] * self._discounts)
        for i, expert in enumerate(self.members):
            parts = templates[:, self._parts[i]]
            asked = ~np.isnan(parts[:, 0])
            if self._is_second[i]:
                asked &= second_opinions & is_unsure(scores[:, 0], self._unsure)
            if asked.any() and (seen := self._observation(sample, i)):
                scores[asked, i] = expert.score(seen, parts if asked.all() else parts[asked])
            if worn is not None:
                scores[:, i] -= worn[:, i]
        return scores


def is_unsure(first_scores: Array, unsure: Array) -> Array:
    """Whether the first expert's scores lie between those two, where a second network is asked."""
    return np.asarray((unsure[0] <= first_scores) & (first_scores <= unsure[1]))
