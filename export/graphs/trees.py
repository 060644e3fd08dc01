"""The graph of a mixture or a network: exact inference, with the person's means as an input."""

import numpy as np

from edge.bundle.graph import Graph
from edge.matching.tree import NEGLIGIBLE, Tree
from export.graphs.builder import Builder
from export.graphs.checks import require_close


def tree_graph(tree: Tree) -> bytes:
    """Observations (count, dimensions) and flat means (people, size) -> log-likelihoods (people, count).

    Like nodes are stacked and worked on together, since a small operator costs mostly its call.
    """
    b = Builder("tree")
    x = b("Transpose", b.input("observations", ["count", tree.columns[-1].stop]))
    flat = b.input("means", ["people", tree.flat_means.size])
    messages: dict[int, tuple[str, int]] = {}  # by node: its stack, (people, nodes, parent's states, count), and place
    for stack in _stacks(tree):
        terms = [_log_densities(b, tree, stack, x, flat)] if tree.means[stack[0]].size else []
        children = [[child for child, parent in enumerate(tree.parents) if parent == i] for i in stack]
        for cousins in zip(*children, strict=True):
            places = [messages[child][1] for child in cousins]
            terms.append(b("Gather", messages[cousins[0]][0], places, axis=1))
        below = b("Sum", *terms) if len(terms) > 1 else terms[0]
        # log sum_k T[p, k] exp(below[k]), with the largest term taken out so that nothing underflows
        peak = b("ReduceMax", below, axes=[2])
        scaled = b("Exp", b("Max", b("Sub", below, peak), NEGLIGIBLE))
        message = b("Add", b("Log", b("MatMul", np.stack([tree.tables[i] for i in stack]), scaled)), peak)
        messages |= {i: (message, place) for place, i in enumerate(stack)}
    return b.finish(b("Squeeze", message, [1, 2]), ["people", "count"])


def _stacks(tree: Tree) -> list[list[int]]:
    """Groups of nodes whose subtrees have the same shape, children first."""
    shapes: dict[int, tuple[object, ...]] = {}
    stacks: dict[tuple[object, ...], list[int]] = {}
    for i in reversed(range(len(tree.nodes))):
        children = (shapes[child] for child, parent in enumerate(tree.parents) if parent == i)
        shapes[i] = tree.tables[i].shape, tree.means[i].shape, *children
        stacks.setdefault(shapes[i], []).insert(0, i)
    return list(stacks.values())


def _log_densities(b: Builder, tree: Tree, stack: list[int], x: str, flat: str) -> str:
    """(people, nodes, states, count), from x (dimensions, count) and the flat means."""
    variances = np.stack([tree.variances[i] for i in stack])
    nodes, states, width = variances.shape
    ends = np.cumsum([0, *(mean.size for mean in tree.means)]).tolist()
    parts = [b("Slice", flat, [ends[i]], [ends[i + 1]], [1]) for i in stack]
    means = b("Reshape", b("Concat", *parts, axis=1), [-1, nodes, states, width])
    seen = b("Gather", x, np.stack([np.arange(tree.columns[i].start, tree.columns[i].stop) for i in stack]))
    weights = b("Mul", means, 1 / variances)
    constant = -0.5 * np.log(2 * np.pi * variances).sum(axis=2, keepdims=True)
    of_means = b("Add", b("MatMul", b("Mul", weights, means), np.full((width, 1), -0.5)), constant)
    of_x = b("MatMul", -0.5 / variances, b("Mul", seen, seen))
    return b("Add", b("Add", b("MatMul", weights, seen), of_means), of_x)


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
