"""One score from several experts, measured against the other people at the door."""

import numpy as np

from edge.arrays import Array, Pack

# The beliefs about an unknown site count as this many people: its strangers' mean score, and their spread.
_MEAN_PEOPLE = 3
_SPREAD_PEOPLE = 12
_LEAST_EXPECTED_SCORE = 0.5

EXPECTED_GENUINE_SCORE = "worth"  # its key in the pack: an intercept, then a slope for each condition


class Fusion:
    def __init__(self, pack: Pack) -> None:
        self._centre = pack["centre"]
        self._spread = pack["spread"]  # this and the centre are those of each expert's impostor scores
        self._correlation = pack["correlation"]
        self._log_weights = pack["log_weights"]  # (1 + conditions, experts)
        self._intercept = pack[EXPECTED_GENUINE_SCORE][0]
        self._slopes = pack[EXPECTED_GENUINE_SCORE][1:]
        # What strangers are believed to score at a site whose people are not known yet. The belief is
        # pessimistic, so a door with few people is strict, and eases as it learns its own.
        self.site_mean, self.site_spread = pack["site"].tolist()

    def fuse(self, scores: Array, conditions: Array) -> Array:
        """(captures, people) from scores (captures, people, experts) and conditions (captures, measures).

        Calibration impostors get mean 0 and spread 1 whichever experts have a score. NaN if none has.
        """
        standard, weights = self._weighed(scores, conditions[:, None])
        spread = np.sqrt(((weights @ self._correlation) * weights).sum(axis=-1))
        fused: Array = (weights * standard).sum(axis=-1) / np.where(spread > 0, spread, np.nan)
        return fused

    def strangers(self, fused: Array, cohort: Array, in_cohort: Array | bool = False) -> tuple[Array, Array]:
        """Gives for T-norm the mean and the spread of each capture's scores against people other than each claim.

        `fused` is (captures, claims). `cohort` is (captures, people), NaN where absent. A claim that is
        `in_cohort` is taken out of its own.
        """
        left_out = np.where(in_cohort, fused, 0)
        present = ~np.isnan(cohort)
        cohort = np.where(present, cohort, 0)
        count = present.sum(axis=1, keepdims=True) - in_cohort
        total = cohort.sum(axis=1, keepdims=True) - left_out
        squares = (cohort**2).sum(axis=1, keepdims=True) - left_out**2 - total**2 / np.maximum(count, 1)
        mean = (total + self.site_mean * _MEAN_PEOPLE) / (count + _MEAN_PEOPLE)
        variance = (squares + self.site_spread**2 * _SPREAD_PEOPLE) / (np.maximum(count - 1, 0) + _SPREAD_PEOPLE)
        return mean, np.sqrt(variance)

    def disagreement(self, scores: Array, conditions: Array) -> Array:
        """The weighted spread of the experts' standard scores, over the last axis."""
        standard, weights = self._weighed(scores, conditions)
        weights /= weights.sum(axis=-1, keepdims=True) + 1e-12
        mean = (weights * standard).sum(axis=-1, keepdims=True)
        return np.asarray(np.sqrt((weights * (standard - mean) ** 2).sum(axis=-1)))

    def expected_genuine_score(self, conditions: Array) -> Array:
        """The score that a genuine capture of this quality gets on average."""
        return np.asarray(np.maximum(self._intercept + conditions @ self._slopes, _LEAST_EXPECTED_SCORE))

    def _weighed(self, scores: Array, conditions: Array) -> tuple[Array, Array]:
        absent = np.isnan(scores)
        weights = np.exp(self._log_weights[0] + conditions @ self._log_weights[1:])
        return np.where(absent, 0, (scores - self._centre) / self._spread), np.where(absent, 0, weights)
