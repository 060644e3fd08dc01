"""The graph of a mixture or a network: exact inference, with the person's means as an input."""

import numpy as np

from edge.arrays import Array
from edge.graph import Graph
from edge.matching.tree import Tree
from export.builder import Builder
from export.checks import require_close


def tree_graph(tree: Tree) -> bytes:
    """Observations (count, dimensions) and flat means (people, size) -> log-likelihoods (people, count)."""
    b = Builder("tree")
    x = b.input("observations", ["count", tree.columns[-1].stop])
    flat = b.input("means", ["people", tree.flat_means.size])
    terms: list[list[str]] = [[] for _ in tree.nodes]  # of log p(all below | state): (people, count, states)
    start = 0
    for i, variance in enumerate(tree.variances):
        if variance.size:
            columns = tree.columns[i]
            part = b("Slice", x, [columns.start], [columns.stop], [1]) if len(tree.nodes) > 1 else x
            means = b("Slice", flat, [start], [start + variance.size], [1])
            terms[i].append(_log_densities(b, part, b("Reshape", means, [-1, *variance.shape]), variance))
            start += variance.size
    for i in reversed(range(len(tree.nodes))):
        below = b("Sum", *terms[i]) if len(terms[i]) > 1 else terms[i][0]
        message = _log_sum_exp(b, b("Add", b("Unsqueeze", below, [2]), np.log(tree.tables[i])))
        if i:
            terms[tree.parents[i]].append(message)
    return b.finish(b("Squeeze", message, [2]), ["people", "count"])


def _log_densities(b: Builder, x: str, means: str, variance: Array) -> str:
    """(people, count, states), from x (count, dimensions) and means (people, states, dimensions)."""
    weights = b("Mul", means, 1 / variance)
    cross = b("MatMul", x, b("Transpose", weights, perm=[0, 2, 1]))
    of_x = b("Gemm", b("Mul", x, x), -0.5 / variance.T, -0.5 * np.log(2 * np.pi * variance).sum(axis=1))
    of_means = b("Unsqueeze", b("ReduceSum", b("Mul", weights, means), [2], keepdims=0), [1])
    return b("Add", b("Add", cross, b("Mul", of_means, -0.5)), of_x)


def _log_sum_exp(b: Builder, values: str) -> str:
    """Over the last axis. onnxruntime vectorises LogSoftmax, and not ReduceLogSumExp."""
    peak, log_share = (
        b("ReduceMax", each, axes=[-1], keepdims=0) for each in (values, b("LogSoftmax", values, axis=-1))
    )
    return b("Sub", peak, log_share)


def check_tree(name: str, graph: bytes, tree: Tree) -> None:
    """Scores draws from the model, against the world model and against a person adapted to them."""
    rng = np.random.default_rng(0)
    draws = []
    for mean, variance in zip(tree.means, tree.variances, strict=True):
        states = rng.integers(len(mean), size=64)
        draws.append(rng.normal(mean[states], 1.5 * np.sqrt(variance[states])))
    x = np.hstack(draws)
    models = [tree, tree.adapt(x, relevance=1, iterations=1)]
    got = Graph(graph)(x.astype(np.float32), np.stack([model.flat_means for model in models]))
    require_close(name, got, np.stack([model.log_likelihoods(x) for model in models]))
