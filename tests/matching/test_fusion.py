import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge import EnrolmentError, EnrolmentWarning, Verifier, load_photo
from edge.bundle.reader import Bundle
from edge.matching.conditions import MEASURES
from edge.matching.decision_model import DecisionModel
from edge.matching.fusion import Fusion
from trainer.calibration.fusion_fitting import fit_weights
from trainer.models.expert_training import expert_card
from trainer.settings import Settings

normalise = DecisionModel(Bundle.read()).scoring.tnorm_scores
seeds = st.integers(0, 999)


@given(seeds)
def test_a_claim_in_the_cohort_is_left_out_of_its_own(seed):
    scores = np.random.default_rng(seed).normal(size=(4, 9))
    expected = [normalise(scores[:, [i]], np.delete(scores, i, axis=1))[:, 0] for i in range(9)]
    np.testing.assert_allclose(normalise(scores, scores, True), np.transpose(expected))


def test_a_door_with_few_people_is_stricter():
    cohort = np.resize([1.0, -1.0], (1, 50))
    scores = [normalise(np.array([[6.0]]), cohort[:, :size])[0, 0] for size in (0, 2, 10, 50)]
    assert scores == sorted(scores)


def test_an_expert_counts_where_it_can_be_trusted_and_a_missing_one_not_at_all():
    rng = np.random.default_rng(0)
    genuine, conditions = np.arange(8000) < 2000, rng.normal(size=(8000, len(MEASURES)))
    light = conditions[:, MEASURES.index("brightness")]
    scores = rng.normal(size=(8000, 2)) + genuine[:, None] * np.stack([np.full(8000, 2), 3.0 * (light > 0)], axis=1)
    cards = {name: expert_card(name, Settings()) for name in ("gradients", "local-hsv")}
    fusion = Fusion(fit_weights(cards, scores, conditions, genuine, seed=0))
    lit = np.outer([-2, 2], np.equal(MEASURES, "brightness"))
    in_the_dark, in_the_light = fusion.fuse(np.full((2, 1, 2), [0, 4.0]), lit)[:, 0]
    assert in_the_dark < in_the_light / 2
    assert fusion.fuse(np.full((2, 1, 2), [3, np.nan]), lit) == pytest.approx(3, abs=0.1)


def test_the_same_picture_three_times_gains_nothing(verifier, photo):
    verifier.t_r = 1
    sample = verifier.analyze(photo(9, 1))
    assert verifier.verify("ada", [sample] * 3).score == pytest.approx(verifier.verify("ada", [sample]).score)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda face: 255 - face,
        lambda face: np.where(np.indices(face.shape)[:2].sum(axis=0) % 4 < 2, face, 0).astype(np.uint8),
        lambda face: cv2.convertScaleAbs(face, alpha=2.2),
    ],
)
def test_a_capture_unlike_any_in_training_is_never_accepted(verifier, photo, spoil):
    verifier.t_r = 0
    decision = verifier.verify("ada", [verifier.analyze(spoil(photo(5, 1)))])
    assert decision.outcome == "recapture" and decision.reliability <= 0.5


def test_photos_of_two_people_are_noticed(verifier, photo):
    own, other = [verifier.analyze(photo(12, n)) for n in (1, 2)], verifier.analyze(photo(21, 1))
    with pytest.raises(EnrolmentError, match="different people: photo 1 is unlike photo 2"):
        verifier.enroll("bo", [own[0], other])
    with pytest.warns(EnrolmentWarning, match="unlike photo 3"):
        assert verifier.enroll("bo", [*own, other]) == 2
    assert verifier.verify("bo", [other]).outcome != "accept"


def test_a_face_under_a_second_name_is_noticed_and_locks_neither_out(verifier, photo):
    samples = [verifier.analyze(photo(5, n)) for n in (1, 2)]
    with pytest.raises(EnrolmentError, match="already enrolled as 'ada'"):
        verifier.enroll("twin", samples, strict=True)
    with pytest.warns(EnrolmentWarning, match="already enrolled as 'ada'"):
        verifier.enroll("twin", samples)
    assert {verifier.verify(name, samples).outcome for name in ("ada", "twin")} == {"accept"}


def test_the_command_refuses_a_second_name_unless_forced(facelatch, refuses, orl, tmp_path):
    rest = orl / "s5/1.pgm", "--state", tmp_path
    assert facelatch("enroll", "ada", *rest).status == facelatch("enroll", "ada", *rest).status == 0
    assert "already enrolled as 'ada'" in refuses("enroll", "twin", *rest)
    assert facelatch("enroll", "twin", *rest, "--force").status == 0


@pytest.mark.slow
def test_a_grey_capture_is_judged_by_the_grey_experts_alone(facelatch, shared, tmp_path):
    options = "--experts", "gmm-isv,global-hsv", "--false-accept", "1%", "--out", tmp_path
    assert facelatch("train", shared / "data/london", *options).status == 0
    assert facelatch("export", tmp_path, "--out", tmp_path / "fused.bundle").status == 0
    verifier, frame = Verifier.load(tmp_path / "fused.bundle"), load_photo(shared / "data/photos/enroll.jpg")
    verifier.enroll("ada", [verifier.analyze(frame)])
    grey = verifier.analyze(cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY))
    assert grey.observations[1] is None and verifier.verify("ada", [grey]).outcome == "accept"
