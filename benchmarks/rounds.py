"""What the timings share."""

from collections.abc import Callable

import cv2
import numpy as np

from edge.arrays import Array
from edge.matching.timing import Times


def interleaved(work: dict[str, Callable[[int], object]], rounds: int) -> Times:
    """Each round runs all the work, in an order drawn anew."""
    times, rng = Times({name: [] for name in work}), np.random.default_rng(0)
    for index in range(rounds):
        for name in rng.permutation(list(work)):
            times.of(name, work[name], index)
    return times


def filling(frame: Array, width: int, height: int) -> Array:
    scaled = cv2.resize(frame, (round(frame.shape[1] * height / frame.shape[0]), height))
    left = (width - scaled.shape[1]) // 2
    return cv2.copyMakeBorder(scaled, 0, 0, left, width - scaled.shape[1] - left, cv2.BORDER_REPLICATE)
