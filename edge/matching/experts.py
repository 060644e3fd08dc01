"""An expert turns a face into enrolment parameters, and scores a face against them."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from edge.arrays import Array
from edge.bundle import Bundle
from edge.manifest import TreeCard
from edge.matching.tree import Tree
from edge.vision.face import Face
from edge.vision.features import extract


class Observation(NamedTuple):
    values: Array
    baseline: float = 0.0  # L(X | world), where the expert has a world model


class Expert(Protocol):
    size: int  # of a template

    def observe(self, face: Face) -> Observation:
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
        self._features = [feature for node in card.nodes for feature in node.emits]
        self.size = self._world.flat_means.size

    def observe(self, face: Face) -> Observation:
        values = extract(face, self._features)
        return Observation(values, float(self._graph(values, self._world.flat_means[None]).mean()))

    def enroll(self, observations: Sequence[Observation]) -> Array:
        values = np.concatenate([each.values for each in observations])
        return self._world.adapt(values, self._card.relevance, self._card.iterations).flat_means

    def score(self, observation: Observation, templates: Array) -> Array:
        starts = range(0, len(templates), self._PEOPLE_AT_ONCE)
        batches = (templates[start : start + self._PEOPLE_AT_ONCE] for start in starts)
        means: Array = np.concatenate([self._graph(observation.values, batch).mean(axis=1) for batch in batches])
        return means - observation.baseline


class Panel:
    """A bundle's experts. A person's template is theirs, end to end."""

    def __init__(self, bundle: Bundle, threads: int = 1) -> None:
        self.experts: dict[str, Expert] = {
            name: TreeExpert(bundle, name, card, threads) for name, card in bundle.manifest.experts.items()
        }
        self._ends = np.cumsum([expert.size for expert in self.experts.values()])
        self.size = int(self._ends[-1])

    def observe(self, face: Face) -> tuple[Observation, ...]:
        return tuple(expert.observe(face) for expert in self.experts.values())

    def enroll(self, captures: Sequence[Sequence[Observation]]) -> Array:
        by_expert = zip(self.experts.values(), zip(*captures, strict=True), strict=True)
        return np.concatenate([expert.enroll(seen) for expert, seen in by_expert], dtype=np.float32)

    def score(self, observations: Sequence[Observation], templates: Array) -> Array:
        """(people, experts)."""
        parts = zip(self.experts.values(), observations, self._ends, strict=True)
        return np.stack([e.score(seen, templates[:, end - e.size : end]) for e, seen, end in parts], axis=1)
