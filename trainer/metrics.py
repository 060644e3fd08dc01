"""Error rates from scores, and their uncertainty. A claim is accepted when its score reaches the threshold."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.sparse import coo_array, csr_array, tril, triu

from edge.arrays import Array

BANCA_GENUINE_SHARE = 1170 / 2730
RESAMPLES = 2000
_SUBSETS = 8000
_POWER_FACTOR = 2.8  # standard errors, for a 95% interval and a power of 80%
_FEWEST_SIGNS = 8  # people who differ; six must lean one way before any test can show it


def rates(genuine: Array, impostor: Array, thresholds: Array | float) -> tuple[Array, Array]:
    """FAR and FRR at each threshold."""
    far = 1 - np.searchsorted(np.sort(impostor), thresholds) / len(impostor)
    return far, np.searchsorted(np.sort(genuine), thresholds) / len(genuine)


def equal_error_threshold(genuine: Array, impostor: Array) -> float:
    scores = np.unique(np.concatenate([genuine, impostor]))
    scores = scores[np.isfinite(scores)]
    candidates = (scores[1:] + scores[:-1]) / 2 if len(scores) > 1 else np.append(scores, 0)
    far, frr = rates(genuine, impostor, candidates)
    return float(candidates[np.argmin(abs(far - frr))])


def threshold_at(impostor: Array, far: float) -> float:
    """The lowest threshold that accepts no more than this share of the impostors."""
    return float(np.nextafter(np.sort(impostor)[::-1][int(far * len(impostor))], np.inf))


def hter_interval(far: float, frr: float, impostors: int, genuines: int) -> float:
    """Half the width of the papers' 95% interval, which takes the trials to be independent."""
    return float(1.96 * np.sqrt(far * (1 - far) / (4 * impostors) + frr * (1 - frr) / (4 * genuines)))


def mix_weights(genuine: Array, genuine_share: float = BANCA_GENUINE_SHARE) -> Array:
    """Weights that sum to 1 and give the genuine trials that share, so that impostors do not drown them."""
    return np.where(genuine, genuine_share / int(genuine.sum()), (1 - genuine_share) / int((~genuine).sum()))


