"""The graph that turns a face network's output into what a NetworkExpert compares.

The direction is whitened by its variation within a person, and lengthened where the answer is weak, as poor captures
score low against anybody. A face's commonness is how high the world's strangers score against it, and a child's is
higher still.
"""

import numpy as np

from edge.arrays import Array, Pack
from edge.bundle.graph import Graph
from export.graphs.builder import Builder
from export.graphs.checks import require_close
from export.graphs.eigenfaces import unit

# Chosen on the dev groups of the days and door sets. More of it gains there, and loses on other people.
_COMMONNESS_SHARE = 0.3
_STRENGTHS = 0.75, 1.1  # between which a weak answer is lengthened
_UNSTATED_GAIN_POWER = -0.2  # that of the run folders whose pack has none
_TAIL = 3.0  # standard deviations of the strangers' scores


def directions(pack: Pack, outputs: Array) -> Array:
    return unit(outputs @ pack["whitening"])


def commonness(pack: Pack, whitened: Array) -> Array:
    tail = whitened @ pack["strangers_mean"] + _TAIL * np.linalg.norm(whitened @ pack["strangers_spread"], axis=1)
    return np.asarray(_COMMONNESS_SHARE * tail)


def observed(pack: Pack, youth: Pack, outputs: Array) -> Array:
    """(faces, dimensions + 2): the vector, the commonness less the usual, and the strength."""
    whitened, strength = directions(pack, outputs), np.linalg.norm(outputs, axis=1) / pack["usual_length"]
    vectors = whitened * np.clip(strength, *_STRENGTHS)[:, None] ** pack.get("gain_power", _UNSTATED_GAIN_POWER)
    markdown = np.maximum(unit(outputs) @ youth["direction"] + youth["offset"], 0) if youth else 0
    return np.column_stack([vectors, commonness(pack, whitened) - pack["usual_commonness"] + markdown, strength])


def network_graph(name: str, pack: Pack, youth: Pack) -> bytes:
    """`youth` is empty where the models do not allow for children."""
    b, width = Builder(name), len(pack["whitening"])
    x = b.input("output", [1, width])
    whitened = b("LpNormalization", b("MatMul", x, pack["whitening"]))
    strength = b("Div", b("ReduceL2", x, axes=[1]), pack["usual_length"])
    gain = b("Pow", b("Clip", strength, *_STRENGTHS), pack.get("gain_power", _UNSTATED_GAIN_POWER))
    vector = b("Mul", whitened, gain)
    spread = b("ReduceL2", b("MatMul", whitened, pack["strangers_spread"]), axes=[1])
    tail = b("Add", b("MatMul", whitened, pack["strangers_mean"][:, None]), b("Mul", spread, _TAIL))
    offset = b("Sub", b("Mul", tail, _COMMONNESS_SHARE), pack["usual_commonness"])
    if youth:
        markdown = b("Add", b("MatMul", b("LpNormalization", x), youth["direction"][:, None]), youth["offset"])
        offset = b("Add", offset, b("Relu", markdown))
    graph = b.finish(b("Concat", vector, offset, strength, axis=1), [1, width + 2])
    output = np.random.default_rng(0).normal(0, 0.9 * pack["usual_length"] / width**0.5, (1, width)).astype(np.float32)
    require_close(name, Graph(graph)(output), observed(pack, youth, output))
    return graph
