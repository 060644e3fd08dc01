"""The graphs of experts that make a unit vector of a face."""

import numpy as np

from edge.arrays import Array, Pack
from edge.graph import Graph
from export.builder import Builder
from export.checks import require_close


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


def finish_with_projection(b: Builder, x: str, pack: Pack) -> bytes:
    outputs, start = [], 0
    for centre, axes in branches(pack):
        part = b("Sub", b("Slice", x, [start], [start + len(centre)], [1]), centre)
        outputs.append(b("LpNormalization", b("MatMul", part, axes)))
        start += len(centre)
    width = sum(axes.shape[1] for _, axes in branches(pack))
    return b.finish(b("LpNormalization", b("Concat", *outputs, axis=1)), [1, width])


def eigenface_graph(name: str, pack: Pack) -> bytes:
    centre = np.concatenate([centre for centre, _ in branches(pack)])
    b = Builder(name)
    graph = finish_with_projection(b, b.input("pixels", [1, len(centre)]), pack)
    x = np.random.default_rng(0).normal(centre, 1, (1, len(centre))).astype(np.float32)
    require_close(name, Graph(graph)(x), project(pack, x))
    return graph
