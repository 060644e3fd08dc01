"""The door's threshold, from a target for false accepts per attempt."""

import math
from bisect import bisect_left

import numpy as np
from scipy.stats import t as student

from edge.arrays import Array
from edge.bundle.manifest import FarBound
from edge.errors import DataError
from edge.matching.policy import MAX_CAPTURES, PAIRS_TIMES_TARGET
from trainer.calibration.claims import Claims
from trainer.metrics import Resampler, threshold_at

_TAIL_FREEDOM = 35


def supported_target(pairs: int) -> float:
    """Rounded up to two figures."""
    exact = PAIRS_TIMES_TARGET / pairs
    step = 10.0 ** (math.floor(math.log10(exact)) - 1)
    return round(math.ceil(exact / step - 1e-9) * step, 12)


def require_support(target: float, people: int, pairs: int) -> None:
    if pairs < 3:
        raise DataError(f"calibration needs at least 3 people in the dev group, and it has {people}")
    supported = supported_target(pairs)
    if target < supported:
        needed = math.ceil(0.5 + math.sqrt(0.25 + 2 * PAIRS_TIMES_TARGET / target) - 1e-9)
        raise DataError(
            f"a false-accept target of {100 * target:g}% needs at least {needed} calibration people; "
            f"this data has {people} ({pairs} pairs), which supports {100 * supported:g}%: "
            f"add people, or pass --false-accept {100 * supported:g}%"
        )


def least_normalised_threshold(target: float) -> float:
    """Where impostors with a Student's tail meet the target, three captures counted.

    Fifty people may hold no look-alikes at all, and the next fifty may.
    """
    return float(student.isf(target / MAX_CAPTURES, _TAIL_FREEDOM))


class _Impostors:
    """An attempt counts as accepted if its score reaches the threshold after any capture.

    T_R only ever takes accepts away from that, so a bound on it holds for every T_R.
    """

    def __init__(self, claims: Claims, scores: Array, seed: int) -> None:
        chosen = ~claims.genuine & np.isfinite(scores).any(axis=1)
        self.chosen = chosen
        visitor, claimed, self.best = claims.visitor[chosen], claims.claimed[chosen], scores.max(axis=1)[chosen]
        self.people = len(np.union1d(visitor, claimed))
        self.pairs = len(np.unique(np.minimum(visitor, claimed, dtype=np.int64) * 2**31 + np.maximum(visitor, claimed)))
        if not self.pairs:
            raise DataError("the dev group has no usable impostor attempts")
        # Where the data has fewer captures than the door allows, each missing one could be an accept too.
        self._shortfall = MAX_CAPTURES / (claims.probes[chosen] >= 0).sum(axis=1).mean()
        self._resampler = Resampler.of(visitor, claimed, seed)
        self._attempts = np.maximum(self._resampler.total(np.ones(len(self.best), bool)), 1)

    def resampled_rate(self, accepted: Array) -> float:
        """That 95% of the draws of these people stay below. It is zero without errors, and so is no promise."""
        return float(self._shortfall * np.quantile(self._resampler.total(accepted) / self._attempts, 0.95))

    def bound(self, accepted: Array) -> float:
        """The top of the interval that `evaluate` gives, and more for the captures that the data lacks."""
        _, highest = self._resampler.rate_interval(accepted, np.ones(len(accepted), bool))
        return min(highest + float(1 - 1 / self._shortfall) * self.resampled_rate(accepted), 1.0)


def safe_threshold(claims: Claims, scores: Array, target: float, seed: int) -> float:
    """The lowest threshold at which resampling these people meets the target."""
    impostors = _Impostors(claims, scores, seed)
    candidates = np.nextafter(np.unique(impostors.best), np.inf)

    def meets_the_target(threshold: float) -> bool:
        return impostors.resampled_rate(impostors.best >= threshold) <= target

    # Low thresholds accept many trials, and so are slow to try.
    likely_too_low = int(np.searchsorted(candidates, threshold_at(impostors.best, min(3 * target, 0.5))))
    start = 0 if meets_the_target(candidates[likely_too_low]) else likely_too_low
    return float(candidates[bisect_left(candidates, True, start, key=meets_the_target)])


def far_bound_at(claims: Claims, scores: Array, threshold: Array | float, target: float, seed: int) -> FarBound:
    """The threshold may be one for each attempt."""
    impostors = _Impostors(claims, scores, seed)
    accepted = impostors.best >= np.broadcast_to(threshold, len(scores))[impostors.chosen]
    bound, measured = impostors.bound(accepted), float(accepted.mean())
    return FarBound(target, bound, measured, impostors.people, impostors.pairs, len(accepted))
