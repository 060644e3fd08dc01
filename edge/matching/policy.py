"""When an attempt ends, and how. Reliability never flips a decision: it lets it stand or asks again."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from edge.arrays import Array
from edge.errors import FacelatchError
from edge.matching.evidence import Verdicts
from edge.vision.hints import Hint

MAX_CAPTURES = 3
# Resampling cannot show a look-alike that a calibration group does not hold, so a small one would support any
# false-accept target. The 1,225 pairs of 50 people are the fewest for 0.1%, and other targets need them in proportion.
PAIRS_TIMES_TARGET = 1225 * 0.001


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


def checked_t_r(t_r: float) -> float:
    if not 0 <= t_r <= 1:
        raise FacelatchError(f"T_R must lie between 0 and 1, not {t_r}")
    return t_r


def stands(verdicts: Verdicts, t_r: float) -> Array:
    """(attempts, captures): whether the decision after that capture is final."""
    final: Array = verdicts.usable & (verdicts.reliabilities >= t_r)
    return final


def settle(verdicts: Verdicts, threshold: float, t_r: float) -> tuple[Array, Array]:
    """Gives for each attempt whether it is accepted, and the captures that it takes."""
    final = stands(verdicts, t_r)
    last = np.where(final.any(axis=1), final.argmax(axis=1), final.shape[1] - 1)
    rows = np.arange(len(final))
    return final[rows, last] & (verdicts.scores[rows, last] >= threshold), last + 1
