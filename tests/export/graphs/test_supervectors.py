import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from edge.bundle.graph import Graph
from edge.bundle.manifest import Node
from export.graphs.builder import Builder
from export.graphs.supervectors import RELEVANCE, Star
from trainer.models.em import initial_tree


@settings(max_examples=15)
@given(st.integers(0, 4), st.integers(0, 99))
def test_a_supervector_and_its_graph_are_the_tree_s_own_adaptation(children, seed):
    rng, count = np.random.default_rng(seed), max(children, 1)
    nodes = [Node("root", None, 2), *(Node(f"patch{i}", "root", 3, ("x",)) for i in range(children))]
    nodes, widths = (nodes, [0, *[5] * children]) if children else ([Node("mixture", None, 3, ("x",))], [5])
    tree = initial_tree(nodes, widths, rng.normal(size=(200, 5 * count)).astype(np.float32), rng)
    face = rng.normal(size=(9, 5 * count)).astype(np.float32)
    adapted = tree.adapt(face, RELEVANCE, 1)
    moves = zip(adapted.means, tree.means, tree.variances, strict=True)
    expected = np.concatenate([(after - before) / np.sqrt(spread) for after, before, spread in moves if after.size])
    star, b = Star.of(tree.to_pack()), Builder("star")
    graph = Graph(b.finish(star.add_to(b, b.input("face", ["count", star.width])), [3 * count, 5]))
    np.testing.assert_allclose([star.supervectors(face[None])[0], graph(face)], [expected] * 2, atol=1e-3)
