"""The accuracy that the docs state, on the door set's eval group."""

import pytest

from benchmarks.liveness import measure
from benchmarks.sites import read_people, visit
from edge import Verifier
from edge.bundle import Bundle
from edge.devices.replay import replay
from edge.door.config import CameraSettings
from trainer.data.read import read_data
from trainer.evaluation import evaluate
from trainer.experts import expert_card
from trainer.settings import Settings
from trainer.study import run_study


@pytest.fixture(scope="module", params=["starter", "yunet_bundle", "door_bundle"])
def bundle(request):
    return Bundle.read(None if request.param == "starter" else request.getfixturevalue(request.param))


@pytest.fixture(scope="module")
def summary(shared, bundle):
    return evaluate(bundle, read_data(shared / "data/door"), "P").summary


def test_pupils_are_found(summary):
    assert summary.pupil_error["controlled"] <= 0.04 and summary.pupil_error["all"] <= 0.07


def test_the_door_is_safe_and_usable(summary, bundle):
    hter, false_rejects = (0.01, 0.015) if bundle.manifest.embedding else (0.04, 0.12)
    assert summary.errors.false_accepts.rate <= 0.001
    assert summary.errors.false_rejects.rate <= false_rejects and summary.equal_error.hter <= hter
    assert summary.breakdown["condition"]["controlled"].captures <= 1.15


def test_r_means_what_it_says(summary, bundle):
    assert summary.reliability.calibration_error <= 0.02
    ours, *rivals = summary.reliability.forecasts.values()
    assert all(ours.log_loss < each.log_loss and ours.discard_area < each.discard_area for each in rivals)
    share, removed = ("5%", 0.85) if bundle.manifest.embedding else ("20%", 0.9)
    assert summary.reliability_at_equal_error.errors_removed[share] >= removed


def test_the_promise_travels_to_another_site(shared, door_bundle):
    bundle = Bundle.read(door_bundle)
    site = visit(bundle, read_people(shared / "data/london", bundle), enrolled=10)
    assert site.strangers <= 0.001 and site.genuine_captures >= 0.85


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


def test_a_head_turn_passes_and_a_print_does_not(shared, yunet_bundle):
    found = measure(Bundle.read(yunet_bundle), shared / "data/door", "eval")
    shares = {kind: count / of for kind, (count, of) in found.items()}
    assert shares["turns"] >= 0.9 and shares["prints"] <= 0.01
    assert shares["turns taken for the other side"] == 0
    assert found["changes of face"][0] <= 1  # as the docs report; the kiosk also checks each frame against the claim


def test_talking_is_no_head_turn(shared, bundle):
    verifier = Verifier(bundle)
    for clip in (shared / "data/clips").iterdir():
        feed = replay(CameraSettings(str(clip)))
        samples = [verifier.analyze(frame.pixels) for frame in iter(lambda feed=feed: feed.next(-1), None)]
        assert sum(each.usable for each in samples) > 60 and verifier.head_turn(samples) is None
