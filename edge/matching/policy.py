"""When an attempt ends, and how. Reliability never flips a decision: it lets it stand or asks again."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from edge.arrays import Array
from edge.vision.hints import Hint

MAX_CAPTURES = 3


class Outcome(StrEnum):
    ACCEPT = "accept"
    REJECT = "reject"
    RECAPTURE = "recapture"


@dataclass(frozen=True)
class Decision:
    outcome: Outcome
    score: float  # minus infinity when there was no face to score
    reliability: float
    hint: Hint | None  # set when the last capture was unsure
    captures: int


def stands(reliabilities: Array, t_r: float) -> Array:
    """An unusable capture has R = 0, and does not stand even when T_R is 0."""
    return (reliabilities >= t_r) & (reliabilities > 0)


def settle(scores: Array, reliabilities: Array, threshold: float, t_r: float) -> tuple[Array, Array]:
    """For attempts (attempts, captures): whether each is accepted, and the captures that it takes."""
    final = stands(reliabilities, t_r)
    last = np.where(final.any(axis=1), final.argmax(axis=1), scores.shape[1] - 1)
    rows = np.arange(len(scores))
    return final[rows, last] & (scores[rows, last] >= threshold), last + 1
