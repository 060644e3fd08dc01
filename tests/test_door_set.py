"""The accuracy that the docs state, on the door set's eval group."""

import pytest

from edge.bundle import Bundle
from trainer.data.read import read_data
from trainer.evaluation import evaluate
from trainer.experts import expert_card
from trainer.settings import Settings
from trainer.study import run_study


@pytest.fixture(scope="module")
def evaluation(shared, yunet_bundle):
    return evaluate(Bundle.read(yunet_bundle), read_data(shared / "data/door"), "P")


def test_pupils_are_found(evaluation):
    errors = evaluation.summary.pupil_error
    assert errors["controlled"] <= 0.04 and errors["all"] <= 0.07


def test_the_false_accept_promise_holds(evaluation):
    assert evaluation.summary.false_accepts.rate <= 0.001


@pytest.fixture(scope="module")
def study(shared, yunet, tmp_path_factory):
    """The papers' systems that the targets name, on the starter's landmark model."""
    folder = tmp_path_factory.mktemp("door")
    for name in ("faces.csv", "world", "dev", "eval"):
        (folder / name).symlink_to(shared / "data/door" / name)
    cards = {name: expert_card(name, Settings()) for name in ("gmm", "local-gray", "pca-gray", "pca-hsv")}
    return run_study(read_data(folder), ["Mc", "P"], cards, yunet.read_bytes(), Settings(), folder / "out")


def test_reliability_halves_the_gmms_error(study):
    assert study.results["P"]["gmm"].hter.hter <= 0.28
    rows = {row.t_r: row for row in study.reliability["eval"]["E2"].gains}
    assert rows[0.5].n_d >= 0.45 and rows[0.5].error <= rows[0].error / 2


@pytest.mark.parametrize(("protocol", "target"), [("Mc", 0.05), ("P", 0.2)])
def test_a_network_beats_both_eigenface_systems(study, protocol, target):
    hter = {system: result.hter.hter for system, result in study.results[protocol].items()}
    assert hter["local-gray"] <= min(target, hter["pca-gray"], hter["pca-hsv"])
