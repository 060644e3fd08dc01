"""The accuracy that the docs state, on the door set's eval group."""

import pytest

from edge.bundle import Bundle
from trainer.data.read import read_data
from trainer.evaluation import evaluate
from trainer.experiments import gains, paper_reliabilities


@pytest.fixture(scope="module")
def evaluation(shared, yunet_bundle):
    return evaluate(Bundle.read(yunet_bundle), read_data(shared / "data/door"), "P")


def test_pupils_are_found(evaluation):
    errors = evaluation.summary.pupil_error
    assert errors["controlled"] <= 0.04 and errors["all"] <= 0.07


def test_the_false_accept_promise_holds(evaluation):
    assert evaluation.summary.false_accepts.rate <= 0.001


def test_reliability_halves_the_gmms_error(evaluation):
    assert evaluation.summary.equal_error.hter <= 0.28
    judged = paper_reliabilities(evaluation.dev[1].first, evaluation.captures.first, "E2", seed=0)
    rows = {row.t_r: row for row in gains("E2", *judged, evaluation.captures.claims.genuine)}
    print(rows[0], rows[0.5])
    assert rows[0.5].n_d >= 0.45 and rows[0.5].error <= rows[0].error / 2
