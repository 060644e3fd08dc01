"""The graph of an expert that takes a person's own variation out of its features.

The features are patches (or a supervector, a patch for each state). Each patch is whitened and
reduced by itself; then the directions in which whole faces vary within a person are damped.
"""

import numpy as np

from edge.arrays import Array, Pack
from edge.bundle.graph import Graph
from export.graphs.builder import Builder
from export.graphs.checks import require_close
from export.graphs.eigenfaces import unit
from export.graphs.supervectors import Star


def reduce_patches(pack: Pack, patches: Array) -> Array:
    """(faces, patches, dimensions) -> (faces, patches * kept)."""
    reduced: Array = (patches - pack["centre"]).swapaxes(0, 1) @ pack["local"].astype(np.float32)
    return reduced.swapaxes(0, 1).reshape(len(patches), -1)


def compensate(pack: Pack, features: Array) -> Array:
    star = Star.of(pack)
    x = reduce_patches(pack, star.supervectors(features[None]) if star else features[None])
    nuisance = pack["nuisance"].astype(np.float32)
    return unit(x - x @ nuisance @ nuisance.T)


def compensated_graph(name: str, pack: Pack) -> bytes:
    star, rng, b = Star.of(pack), np.random.default_rng(0), Builder(name)
    x = b.input("features", ["count", star.width if star else pack["centre"].shape[1]])
    if star:
        x = star.add_to(b, x)
        draws = rng.normal(star.means, np.sqrt(star.variances))
        features = draws.swapaxes(0, 1).reshape(-1, star.width).astype(np.float32)
    else:
        features = rng.normal(pack["centre"], 0.1).astype(np.float32)
    x = b("Reshape", b("MatMul", b("Unsqueeze", b("Sub", x, pack["centre"]), [1]), pack["local"]), [1, -1])
    nuisance = b.constant(pack["nuisance"])
    x = b("Sub", x, b("Gemm", b("MatMul", x, nuisance), nuisance, transB=1))
    graph = b.finish(b("LpNormalization", x), [1, len(pack["nuisance"])])
    require_close(name, Graph(graph)(features), compensate(pack, features))
    return graph
