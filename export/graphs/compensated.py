"""The graph of an expert that takes a person's own variation out of its features.

The features are patches (or a mixture's statistics, a patch for each component). Each patch is whitened and
reduced by itself; then the directions in which whole faces vary within a person are damped.
"""

import numpy as np

from edge.arrays import Array, Pack
from edge.bundle.graph import Graph
from edge.bundle.manifest import Node
from edge.matching.tree import Tree
from export.graphs.builder import Builder
from export.graphs.checks import require_close
from export.graphs.eigenfaces import unit

RELEVANCE = 2.0


def mixture_nodes(components: int) -> list[Node]:
    return [Node("mixture", None, components, ("placed-blocks",))]


def mixture_of(pack: Pack) -> Tree | None:
    return Tree.from_pack(mixture_nodes(len(pack["mixture.mean"])), pack) if "mixture.mean" in pack else None


def supervector(mixture: Tree, blocks: Array) -> Array:
    """(components, dimensions): how far MAP moves each mean toward one face, in standard deviations."""
    moved: Array = (mixture.adapt(blocks, RELEVANCE, 1).means[0] - mixture.means[0]) / np.sqrt(mixture.variances[0])
    return moved


def reduce_patches(pack: Pack, patches: Array) -> Array:
    """(faces, patches, dimensions) -> (faces, patches * kept)."""
    reduced: Array = (patches - pack["centre"]).swapaxes(0, 1) @ pack["local"].astype(np.float32)
    return reduced.swapaxes(0, 1).reshape(len(patches), -1)


def compensate(pack: Pack, features: Array) -> Array:
    mixture = mixture_of(pack)
    x = reduce_patches(pack, (supervector(mixture, features) if mixture else features)[None])
    nuisance = pack["nuisance"].astype(np.float32)
    return unit(x - x @ nuisance @ nuisance.T)


def compensated_graph(name: str, pack: Pack) -> bytes:
    mixture, rng, b = mixture_of(pack), np.random.default_rng(0), Builder(name)
    x = b.input("features", ["count", pack["centre"].shape[1]])
    if mixture:
        x = _supervector(b, x, mixture)
        features = rng.normal(mixture.means[0], np.sqrt(mixture.variances[0])).astype(np.float32)
    else:
        features = rng.normal(pack["centre"], 0.1).astype(np.float32)
    x = b("Reshape", b("MatMul", b("Unsqueeze", b("Sub", x, pack["centre"]), [1]), pack["local"]), [1, -1])
    nuisance = b.constant(pack["nuisance"])
    x = b("Sub", x, b("Gemm", b("MatMul", x, nuisance), nuisance, transB=1))
    graph = b.finish(b("LpNormalization", x), [1, len(pack["nuisance"])])
    require_close(name, Graph(graph)(features), compensate(pack, features))
    return graph


def _supervector(b: Builder, x: str, mixture: Tree) -> str:
    (weights, offset), means = mixture.kernels[0], mixture.means[0]
    powers = b("Concat", x, b("Mul", x, x), axis=1)
    posteriors = b("Transpose", b("Softmax", b("Gemm", powers, weights, offset + np.log(mixture.tables[0][0]))))
    counts = b("ReduceSum", posteriors, [1])
    moved = b("Div", b("Sub", b("MatMul", posteriors, x), b("Mul", counts, means)), b("Add", counts, RELEVANCE))
    return b("Mul", moved, mixture.variances[0] ** -0.5)
