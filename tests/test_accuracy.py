"""The figures of docs/accuracy.md, on the eval groups. Other processors round differently, by a few trials."""

from functools import cache

import pytest

from benchmarks.accuracy import at_a_door, one_capture, score, strictly_rejected
from edge import Verifier
from edge.bundle.reader import Bundle
from edge.config import CameraSettings
from edge.devices.replay import replay
from edge.matching.decision_model import DecisionModel
from trainer.data.read import read_data
from trainer.evaluation.bundle_errors import pupil_errors
from trainer.evaluation.replication import run_study
from trainer.models.expert_training import expert_card
from trainer.settings import Settings

# In percent: first captures accepted and finally rejected, false rejects, false accepts; and R's calibration error.
DOCUMENTED = {
    **{("recommended", "days", people): (95.4, 0.1, 0.4, 0.001, 0.004) for people in (1, 10, 100)},
    **{("recommended", "door", people): (95.8, 0.0, 0.4, 0.001, 0.006) for people in (1, 10, 54)},
    **{("recommended", "webcam", people): (98.6, 0.0, 0.0, 0.000, 0.019) for people in (1, 7)},
    ("starter", "days", 1): (1.1, 1.5, 98.9, 0.000, 0.044),
    ("starter", "days", 10): (7.9, 3.1, 89.7, 0.001, 0.051),
    ("starter", "days", 100): (19.7, 3.5, 71.8, 0.010, 0.049),
    ("starter", "door", 1): (18.2, 0.0, 76.5, 0.000, 0.018),
    ("starter", "door", 54): (90.0, 0.0, 3.2, 0.004, 0.026),
    ("starter", "webcam", 1): (53.2, 0.0, 42.0, 0.000, 0.174),
}


@pytest.fixture(scope="module")
def scored(shared, recommended):
    @cache
    def of(kind, name):
        bundle = Bundle.read(recommended if kind == "recommended" else None)
        return DecisionModel(bundle), score(bundle, read_data(shared / "data" / name).protocol().eval)

    return of


@pytest.mark.parametrize(
    ("kind", "name", "people"),
    [
        pytest.param(*each, marks=[pytest.mark.slow] if each[0] == "starter" or "door" in each else [])
        for each in DOCUMENTED
    ],
)
def test_a_door_does_as_the_manual_says(scored, kind, name, people):
    door = at_a_door(*scored(kind, name), people)
    *genuine, false_accepts, calibration_error = DOCUMENTED[kind, name, people]
    rates = [100 * each.rate for each in (door.accepted, door.rejected, door.false_rejects)]
    assert rates == pytest.approx(genuine, abs=0.6 if kind == "recommended" else 1.5)
    expected = false_accepts / 100 * door.false_accepts.of
    assert door.false_accepts.count <= expected + 2 * expected**0.5 + 1 and door.false_accepts.rate <= 0.001
    assert door.calibration_errors[0] == pytest.approx(calibration_error, abs=0.004)


@pytest.mark.parametrize(("name", "refused", "false_rejects"), [("days", 1, 0.57), ("door", 0, 1.77), ("webcam", 0, 0)])
def test_few_are_refused_or_rejected_at_a_strict_threshold(scored, name, refused, false_rejects):
    decision_model, scores = scored("recommended", name)
    system = one_capture(decision_model, scores)
    assert (~scores.enrolled).sum() <= refused + 1
    assert 100 * strictly_rejected(system)[system.claims.genuine].mean() <= false_rejects + 0.5


@pytest.mark.parametrize("kind", ["recommended", "starter"])
def test_pupils_are_found(shared, scored, kind):
    errors = pupil_errors(read_data(shared / "data/door"), scored(kind, "door")[1])
    assert errors["controlled"] <= 0.024 and errors["all"] <= 0.028


@pytest.fixture(scope="module")
def study(shared, yunet, tmp_path_factory):
    """The papers' systems that the targets name, on the starter's landmark model."""
    folder = tmp_path_factory.mktemp("door")
    for name in ("faces.csv", "world", "dev", "eval"):
        (folder / name).symlink_to(shared / "data/door" / name)
    cards = {name: expert_card(name, Settings()) for name in ("gmm", "local-gray", "pca-gray", "pca-hsv")}
    return run_study(read_data(folder), ["Mc", "P"], cards, yunet.read_bytes(), Settings(), folder / "out")


@pytest.mark.slow
def test_reliability_halves_the_gmms_error(study):
    assert study.results["P"]["gmm"].hter.hter <= 0.28
    rows = {row.t_r: row for row in study.reliability["eval"]["E2"].gains}
    assert rows[0.5].n_d >= 0.45 and rows[0.5].error <= rows[0].error / 2


@pytest.mark.slow
@pytest.mark.parametrize(("protocol", "target"), [("Mc", 0.05), ("P", 0.2)])
def test_a_network_beats_both_eigenface_systems(study, protocol, target):
    hter = {system: result.hter.hter for system, result in study.results[protocol].items()}
    assert hter["local-gray"] <= min(target, hter["pca-gray"], hter["pca-hsv"])


@pytest.mark.parametrize("kind", ["recommended", "starter"])
def test_talking_is_no_head_turn(shared, recommended, kind):
    verifier = Verifier.load(recommended if kind == "recommended" else None)
    for clip in (shared / "data/clips").iterdir():
        feed = replay(CameraSettings(str(clip)))
        samples = [verifier.analyze(frame.pixels) for frame in iter(lambda feed=feed: feed.next(-1), None)]
        assert (
            sum(each.usable for each in samples) > 60
            and verifier.head_turn(samples) is verifier.head_turn(samples, 25) is None
        )
