import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

from edge.bundle.manifest import FarBound, people_to_show
from edge.errors import DataError
from trainer.calibration.claims import Claims
from trainer.calibration.reliability_fitting import fit_mixtures
from trainer.calibration.threshold import far_bound_at, require_support, safe_threshold
from trainer.metrics import Resampler, equal_error_threshold, rates


def population(people, seed, captures=3, attempts=8):
    """Scores in which some pairs of people look alike."""
    rng = np.random.default_rng(seed)
    visitor, claimed, _ = np.indices((people, people, attempts)).reshape(3, -1)
    likeness = rng.normal(0, 0.5, (people, people))
    scores = (likeness + likeness.T)[visitor, claimed, None] + rng.normal(size=(len(visitor), captures))
    return Claims(None, np.zeros(scores.shape, int), claimed, visitor, claimed), scores


def calibrated(claims, scores, target):
    threshold = safe_threshold(claims, scores, target, seed=0)
    far_bound = far_bound_at(claims, scores, threshold, target, seed=0)
    require_support(target, far_bound.people, far_bound.pairs)
    return threshold, far_bound


def test_the_target_holds_on_new_people():
    held = []
    for seed in range(20):
        threshold, far_bound = calibrated(*population(50, seed), target=0.001)
        assert far_bound.measured < 0.001 and (far_bound.people, far_bound.pairs) == (50, 1225)
        claims, scores = population(150, 100 + seed)
        held.append((scores.max(axis=1)[~claims.genuine] >= threshold).mean() <= 0.001)
    assert sum(held) >= 17


def test_too_few_people_are_refused_with_the_target_they_support():
    with pytest.raises(DataError, match=r"at least 50 calibration people; this data has 49 .* supports 0.11%"):
        calibrated(*population(49, 0), target=0.001)
    assert calibrated(*population(49, 0), target=0.0011)[1].measured <= 0.0011


@pytest.mark.parametrize("attempts", [1, 10])
def test_a_bound_without_errors_counts_pairs_of_people_however_often_they_try(attempts):
    claims, scores = population(13, 0, attempts=attempts)
    far_bound = far_bound_at(claims, scores, np.inf, 0.016, seed=0)
    assert far_bound.bound == pytest.approx(binomtest(0, 78).proportion_ci().high, rel=0.01)
    assert "do not show that it is met" in far_bound.describe()


def test_an_earlier_release_s_bound_is_shown_by_people_too():
    assert "at most 4.619%" in FarBound(0.016, 0.00192, 0, 13, 78, 1560).describe()
    people = people_to_show(0.001)
    shown = [
        "do not show" not in FarBound(0.001, 0, 0, n, n * (n - 1) // 2, 1).describe() for n in (people - 1, people)
    ]
    assert shown == [False, True]


def test_the_bound_holds_nineteen_times_in_twenty_where_errors_are_common():
    claims, scores = population(200, 999, attempts=2)
    rate = (scores.max(axis=1)[~claims.genuine] >= 3).mean()
    held = [far_bound_at(*population(20, seed), 3, 0.1, seed=0).bound >= rate for seed in range(100)]
    assert sum(held) >= 95


def test_single_captures_are_held_to_a_third_of_the_target():
    assert calibrated(*population(30, 0, captures=1), target=0.03)[1].measured < 0.01


@given(st.integers(0, 999))
def test_resampled_totals_equal_a_count_trial_by_trial(seed):
    rng = np.random.default_rng(seed)
    visitor, claimed = rng.integers(0, 6, (2, 40))
    chosen = rng.random(40) < 0.5
    people = Resampler.of(visitor, claimed)
    weights = people.counts[:, visitor] * np.where(visitor == claimed, 1, people.counts[:, claimed])
    np.testing.assert_allclose(people.total(chosen), weights @ chosen)


@given(st.integers(0, 999))
def test_the_equal_error_threshold_balances_the_errors(seed):
    genuine, impostor = np.random.default_rng(seed).normal([[1], [0]], 1, (2, 200))
    far, frr = rates(genuine, impostor, equal_error_threshold(genuine, impostor))
    assert far == pytest.approx(frr, abs=0.006)


def test_few_errors_get_a_smaller_mixture():
    evidence = np.random.default_rng(0).normal(size=(2100, 2))
    pack = fit_mixtures(evidence, np.arange(2100) >= 80, np.arange(2100) < 900, seed=0)
    assert (len(pack["correct.weights"]), len(pack["wrong.weights"])) == (12, 3)
