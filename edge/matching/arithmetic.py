"""Finds how a bundle's network runs fastest on this machine: in integers or in floats, and on how many threads.

Integers gain only where the processor has dot-product instructions.
"""

import os
import time
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from edge.arrays import Array
from edge.bundle.graph import Graph
from edge.bundle.manifest import EmbeddingCard
from edge.bundle.reader import Bundle
from edge.errors import BundleError
from edge.vision.embedding import network_input

_ROUNDS = 5
_MOST_THREADS = 4
_LEAST_GAIN = 1.1
# The agreement of the two graphs' vectors for noise, which is further from their ranges than any face.
_LEAST_COSINE = 0.8


class NetworkTimes(NamedTuple):
    """The network's times, in seconds."""

    integers: float
    floats: float

    @property
    def floats_are_faster(self) -> bool:
        return self.floats < self.integers

    def __str__(self) -> str:
        return (
            f"the network takes {1000 * self.integers:.1f} ms in integers here, "
            f"and {1000 * self.floats:.1f} ms in floats"
        )


def time_network(bundle: Bundle, threads: int) -> NetworkTimes | None:
    """The best of some turns of each graph, since other work only ever adds time. None if there is no choice."""
    card = bundle.manifest.embedding
    if card is None or not bundle.has_float_twin:
        return None
    graphs = [bundle.running_in(floats=floats).graph("network", threads) for floats in (False, True)]
    chip = _noise(card)
    try:
        first, second = (graph(chip).ravel() for graph in graphs)
        agree = first @ second >= _LEAST_COSINE * np.linalg.norm(first) * np.linalg.norm(second)
    except Exception as error:  # onnxruntime's errors share no narrower base
        raise BundleError(f"the bundle fails its self-test: {error}") from error
    if not agree:
        raise BundleError("the bundle fails its self-test: its network answers differently in integers and in floats")
    return NetworkTimes(*_best_seconds(graphs, chip))


def fastest_threads(bundle: Bundle) -> int:
    """A further thread has to gain a tenth, since the camera and the screen want the cores too."""
    if (card := bundle.manifest.embedding) is None:
        return 1
    counts = range(1, min(os.cpu_count() or 1, _MOST_THREADS) + 1)
    seconds = _best_seconds([bundle.graph("network", each) for each in counts], _noise(card))
    return min(counts, key=lambda count: seconds[count - 1] * _LEAST_GAIN**count)


def _noise(card: EmbeddingCard) -> Array:
    return network_input(card, np.random.default_rng(0).integers(0, 256, (*card.size[::-1], 3), np.uint8))


def _best_seconds(graphs: Sequence[Graph], chip: Array) -> list[float]:
    seconds = np.empty((_ROUNDS, len(graphs)))
    for turn, which in np.ndindex(seconds.shape):
        start = time.perf_counter()
        graphs[which](chip)
        seconds[turn, which] = time.perf_counter() - start
    return list(map(float, seconds.min(axis=0)))
