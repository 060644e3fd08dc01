"""What one door has learnt of one person from their visits. Scores are in standard deviations above strangers.

The enrolment stays the anchor. A kept capture can lift a score only so far above the score against the enrolment, so
that neither a relative who scraped through nor a series of small steps can walk the template over to another face.
"""

from datetime import date

import numpy as np
from msgspec import Struct

from edge.arrays import Array

MOST_KEPT = 6
LEAST_MARGIN = 0.25  # a capture is kept only this far over the bundle's threshold

# Chosen on the dev halves of the ages, regulars and families sets, with `benchmarks.learning`.
_SURELY_THEM = 0.5  # a capture lifts by what it matched the enrolment beyond this margin
_MOST_TRUST = 1.2  # that lift is at most this
_LIFT_A_YEAR = 0.6  # it grows as a face has time to age
_MOST_LIFT = 2.5  # no lift is greater
_KNOWN_VISITS = 3
_RECENT_VISITS = 9
_STRICTNESS = 0.65  # the raise is this share of the way from the bundle's threshold to the person's usual score
_MOST_RAISE = 2.05  # no raise is greater
_AWAY_DAYS = 14
_FORGOTTEN_DAYS = 90  # the raise eases to nothing between these two absences
_FALL_A_DAY = 1 / 90  # a share of the usual score


class Sighting(Struct, frozen=True):
    day: date
    score: float
    anchor_score: float  # the score against the enrolment alone
    template: bytes  # the template of that one capture


class Acquaintance(Struct, frozen=True):
    since: date
    kept: tuple[Sighting, ...]  # the latest last
    recent: tuple[tuple[date, float], ...]  # the days and scores of the latest visits
    usual_score: float | None  # it is set once there are enough scores

    @classmethod
    def after(cls, before: "Acquaintance | None", visit: Sighting) -> "Acquaintance":
        """The visit is of a later day than any before."""
        if before is None:
            return cls(visit.day, (visit,), ((visit.day, visit.score),), None)
        recent = [each for each in before.recent if (visit.day - each[0]).days <= _FORGOTTEN_DAYS]
        recent = [*recent, (visit.day, visit.score)][-_RECENT_VISITS:]
        usual = None
        if len(recent) >= _KNOWN_VISITS:  # the upper quartile, so that the owner outweighs somebody who scores lower
            usual = float(np.quantile([score for _, score in recent], 0.75))
        if usual is not None and before.usual_score is not None:
            usual = max(usual, before.usual_score - _FALL_A_DAY * (visit.day - before.last_day).days)
        kept = [*before.kept, visit]
        if len(kept) > MOST_KEPT:  # the one that is surest to be the owner stays
            surest = max(kept, key=lambda each: each.anchor_score)
            kept.remove(next(each for each in kept if each is not surest))
        return cls(before.since, tuple(kept), tuple(recent), usual)

    @property
    def last_day(self) -> date:
        return self.recent[-1][0]

    @property
    def templates(self) -> Array:
        return np.array([np.frombuffer(each.template, np.float32) for each in self.kept])

    def lifts(self, threshold: float, today: date) -> Array:
        """Gives how far each kept capture may lift a score."""
        trust = np.clip([each.anchor_score - threshold - _SURELY_THEM for each in self.kept], 0, _MOST_TRUST)
        years = max((today - self.since).days, 0) / 365
        return np.asarray(np.minimum(trust + _LIFT_A_YEAR * years, _MOST_LIFT))

    def own_threshold(self, threshold: float, today: date) -> float:
        """Below this a score is unsure, though it reaches the bundle's `threshold`. It is never lower than that."""
        if self.usual_score is None:
            return threshold
        raised = min(_STRICTNESS * max(self.usual_score - threshold, 0), _MOST_RAISE)
        return threshold + raised * float(
            np.interp((today - self.last_day).days, [_AWAY_DAYS, _FORGOTTEN_DAYS], [1, 0])
        )
