"""Ridge regression on gradient histograms, for the landmark and turn models. The last input is a constant."""

from collections.abc import Iterator
from itertools import chain

import numpy as np
from scipy.linalg import solve

from edge.arrays import Array

_RIDGE = 3e-3  # for each example, on the histograms' weights


def stacked(rows: Iterator[Array], count: int) -> Array:
    """Without a second copy of them all."""
    first = next(rows)
    return np.fromiter(chain([first], rows), np.dtype((np.float32, len(first))), count)


def ridge_gram(seen: Array) -> Array:
    # Single precision is summed in blocks: the anchors' positions are large and nearly collinear.
    blocks = np.array_split(seen, max(len(seen) // 2000, 1))
    gram: Array = np.eye(seen.shape[1]) * _RIDGE * len(seen)
    gram[-1, -1] = 0
    for block in blocks:
        gram += block.T @ block
    return gram


def regress(gram: Array, seen: Array, targets: Array) -> Array:
    weights: Array = solve(gram, seen.T @ targets.astype(np.float32), assume_a="pos").T.astype(np.float16)
    return weights
