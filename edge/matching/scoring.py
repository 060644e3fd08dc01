"""From the experts' scores to an attempt's score: the papers' way, and ours."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from edge.arrays import Array
from edge.matching.clues import FusedClues, PaperClues, as_columns
from edge.matching.conditions import Conditions
from edge.matching.evidence import AttemptScores, Evidence
from edge.matching.fusion import Fusion

_LEAST_SHORTFALL = 0.5
_FEW_PEOPLE = 3  # a cohort of so many leaves half the doubt of none
_SCORE_REACH = 12  # past this many standard deviations a score says no more
_WEAKEST_LINK = 5.0
_STRONG_LINK = 11.0
_DEEPEST_DIP = 0.5  # this is a share; the two links above are fused scores before normalisation, all chosen on dev


class Scoring(Protocol):
    conditions: Conditions
    compares_people: bool  # whether a claim is measured against other people: the cohort, rivals and second names

    def raw_scores(self, expert_scores: Array, quality: Array) -> Array:
        """(captures, people) from the experts' scores (captures, people, experts)."""

    def tnorm_scores(
        self, raw: Array, cohort: Array, in_cohort: Array | bool = False, rival: Array | float = -np.inf
    ) -> Array:
        """(captures, claims), from the raw scores of the claims, of the cohort, and of the best other person."""

    def attempt_scores(self, evidence: Evidence) -> AttemptScores:
        """Says where each attempt stands after each of its captures."""

    def one_face(self, links: Sequence[float]) -> bool:
        """Whether frames show one face, from the raw score of each against those before it."""


class PaperScoring:
    """The scoring as published: one expert's score, of one capture, against the claimed person alone."""

    compares_people = False

    def __init__(self, conditions: Conditions, threshold: float = np.inf) -> None:
        self.conditions = conditions
        self._threshold = threshold

    def raw_scores(self, expert_scores: Array, quality: Array) -> Array:
        return expert_scores[..., 0]

    def tnorm_scores(
        self, raw: Array, cohort: Array, in_cohort: Array | bool = False, rival: Array | float = -np.inf
    ) -> Array:
        return raw

    def attempt_scores(self, evidence: Evidence) -> AttemptScores:
        scores, scored, usable = _captures(evidence, self.conditions)
        clues = PaperClues(scores[..., None], self.conditions.standard(evidence.quality))
        return AttemptScores(np.where(scored, scores, -np.inf), usable, as_columns(clues))

    def one_face(self, links: Sequence[float]) -> bool:
        return min(links) >= self._threshold


class FusedScoring:
    """The experts are fused, the result is T-normalised, and an attempt's captures are combined."""

    compares_people = True

    def __init__(self, conditions: Conditions, fusion: Fusion, threshold: float = np.inf) -> None:
        self.conditions = conditions
        self._fusion = fusion
        self._threshold = threshold

    def raw_scores(self, expert_scores: Array, quality: Array) -> Array:
        return self._fusion.fuse(expert_scores, self.conditions.standard(quality))

    def tnorm_scores(
        self, raw: Array, cohort: Array, in_cohort: Array | bool = False, rival: Array | float = -np.inf
    ) -> Array:
        """A score that would be accepted falls short by as much as the rival's is higher."""
        mean, spread = self._fusion.strangers(raw, cohort, in_cohort)
        scores = (raw - mean) / spread
        rival_lead = (rival - raw) / spread
        outranked = (scores >= self._threshold) & (rival_lead > 0)
        return np.asarray(np.where(outranked, self._threshold - np.maximum(rival_lead, _LEAST_SHORTFALL), scores))

    def attempt_scores(self, evidence: Evidence) -> AttemptScores:
        """The score is a weighted mean, so the same picture shown three times gains nothing."""
        scores, scored, usable = _captures(evidence, self.conditions)
        conditions = self.conditions.standard(evidence.quality)
        expected = self._fusion.expected_genuine_score(conditions)
        disagreement = self._fusion.disagreement(evidence.expert_scores, conditions)
        by_capture = [scores[..., None], expected[..., None], disagreement[..., None], conditions]
        means = _running_means(np.concatenate(by_capture, axis=-1), expected**2, usable)
        mean_score = means[..., 0:1]
        mean_expected = means[..., 1:2]
        mean_disagreement = means[..., 2:3]
        mean_conditions = means[..., 3:]

        capped_score = np.minimum(mean_score, _SCORE_REACH)
        small_door = _FEW_PEOPLE / (evidence.cohort_sizes[..., None] + _FEW_PEOPLE)
        clues = FusedClues(
            score=capped_score,
            expected_genuine_score=mean_expected,
            disagreement=mean_disagreement,
            conditions=mean_conditions,
            score_times_expected=capped_score * mean_expected,
            expected_squared=mean_expected**2,
            several_captures=usable.cumsum(axis=1)[..., None] > 1,
            softplus_score=np.logaddexp(0, capped_score),
            small_door=small_door,
            small_door_times_score=small_door * capped_score,
        )
        return AttemptScores(np.where(scored, mean_score[..., 0], -np.inf), usable, as_columns(clues))

    def one_face(self, links: Sequence[float]) -> bool:
        """A change of face is a weak link, or a sudden dip."""
        return min(links) >= max(_WEAKEST_LINK, _DEEPEST_DIP * min(max(links), _STRONG_LINK))


def _captures(evidence: Evidence, conditions: Conditions) -> tuple[Array, Array, Array]:
    """Each capture's score, or zero; whether it has one; and whether a decision may rest on it."""
    scored = ~np.isnan(evidence.tnorm_scores)
    usable = evidence.usable & scored & conditions.familiar(evidence.quality)
    return np.where(scored, evidence.tnorm_scores, 0), scored, usable


def _running_means(values: Array, weights: Array, usable: Array) -> Array:
    """Averages values (attempts, captures, columns) over the usable captures so far. Any other keeps its values."""
    weights = np.where(usable, weights, 0)[..., None]
    means = (weights * values).cumsum(axis=1) / (weights.cumsum(axis=1) + 1e-12)
    return np.where(usable[..., None], means, values)
