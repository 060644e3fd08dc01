"""How far MAP moves a model's means toward one face, in numpy and as a graph.

The model is a Bayesian network of a hidden root over like children, each of which emits its part of an observation.
A Gaussian mixture is the one with a single child, under a root of one state.
"""

from typing import NamedTuple

import numpy as np

from edge.arrays import Array, Pack
from edge.bundle.manifest import Node
from edge.matching.tree import NEGLIGIBLE
from edge.vision.textures import PATCHES
from export.graphs.builder import Builder

RELEVANCE = 2.0
_ROOT_STATES, _STATES = 3, 4


def mixture_nodes(components: int) -> list[Node]:
    return [Node("mixture", None, components, ("placed-blocks",))]


def network_nodes(feature: str) -> list[Node]:
    children = (Node(f"patch{i}", "root", _STATES, (feature,)) for i in range(PATCHES))
    return [Node("root", None, _ROOT_STATES), *children]


class Star(NamedTuple):
    prior: Array  # (root's states,)
    tables: Array  # (children, root's states, states)
    means: Array  # (children, states, dimensions)
    variances: Array

    @classmethod
    def of(cls, pack: Pack) -> "Star | None":
        """From the pack of a Tree of either kind of nodes."""
        children = [key.removesuffix(".mean") for key in pack if key.endswith(".mean") and key != "root.mean"]
        if not children:
            return None
        stacked = (np.stack([pack[f"{child}.{part}"] for child in children]) for part in ("table", "mean", "variance"))
        return cls(pack.get("root.table", np.ones((1, 1), np.float32))[0], *stacked)

    @property
    def width(self) -> int:
        """Of an observation."""
        return int(self.means.shape[0] * self.means.shape[2])

    @property
    def kernels(self) -> tuple[Array, Array]:
        """log N(x; mean, variance) = [x, x^2] @ weights + offset, for each child."""
        weights = np.concatenate([self.means / self.variances, -0.5 / self.variances], axis=2).swapaxes(1, 2)
        offsets = -0.5 * (self.means**2 / self.variances + np.log(self.variances)).sum(axis=2)
        return weights, offsets[:, None]

    def supervectors(self, faces: Array) -> Array:
        """(faces, count, width) -> (faces, children * states, dimensions), in standard deviations."""
        (weights, offsets), (children, _, dimensions) = self.kernels, self.means.shape
        x = faces.reshape(*faces.shape[:2], children, dimensions).swapaxes(1, 2)
        likelihoods = _softmax(np.concatenate([x, x * x], axis=3) @ weights + offsets)
        messages = likelihoods @ self.tables.swapaxes(1, 2)
        root = _softmax(np.log(messages).sum(axis=1, keepdims=True) + np.log(self.prior))
        posteriors = (likelihoods * ((root / messages) @ self.tables)).swapaxes(2, 3)
        counts = posteriors.sum(axis=3, keepdims=True)
        moved = (posteriors @ x - counts * self.means) / (counts + RELEVANCE) / np.sqrt(self.variances)
        return np.asarray(moved.reshape(len(faces), -1, dimensions))

    def add_to(self, b: Builder, face: str) -> str:
        """The same of one face."""
        (weights, offsets), (children, _, dimensions) = self.kernels, self.means.shape
        x = b("Transpose", b("Reshape", face, [-1, children, dimensions]), perm=[1, 0, 2])
        powers = b("Concat", x, b("Mul", x, x), axis=2)
        likelihoods = b("Softmax", b("Add", b("MatMul", powers, weights), offsets))
        messages = b("MatMul", likelihoods, self.tables.swapaxes(1, 2))
        root = b("Softmax", b("Add", b("ReduceSum", b("Log", messages), [0]), np.log(self.prior)))
        posteriors = b("Mul", likelihoods, b("MatMul", b("Div", root, messages), self.tables))
        posteriors = b("Transpose", posteriors, perm=[0, 2, 1])
        counts = b("ReduceSum", posteriors, [2])
        moved = b(
            "Div", b("Sub", b("MatMul", posteriors, x), b("Mul", counts, self.means)), b("Add", counts, RELEVANCE)
        )
        return b("Reshape", b("Mul", moved, self.variances**-0.5), [-1, dimensions])


def _softmax(logs: Array) -> Array:
    values = np.exp(np.maximum(logs - logs.max(axis=-1, keepdims=True), NEGLIGIBLE / 2))
    return np.asarray(values / values.sum(axis=-1, keepdims=True))
