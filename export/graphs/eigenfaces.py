"""The graph of an eigenface expert."""

import numpy as np

from edge.arrays import Array, Pack
from edge.bundle.graph import Graph
from export.graphs.builder import Builder
from export.graphs.checks import require_close


def branches(pack: Pack) -> list[tuple[Array, Array]]:
    """A centre and a projection for each consecutive part of the input."""
    return [(pack[f"centre{i}"], pack[f"projection{i}"]) for i in range(len(pack)) if f"centre{i}" in pack]


def project(pack: Pack, x: Array) -> Array:
    """Each part becomes a unit vector, so that a dot product is the mean of the parts' correlations."""
    ends = np.cumsum([len(centre) for centre, _ in branches(pack)])
    parts = zip(np.hsplit(x, ends[:-1]), branches(pack), strict=True)
    return unit(np.hstack([unit((part - centre) @ axes.astype(np.float32)) for part, (centre, axes) in parts]))


def unit(vectors: Array) -> Array:
    normalised: Array = vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)
    return normalised


def eigenface_graph(name: str, pack: Pack) -> bytes:
    mean = np.concatenate([centre for centre, _ in branches(pack)])
    b = Builder(name)
    x = b.input("pixels", [1, len(mean)])
    outputs, start = [], 0
    for centre, axes in branches(pack):
        part = b("Sub", b("Slice", x, [start], [start + len(centre)], [1]), centre)
        outputs.append(b("LpNormalization", b("MatMul", part, axes)))
        start += len(centre)
    width = sum(axes.shape[1] for _, axes in branches(pack))
    graph = b.finish(b("LpNormalization", b("Concat", *outputs, axis=1)), [1, width])
    pixels = np.random.default_rng(0).normal(mean, 1, (1, len(mean))).astype(np.float32)
    require_close(name, Graph(graph)(pixels), project(pack, pixels))
    return graph