@dataclass(frozen=True)
class Resampler:
    """Draws people, not trials, with replacement: the trials of one pair of people rise and fall together."""

    visitor: Array
    claimed: Array
    counts: Array  # (RESAMPLES, people): how often each draw holds each person

    @classmethod
    def of(cls, visitor: Array, claimed: Array, seed: int = 0) -> "Resampler":
        return cls(visitor, claimed, _draws(int(max(visitor.max(), claimed.max())) + 1, seed))

    def total(self, chosen: Array) -> Array:
        """The number of chosen trials in each draw."""
        involved = np.union1d(self.visitor[chosen], self.claimed[chosen])
        table = self._table(chosen)[involved][:, involved]
        counts = self.counts[:, involved]
        total: Array = ((counts @ table) * counts).sum(axis=1) + (counts - counts**2) @ table.diagonal()
        return total

    def rate(self, happened: Array, among: Array) -> Array:
        return np.asarray(self.total(happened & among) / np.maximum(self.total(among), 1))

    def rate_bounds(self, happened: Array, among: Array) -> Array:
        """(2, RESAMPLES): each draw's rate with one more person, or pair, who never errs, and one who always does.

        Resampling alone cannot show an error that nobody in the group made. With one trial for each person this
        comes to Clopper and Pearson's interval, so no errors among 15 people allow a rate of 22%.
        """
        return self._with_one_more(self.rate(happened, among), among, 0, 1)

    def rate_interval(self, happened: Array, among: Array) -> tuple[float, float]:
        return outer_interval(self.rate_bounds(happened, among))

    def difference_interval(self, new: Array, old: Array, among: Array) -> tuple[float, float]:
        """Of the rate of `new` less that of `old`, paired: each draw holds the same people for both.

        The one more person, or pair, differs either way by as much as those who differ do on average, so that a
        handful who all lean one way prove no more than in a sign test. Where nobody differs, any size is possible.
        """
        net = abs(self._by_pair(new & among) - self._by_pair(old & among))
        shares = net.multiply(self._by_pair(among).power(-1)).data
        size = float(shares[shares > 0].mean()) if shares.any() else 1.0
        draws = self.rate(new, among) - self.rate(old, among)
        return outer_interval(self._with_one_more(draws, among, -size, size))

    def own_difference_interval(self, new: Array, old: Array, among: Array) -> tuple[float, float]:
        """The same for genuine trials, where the people are independent and an exact test has more power.

        The means of random subsets of the people (Hartigan, 1969) leave out zero just when flipping the signs of their
        differences shows one. Where they do not, the interval also allows for a person unlike any who were seen.
        """
        trials, net = self._by_person(new, old, among)
        subsets = np.random.default_rng(0).random((_SUBSETS, len(trials))) < 0.5
        totals = subsets @ trials
        means = subsets @ net / np.maximum(totals, 1)
        low, high = outer_interval(np.where(totals > 0, means, [[-1], [1]]))
        if low > 0 or high < 0:
            return low, high
        wide_low, wide_high = self.difference_interval(new, old, among)
        return min(low, wide_low), max(high, wide_high)

    def people_to_tell_apart(self, new: Array, old: Array, among: Array) -> int | None:
        """About how many would show a difference of this size in genuine trials, four times in five."""
        trials, net = self._by_person(new, old, among)
        if not net.sum():
            return None
        differences = net / trials
        by_spread = (_POWER_FACTOR * differences.std() / (net.sum() / trials.sum())) ** 2
        by_signs = _FEWEST_SIGNS * len(net) / np.count_nonzero(net)
        return math.ceil(max(by_spread, by_signs, len(net) + 1))

    def _by_person(self, new: Array, old: Array, among: Array) -> tuple[Array, Array]:
        """Each visitor's trials, and how many more of them happened under `new`."""
        trials = np.bincount(self.visitor[among])
        net = np.bincount(self.visitor[among], new[among].astype(int) - old[among])
        return trials[trials > 0], net[trials > 0]

    def _with_one_more(self, draws: Array, among: Array, lowest: float, highest: float) -> Array:
        trials = self._by_pair(among).data
        weight = np.ones(RESAMPLES)
        if len(trials):
            effective = trials.sum() ** 2 / (trials**2).sum()  # Kish's sample size, of people or pairs
            weight -= np.linspace(0, 1, RESAMPLES) ** (1 / effective)  # the quantiles of Beta(1, effective)
        return np.stack([draws + weight * (extreme - draws) for extreme in (lowest, highest)])

    def _table(self, chosen: Array) -> csr_array:
        """(visitors, claimed): the number of chosen trials."""
        people = self.counts.shape[1]
        at = self.visitor[chosen], self.claimed[chosen]
        return coo_array((np.ones(len(at[0])), at), shape=(people, people)).tocsr()

    def _by_pair(self, chosen: Array) -> csr_array:
        """The same, whoever of the two was the visitor. A person's genuine trials are on the diagonal."""
        table = self._table(chosen)
        return csr_array(triu(table) + tril(table, -1).T)


@lru_cache(maxsize=4)
def _draws(people: int, seed: int) -> Array:
    return np.random.default_rng(seed).multinomial(people, np.full(people, 1 / people), RESAMPLES).astype(np.float64)


def outer_interval(bounds: Array) -> tuple[float, float]:
    """The 95% interval from draws of a lower and of an upper bound."""
    return interval(bounds[0])[0], interval(bounds[1])[1]


def interval(draws: Array) -> tuple[float, float]:
    low, high = np.quantile(draws, [0.025, 0.975])
    return float(low), float(high)


def error_against_discards(reliabilities: Array, correct: Array, weights: Array) -> Array:
    """(2, steps): shares from 0 to 0.95, and the error that is left when that share is discarded, lowest R first."""
    levels, level = np.unique(reliabilities, return_inverse=True)  # ties are discarded evenly
    gone, errors_gone = (
        np.append(0, np.bincount(level, w, len(levels)).cumsum()) for w in (weights, weights * ~correct)
    )
    shares = np.linspace(0, 0.95, 191)
    return np.stack([shares, (errors_gone[-1] - np.interp(shares, gone, errors_gone)) / (1 - shares)])
