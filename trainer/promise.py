"""The door's threshold, from a target for false accepts per attempt."""

import math
from bisect import bisect_left

import numpy as np

from edge.arrays import Array
from edge.errors import DataError
from edge.manifest import Promise
from edge.matching.policy import MAX_CAPTURES
from trainer.metrics import Resampler
from trainer.scoring import Claims

# Resampling cannot show a look-alike that the group does not hold, so a small group would support any
# target. 50 people are the fewest for 0.1%, and the scale follows the number of pairs.
_REFERENCE_PEOPLE, _REFERENCE_TARGET = 50, 0.001


def supported_target(pairs: int) -> float:
    """Rounded up to two figures."""
    exact = _REFERENCE_TARGET * math.comb(_REFERENCE_PEOPLE, 2) / pairs
    step = 10.0 ** (math.floor(math.log10(exact)) - 1)
    return round(math.ceil(exact / step - 1e-9) * step, 12)


def require_support(target: float, people: int, pairs: int) -> None:
    if pairs < 3:
        raise DataError(f"calibration needs at least 3 people in the dev group, and it has {people}")
    supported = supported_target(pairs)
    if target < supported:
        needed = math.ceil(
            0.5 + math.sqrt(0.25 + 2 * _REFERENCE_TARGET * math.comb(_REFERENCE_PEOPLE, 2) / target) - 1e-9
        )
        raise DataError(
            f"a false-accept target of {100 * target:g}% needs at least {needed} calibration people; "
            f"this data has {people} ({pairs} pairs), which supports {100 * supported:g}%: "
            f"add people, or pass --false-accept {100 * supported:g}%"
        )


def safe_threshold(claims: Claims, scores: Array, target: float, seed: int) -> tuple[float, Promise]:
    """The lowest threshold whose 95% upper bound meets the target.

    An impostor's attempt counts as accepted if any of its captures reaches the threshold. T_R only ever
    takes accepts away from that, so the bound holds for every T_R.
    """
    impostor = ~claims.genuine & claims.evidence.scored.any(axis=1)
    visitor, claimed, best = claims.visitor[impostor], claims.claimed[impostor], scores.max(axis=1)[impostor]
    people = len(np.union1d(visitor, claimed))
    pairs = len(np.unique(np.sort([visitor, claimed], axis=0), axis=1).T)
    require_support(target, people, pairs)
    # Where the data has fewer captures than the door allows, the missing ones could each be an accept too.
    shortfall = MAX_CAPTURES / (claims.probes[impostor] >= 0).sum(axis=1).mean()
    resampler = Resampler.of(visitor, claimed, seed)
    attempts = np.maximum(resampler.total(np.ones(len(best), bool)), 1)

    def bound(threshold: float) -> float:
        return float(shortfall * np.quantile(resampler.total(best >= threshold) / attempts, 0.95))

    candidates = np.nextafter(np.unique(best), np.inf)
    threshold = float(candidates[bisect_left(candidates, True, key=lambda each: bound(each) <= target)])
    measured = float((best >= threshold).mean())
    return threshold, Promise(target, bound(threshold), measured, people, pairs, len(best))
