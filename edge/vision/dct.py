"""The two-dimensional DCT of square blocks."""

from functools import cache

import numpy as np

from edge.arrays import Array


@cache
def _plan(side: int, count: int) -> tuple[Array, Array, Array]:
    """The waves that the first coefficients need, their transpose, and where those coefficients then lie."""
    zigzag = sorted(np.ndindex(side, side), key=lambda at: (sum(at), at[0] if sum(at) % 2 else at[1]))[:count]
    frequency, position = np.ogrid[: np.max(zigzag) + 1, :side]
    waves = np.cos(np.pi * frequency * (position + 0.5) / side) * np.sqrt(np.where(frequency, 2, 1) / side)
    return waves.astype(np.float32), waves.T.astype(np.float32, order="C"), np.dot(zigzag, [len(waves), 1])


def dct(blocks: Array, count: int) -> Array:
    """(..., side, side) -> (blocks, count): the first coefficients of the orthonormal DCT-II, in zigzag order."""
    left, right, zigzag = _plan(blocks.shape[-1], count)
    coefficients: Array = (left @ blocks.astype(np.float32, copy=False) @ right).reshape(-1, len(left) ** 2)
    return coefficients.take(zigzag, axis=1)


def block_dct(picture: Array, side: int, step: int, count: int) -> Array:
    """(blocks, count) for the overlapping blocks of a picture, row by row."""
    return dct(
        np.lib.stride_tricks.sliding_window_view(picture.astype(np.float32), (side, side))[::step, ::step], count
    )
