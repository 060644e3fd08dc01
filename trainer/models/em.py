"""Expectation-maximisation for every tree, over streamed sufficient statistics."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
from numpy.random import Generator
from sklearn.cluster import kmeans_plusplus
from sklearn.metrics import pairwise_distances_argmin

from edge.arrays import Array
from edge.bundle.manifest import Node
from edge.matching.tree import Statistics, Tree

VARIANCE_FLOOR = 0.01  # as a share of each dimension's variance over all the data
_PSEUDO_COUNT = 1e-3  # keeps every state possible, and an empty one defined


def initial_tree(nodes: Sequence[Node], widths: Sequence[int], sample: Array, rng: Generator) -> Tree:
    """Gives each node the k-means++ clusters of all that is observed below it."""
    blank = [np.zeros((node.states, width)) for node, width in zip(nodes, widths, strict=True)]
    shape = Tree(nodes, [], blank, blank)
    below = [list(range(part.start, part.stop)) for part in shape.columns]
    for i in range(len(nodes) - 1, 0, -1):
        below[shape.parents[i]] += below[i]
    standard = (sample - sample.mean(axis=0)) / (sample.std(axis=0) + 1e-6)
    members: list[Array] = []
    for node, columns in zip(nodes, below, strict=True):
        seen = standard[:, columns]
        centres, _ = kmeans_plusplus(seen, node.states, random_state=int(rng.integers(2**31)))
        members.append(np.eye(node.states, dtype=np.float32)[pairwise_distances_argmin(seen, centres)])
    above = [members[parent] if parent >= 0 else np.ones((len(sample), 1)) for parent in shape.parents]
    # One extra observation of everything in each state: a cluster of one point would have no variance.
    powers = [np.hstack([sample[:, part], sample[:, part] ** 2]) for part in shape.columns]
    pairs = [a.T @ m + 1 / a.shape[1] for a, m in zip(above, members, strict=True)]
    moments = [m.T @ p + p.mean(axis=0) for m, p in zip(members, powers, strict=True)]
    return maximise(nodes, Statistics(len(sample), 0, pairs, moments), sample.dtype)


def maximise(nodes: Sequence[Node], seen: Statistics, dtype: np.dtype[np.floating]) -> Tree:
    """The M-step."""
    tables, means, variances = [], [], []
    for pairs, moments in zip(seen.pairs, seen.moments, strict=True):
        pairs = pairs + _PSEUDO_COUNT / len(pairs)
        overall = moments.sum(axis=0) / pairs.sum()
        mean, square = np.hsplit((moments + _PSEUDO_COUNT * overall) / pairs.sum(axis=0)[:, None], 2)
        overall_mean, overall_square = np.split(overall, 2)
        floor = VARIANCE_FLOOR * (overall_square - overall_mean**2) + 1e-6
        tables.append((pairs / pairs.sum(axis=1, keepdims=True)).astype(dtype))
        means.append(mean.astype(dtype))
        variances.append(np.maximum(square - mean**2, floor).astype(dtype))
    return Tree(nodes, tables, means, variances)


def improve(tree: Tree, expect: Callable[[Tree], Statistics]) -> Iterator[tuple[Tree, float]]:
    """Each pass's new tree, and the mean log-likelihood of the one before it. The caller stops."""
    while True:
        seen = expect(tree)
        tree = maximise(tree.nodes, seen, tree.tables[0].dtype)
        yield tree, seen.log_likelihood / seen.count
