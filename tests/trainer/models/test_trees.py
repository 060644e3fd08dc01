from itertools import islice, permutations, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logsumexp, softmax
from scipy.stats import norm

from edge.bundle.graph import Graph
from edge.bundle.manifest import Node
from edge.matching.tree import Tree
from export.graphs.trees import tree_graph
from trainer.models.bayesian_networks import network
from trainer.models.em import improve, initial_tree
from trainer.settings import Networks

seeds = st.integers(0, 2**16)


def random_tree(rng):
    count = int(rng.integers(1, 6))
    parents = [None, *(int(rng.integers(i)) for i in range(1, count))]
    states = rng.integers(1, 4, count)
    widths = [int(rng.integers(i not in parents, 3)) for i in range(count)]  # only inner nodes may emit nothing
    nodes = [Node(str(i), None if p is None else str(p), int(states[i])) for i, p in enumerate(parents)]
    tables = [rng.dirichlet(np.ones(k), 1 if p is None else states[p]) for k, p in zip(states, parents, strict=True)]
    shapes = list(zip(states, widths, strict=True))
    return Tree(nodes, tables, [rng.normal(0, 2, s) for s in shapes], [rng.uniform(0.3, 2, s) for s in shapes])


def draw(tree, count, rng):
    states, parts = [], []
    for table, parent, mean, variance in zip(tree.tables, tree.parents, tree.means, tree.variances, strict=True):
        rows = table[states[parent] if parent >= 0 else np.zeros(count, int)]
        states.append((rng.random((count, 1)) > rows.cumsum(axis=1)[:, :-1]).sum(axis=1))
        parts.append(rng.normal(mean[states[-1]], variance[states[-1]] ** 0.5))
    return np.hstack(parts)


def enumerated(tree, x):
    """Every assignment of states, and log p(x, assignment) for each."""
    assignments = list(product(*(range(node.states) for node in tree.nodes)))
    joint = np.zeros((len(assignments), len(x)))
    for row, states in zip(joint, assignments, strict=True):
        for i, (state, parent) in enumerate(zip(states, tree.parents, strict=True)):
            row += np.log(tree.tables[i][states[parent] if i else 0, state])
            row += norm.logpdf(x[:, tree.columns[i]], tree.means[i][state], tree.variances[i][state] ** 0.5).sum(axis=1)
    return np.array(assignments), joint


@given(seeds)
def test_likelihoods_equal_enumeration_in_numpy_and_from_the_graph(seed):
    tree = random_tree(rng := np.random.default_rng(seed))
    x = 2 * draw(tree, 9, rng)
    person = tree.adapt(x, 1, 1)
    expected = [logsumexp(enumerated(each, x)[1], axis=0) for each in (tree, person)]
    np.testing.assert_allclose(tree.log_likelihoods(x), expected[0], rtol=1e-9)
    got = Graph(tree_graph(tree))(x.astype(np.float32), np.stack([tree.flat_means, person.flat_means]))
    np.testing.assert_allclose(got, expected, rtol=1e-4, atol=1e-4)


@given(seeds)
def test_expected_counts_equal_enumeration(seed):
    tree = random_tree(rng := np.random.default_rng(seed))
    x = draw(tree, 9, rng)
    assignments, joint = enumerated(tree, x)
    seen = tree.statistics(x[:4]) + tree.statistics(x[4:])
    for i, parent in enumerate(tree.parents):
        expected = np.zeros_like(tree.tables[i])
        np.add.at(expected, (assignments[:, parent] if i else 0, assignments[:, i]), softmax(joint, axis=0).sum(axis=1))
        np.testing.assert_allclose(seen.pairs[i], expected, atol=1e-9)


def fit(truth, x, passes, rng):
    start = initial_tree(truth.nodes, [mean.shape[1] for mean in truth.means], x, rng)
    return list(islice(improve(start, lambda tree: tree.statistics(x)), passes))


@given(seeds)
def test_em_never_lowers_the_likelihood(seed):
    truth = random_tree(rng := np.random.default_rng(seed))
    steps = fit(truth, draw(truth, 400, rng), 12, rng)
    assert np.diff([likelihood for _, likelihood in steps]).min() > -1e-6


def test_em_recovers_a_known_tree():
    nodes = [Node("root", None, 2), *(Node(name, "root", 2) for name in "abc")]
    tables = [np.array([[0.3, 0.7]]), *(np.array([[p, 1 - p], [0.15, 0.85]]) for p in (0.9, 0.8, 0.7))]
    means = [np.zeros((2, 0)), *(np.array([[-m, 0.0], [m, 1.0]]) for m in (2, 2.5, 3))]
    truth = Tree(nodes, tables, means, [np.full(mean.shape, 0.8) for mean in means])
    rng = np.random.default_rng(0)
    found = fit(truth, draw(truth, 20_000, rng), 80, rng)[-1][0]
    root = min(permutations(range(2)), key=lambda order: found.tables[0][0, order[0]])
    assert found.tables[0][0, root] == pytest.approx([0.3, 0.7], abs=0.03)
    for i in (1, 2, 3):
        order = np.argsort(found.means[i][:, 0])
        assert found.means[i][order] == pytest.approx(means[i], abs=0.05)
        assert found.variances[i] == pytest.approx(truth.variances[i], abs=0.05)
        assert found.tables[i][np.ix_(root, order)] == pytest.approx(tables[i], abs=0.04)


def test_several_colour_spaces_share_their_hidden_nodes():
    one, two = (network("both-hsv", Networks(colour_spaces=spaces)) for spaces in (("hsv",), ("hsv", "lab")))
    assert len(one) == len(two) == 22
    assert two[-1].emits == ("face/hsv", "face/lab")
