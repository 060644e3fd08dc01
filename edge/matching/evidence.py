"""What passes between the stages of a decision, for one attempt or a million at once."""

from typing import NamedTuple

import numpy as np
from msgspec import Struct

from edge.arrays import Array
from edge.matching.sample import Sample
from edge.vision.quality import Quality


class Evidence(Struct, frozen=True):
    """Each array starts (attempts, captures). Where there was no face, the numbers are NaN."""

    tnorm_scores: Array  # each capture's score by itself; a paper's system leaves it as it is
    cohort_sizes: Array  # how many people it was normalised against
    expert_scores: Array  # the last axis is the expert
    baselines: Array  # the last axis is the expert
    quality: Array  # the last axis is the field of Quality
    usable: Array


class AttemptScores(NamedTuple):
    """Each array starts (attempts, captures): the attempt up to and including that capture."""

    scores: Array  # minus infinity while there has been nothing to score
    usable: Array
    clues: Array  # what calibrated R is made from, in the columns that `edge.matching.clues` names


class Verdicts(NamedTuple):
    """Each array is (attempts, captures): where the attempt stands after that capture."""

    scores: Array  # minus infinity while there has been nothing to score
    reliabilities: Array
    usable: Array  # on a capture that is not usable no decision stands, whatever T_R is


def claim_free(samples: list[Sample], experts: int) -> tuple[Array, Array, Array]:
    """The samples' baselines, quality and usability, a row each."""
    baselines = [[o.baseline if o else np.nan for o in s.observations or [None] * experts] for s in samples]
    quality = [sample.quality or [np.nan] * len(Quality._fields) for sample in samples]
    return np.array(baselines), np.array(quality), np.array([sample.usable for sample in samples])
