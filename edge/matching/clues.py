"""The inputs of calibrated reliability, by name. Bundles hold a weight for each column, so the order is fixed.

Each field is (attempts, captures, 1), except `conditions`, which has a column for each of the bundle's measures.
"""

from typing import NamedTuple

import numpy as np

from edge.arrays import Array

SCORE_COLUMN = 0


class PaperClues(NamedTuple):
    score: Array
    conditions: Array


class FusedClues(NamedTuple):
    """An older bundle reads only the first of these, so a new clue goes at the end."""

    score: Array
    expected_genuine_score: Array
    disagreement: Array  # the disagreement between the experts
    conditions: Array
    score_times_expected: Array
    expected_squared: Array
    several_captures: Array
    softplus_score: Array
    small_door: Array  # 1 without a cohort, and toward 0 with a large one
    small_door_times_score: Array


def as_columns(clues: PaperClues | FusedClues) -> Array:
    """(attempts, captures, columns)"""
    return np.concatenate(clues, axis=-1)
