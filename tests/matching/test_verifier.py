import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge import EnrolmentError, FacelatchError, Hint, Outcome, PhotoError, UnknownPersonError, Verifier
from edge.matching.evidence import Verdicts
from edge.matching.policy import settle

WALL = np.full((240, 320, 3), 140, np.uint8)


def decide(verifier, *frames):
    return verifier.verify("ada", map(verifier.analyze, frames))


def test_the_enrolled_person_is_accepted_and_another_is_not(verifier, photo):
    assert decide(verifier, photo(5, 6), photo(5, 7), photo(5, 8)).outcome == "accept"
    assert decide(verifier, photo(9, 1), photo(9, 2), photo(9, 3)).outcome == "reject"


def test_a_frame_without_a_face_is_asked_for_again_whatever_t_r_is(verifier):
    verifier.t_r = 0
    decision = decide(verifier, WALL)
    assert (decision.outcome, decision.hint, decision.score) == (Outcome.RECAPTURE, Hint.NO_FACE, -np.inf)


def test_a_good_capture_after_a_poor_one_is_accepted(verifier, photo):
    decision = decide(verifier, WALL, photo(5, 1))
    assert (decision.outcome, decision.captures, decision.hint) == (Outcome.ACCEPT, 2, None)


def test_three_unsure_captures_are_a_rejection_and_a_fourth_is_not_looked_at(verifier, photo):
    decision = decide(verifier, WALL, WALL, WALL, photo(5, 1))
    assert (decision.outcome, decision.captures) == (Outcome.REJECT, 3)


def test_no_sample_is_taken_after_a_final_decision(verifier, photo):
    samples = iter([verifier.analyze(photo(5, 1)), "left alone"])
    assert verifier.verify("ada", samples).captures == 1
    assert next(samples) == "left alone"


def test_a_face_that_fills_the_frame_is_accepted(verifier, photo):
    assert decide(verifier, cv2.resize(photo(5, 1)[25:108, 8:84], None, fx=8, fy=8)).outcome == "accept"


def test_enrolment_says_why_it_refuses_and_keeps_the_earlier_one(verifier, photo):
    with pytest.raises(EnrolmentError, match="no face, too dark"):
        verifier.enroll("ada", [verifier.analyze(WALL), verifier.analyze(photo(5, 1) // 10)])
    assert decide(verifier, photo(5, 1)).outcome == "accept"


def test_an_unknown_person_is_an_error(verifier):
    with pytest.raises(UnknownPersonError):
        verifier.verify("nobody", [verifier.analyze(WALL)])


def test_a_name_is_the_same_however_its_accents_were_typed(photo):
    verifier = Verifier.load()
    verifier.enroll("Zoe\u0308", [verifier.analyze(photo(5, 1))])
    assert verifier.verify("Zo\u00eb ", [verifier.analyze(photo(5, 1))]).outcome == "accept"


def test_a_sample_from_other_models_is_refused(verifier, photo, demo):
    other = Verifier.load(demo.folder / "demo.bundle")
    with pytest.raises(FacelatchError, match="another bundle"):
        verifier.verify("ada", [other.analyze(photo(5, 1))])


@pytest.mark.parametrize("frame", [None, np.zeros((0, 0, 3), np.uint8), np.zeros((9, 9, 3)), np.zeros(9, np.uint8)])
def test_what_is_not_a_frame_is_refused(verifier, frame):
    with pytest.raises(PhotoError):
        verifier.analyze(frame)


@given(st.integers(1, 300), st.integers(1, 300), st.integers(0, 99))
def test_noise_of_any_shape_is_never_accepted(verifier, height, width, seed):
    frame = np.random.default_rng(seed).integers(0, 256, (height, width, 3), np.uint8)
    assert decide(verifier, frame).outcome != "accept"


@given(st.integers(0, 999), st.floats(0, 1))
def test_no_t_r_accepts_an_attempt_whose_scores_all_miss_the_threshold(seed, t_r):
    scores, reliabilities = np.random.default_rng(seed).random((2, 50, 3))
    accepted, taken = settle(Verdicts(scores, reliabilities, np.ones((50, 3), bool)), 0.6, t_r)
    assert not (accepted & (scores.max(axis=1) < 0.6)).any()
    assert (reliabilities[accepted, taken[accepted] - 1] >= t_r).all()
