import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.errors import DataError
from trainer.calibration.claims import Claims
from trainer.calibration.reliability_fitting import fit_mixtures
from trainer.calibration.threshold import far_bound_at, safe_threshold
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
    return threshold, far_bound_at(claims, scores, threshold, target, seed=0)


def test_the_target_holds_on_new_people():
    held = []
    for seed in range(20):
        threshold, far_bound = calibrated(*population(50, seed), target=0.001)
        assert far_bound.measured < far_bound.bound <= 0.001 and (far_bound.people, far_bound.pairs) == (50, 1225)
        claims, scores = population(150, 100 + seed)
        held.append((scores.max(axis=1)[~claims.genuine] >= threshold).mean() <= 0.001)
    assert sum(held) >= 17


def test_too_few_people_are_refused_with_the_target_they_support():
    with pytest.raises(DataError, match=r"at least 50 calibration people; this data has 49 .* supports 0.11%"):
        calibrated(*population(49, 0), target=0.001)
    assert calibrated(*population(49, 0), target=0.0011)[1].bound <= 0.0011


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
