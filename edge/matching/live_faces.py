"""How live faces come out at one camera. One camera's pictures score like another's people, so only this can tell."""

import numpy as np

from edge.arrays import Array
from edge.matching.passive import Appearance

MOST_PEOPLE = 50  # the latest people are kept
MOST_VISITS = 9  # so are the latest visits of each
ENOUGH_VISITS = 8
ENOUGH_PEOPLE = 5  # either number will do, so that a household gets there too
# Between the people at one camera. They are fixed, or a few pictures that got in would widen them.
_SPREADS = np.array(Appearance(log_odds=2.0, log_contrast=0.2, log_colour_range=0.2))
_USUAL_COLOURS = 1.5  # spreads within which contrast and colour count for nothing
_AS_USUAL = 2.1  # a face is as usual within this many spreads
_NOT_FAR_BELOW = 3.5  # a face is far below the usual one past this many


class LiveFaces:
    """Each person has one vote, which is the median of their visits, and the usual face is the median of the votes."""

    def __init__(self, visits: dict[str, Array] | None = None) -> None:
        self.visits = visits or {}  # (visits, fields of Appearance) by person, the one who came last at the end
        self._usual: Array | None = None

    @property
    def count(self) -> int:
        return sum(map(len, self.visits.values()))

    @property
    def known(self) -> bool:
        return self.count >= ENOUGH_VISITS or len(self.visits) >= ENOUGH_PEOPLE

    def note(self, person: str, appearance: Appearance) -> None:
        earlier = self.visits.pop(person, np.empty((0, len(appearance))))
        self.visits[person] = np.vstack([earlier, appearance])[-MOST_VISITS:]
        self.visits = dict(list(self.visits.items())[-MOST_PEOPLE:])
        self._usual = None
        self._usual_face()  # The lock is open by now, so the next visitor need not wait for this.

    def forget(self) -> None:
        self.visits = {}
        self._usual = None

    def as_usual(self, appearance: Appearance) -> bool:
        """Whether it is so like the live faces here that no picture would be."""
        return self.known and bool(_shortfall(np.array(appearance), self._usual_face()) <= _AS_USUAL)

    def far_below(self, appearance: Appearance) -> bool:
        return self.known and bool(self._usual_face()[0] - appearance.log_odds > _NOT_FAR_BELOW * _SPREADS[0])

    def _usual_face(self) -> Array:
        """Votes that would not pass themselves are left out, so that a minority cannot lower it."""
        if self._usual is None:
            votes = np.array([np.median(each, axis=0) for each in self.visits.values()])
            upper_half = votes[np.argsort(votes[:, 0])][len(votes) // 2 :]
            centre = np.array([upper_half[0, 0], *np.median(upper_half, axis=0)[1:]])
            passing = votes[_shortfall(votes, centre) <= _AS_USUAL]
            self._usual = np.median(passing, axis=0) if len(passing) > 2 else centre
        return self._usual


def _shortfall(appearances: Array, usual: Array) -> Array:
    """Gives in spreads how far below the usual the networks' score is, and how odd the contrast and colour are."""
    standard = (appearances - usual) / _SPREADS
    unusual = np.hypot(standard[..., 1], standard[..., 2])
    return np.asarray(np.maximum(unusual - _USUAL_COLOURS, 0) - standard[..., 0])
