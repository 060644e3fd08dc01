"""One generative model: a tree of discrete hidden nodes that emit diagonal Gaussian observations.

A Gaussian mixture is the tree with one node. The door needs this arithmetic to enrol; it scores through
the graph that `export.graphs.trees` builds from the same parameters.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, pairwise

import numpy as np
from msgspec import Struct

from edge.arrays import Array, Pack
from edge.bundle.manifest import Node

NEGLIGIBLE = -60.0  # log of a relative density; lower ones would be denormal numbers, which are slow
_BATCH = 2048  # observations at a time, so that the work stays in the processor's cache


class Statistics(Struct, frozen=True):
    """Sufficient statistics, a list entry for each node. Those of two batches add."""

    count: int
    log_likelihood: float  # summed over the observations
    pairs: list[Array]  # (parent's states, states) expected counts
    moments: list[Array]  # (states, 2 * dimensions): sums of x, then of x squared

    def __add__(self, other: "Statistics") -> "Statistics":
        return Statistics(
            self.count + other.count,
            self.log_likelihood + other.log_likelihood,
            [a + b for a, b in zip(self.pairs, other.pairs, strict=True)],
            [a + b for a, b in zip(self.moments, other.moments, strict=True)],
        )


@dataclass(frozen=True)
class Tree:
    nodes: Sequence[Node]
    tables: list[Array]  # P(state | parent's state); the root's has one row
    means: list[Array]  # (states, dimensions); no columns where a node emits nothing
    variances: list[Array]

    @classmethod
    def from_pack(cls, nodes: Sequence[Node], pack: Pack) -> "Tree":
        return cls(nodes, *([pack[f"{n.name}.{part}"] for n in nodes] for part in ("table", "mean", "variance")))

    def to_pack(self) -> Pack:
        parts = {"table": self.tables, "mean": self.means, "variance": self.variances}
        return {f"{n.name}.{part}": each[i] for part, each in parts.items() for i, n in enumerate(self.nodes)}

    @cached_property
    def parents(self) -> list[int]:
        """Indices into `nodes`; -1 for the root."""
        names = [node.name for node in self.nodes]
        return [-1 if node.parent is None else names.index(node.parent) for node in self.nodes]

    @cached_property
    def columns(self) -> list[slice]:
        """Each node's part of an observation."""
        return [slice(*ends) for ends in pairwise(accumulate((m.shape[1] for m in self.means), initial=0))]

    @cached_property
    def flat_means(self) -> Array:
        """All the means in one row: a person's template, and the graph's second input."""
        return np.concatenate([mean.ravel() for mean in self.means], dtype=np.float32)

    @cached_property
    def kernels(self) -> list[tuple[Array, Array]]:
        """log N(x; mean, variance) = [x, x^2] @ weights + offset."""
        return [
            (np.hstack([m / v, -0.5 / v]).T.copy(), -0.5 * (m**2 / v + np.log(2 * np.pi * v)).sum(axis=1))
            for m, v in zip(self.means, self.variances, strict=True)
        ]

    def log_likelihoods(self, x: Array) -> Array:
        return self._upward(x)[0]

    def statistics(self, x: Array) -> Statistics:
        """The E-step for observations (count, dimensions)."""
        first, *rest = (self._downward(x[start : start + _BATCH]) for start in range(0, len(x), _BATCH))
        return sum(rest, first)

    def _upward(self, x: Array) -> tuple[Array, list[Array], list[Array], list[Array]]:
        """Log-likelihoods, and by node: [x, x^2], scaled p(all below | state), p(all below | parent's)."""
        powers = [np.hstack([x[:, part], x[:, part] ** 2]) for part in self.columns]
        below = [each @ weights + offset for each, (weights, offset) in zip(powers, self.kernels, strict=True)]
        messages = []
        for i in reversed(range(len(self.nodes))):
            peak = below[i].max(axis=1, keepdims=True)
            below[i] -= peak
            np.exp(np.maximum(below[i], NEGLIGIBLE, out=below[i]), out=below[i])
            messages.append(below[i] @ self.tables[i].T)
            log_message = np.log(messages[-1]) + peak
            if i:
                below[self.parents[i]] += log_message
        return log_message[:, 0], powers, below, messages[::-1]

    def _downward(self, x: Array) -> Statistics:
        log_likelihoods, powers, posteriors, messages = self._upward(x)
        pairs = []
        moments = []
        for i, table in enumerate(self.tables):
            ratio = (posteriors[self.parents[i]] if i else 1) / messages[i]
            pairs.append((ratio.T @ posteriors[i]).astype(np.float64) * table)
            posteriors[i] *= ratio @ table if ratio.shape[1] > 1 else ratio * table
            moments.append((posteriors[i].T @ powers[i]).astype(np.float64))
        return Statistics(len(x), float(log_likelihoods.sum(dtype=np.float64)), pairs, moments)

    def adapt(self, x: Array, relevance: float, iterations: int) -> "Tree":
        """Adapts the means alone, by MAP. The prior stays this model; only the responsibilities move."""
        person = self
        for _ in range(iterations):
            seen = person.statistics(x)
            means = [
                (moments[:, : prior.shape[1]] + relevance * prior) / (pairs.sum(axis=0)[:, None] + relevance)
                for prior, pairs, moments in zip(self.means, seen.pairs, seen.moments, strict=True)
            ]
            person = replace(self, means=[mean.astype(x.dtype) for mean in means])
        return person
