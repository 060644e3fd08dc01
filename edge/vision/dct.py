"""The two-dimensional DCT of square blocks, as one matrix product."""

from functools import cache

import numpy as np

from edge.arrays import Array


@cache
def dct_basis(side: int, count: int) -> Array:
    """(side * side, count): the first coefficients of the orthonormal DCT-II, in zigzag order."""
    frequency, position = np.ogrid[:side, :side]
    waves = np.cos(np.pi * frequency * (position + 0.5) / side) * np.sqrt(np.where(frequency, 2, 1) / side)
    zigzag = sorted(np.ndindex(side, side), key=lambda at: (sum(at), at[0] if sum(at) % 2 else at[1]))
    return np.stack([np.outer(waves[v], waves[u]).ravel() for v, u in zigzag[:count]], axis=1, dtype=np.float32)


def block_dct(picture: Array, side: int, step: int, count: int) -> Array:
    """(blocks, count) for the overlapping blocks of a picture, row by row."""
    blocks = np.lib.stride_tricks.sliding_window_view(picture.astype(np.float32), (side, side))[::step, ::step]
    coefficients: Array = blocks.reshape(-1, side * side) @ dct_basis(side, count)
    return coefficients
