import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge import EnrolmentError, Hint, Verifier, load_photo
from edge.vision.colour import convert, has_colour


def test_reds_on_both_sides_of_hues_wrap_stay_neighbours():
    orange_side, purple_side = convert(np.array([[[100, 104, 200], [104, 100, 200]]], np.uint8), "hsv")[0, :, 0]
    assert 0 < int(orange_side) - int(purple_side) < 6


@given(st.tuples(*[st.floats(0.5, 1.2)] * 3), st.floats(0, 4))
def test_a_tinted_grey_picture_has_no_colour(photo, tint, noise):
    picture = photo(5, 1)[20:100, 14:78] * tint + np.random.default_rng(0).normal(0, noise, (80, 64, 3))
    assert not has_colour(picture.clip(0, 255).astype(np.uint8))


@pytest.fixture(scope="module", params=["both-hsv", "pca-hsv"])
def colour_verifier(request, facelatch, shared, tmp_path_factory):
    folder = tmp_path_factory.mktemp("colour")
    options = "--experts", request.param, "--false-accept", "1%", "--out", folder
    assert facelatch("train", shared / "data/london", *options).status == 0
    assert facelatch("export", folder, "--out", folder / "colour.bundle").status == 0
    return Verifier.load(folder / "colour.bundle", t_r=0)


def test_a_colour_expert_never_scores_or_enrols_grey_or_infrared(colour_verifier, shared):
    verifier, frame = colour_verifier, load_photo(shared / "data/photos/enroll.jpg")
    verifier.enroll("ada", [verifier.analyze(frame)])
    assert verifier.verify("ada", [verifier.analyze(frame)]).outcome == "accept"
    grey = cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY)
    for picture in (grey, (grey[..., None] * [0.9, 0.7, 1]).astype(np.uint8)):
        decision = verifier.verify("ada", [verifier.analyze(picture)])
        assert (decision.outcome, decision.hint, decision.score) == ("recapture", Hint.NO_COLOUR, -np.inf)
        with pytest.raises(EnrolmentError, match="no colour"):
            verifier.enroll("bo", [verifier.analyze(picture)])


def test_a_colour_expert_does_not_train_on_grey_photos(facelatch, orl, tmp_path):
    result = facelatch("train", orl, "--experts", "local-hsv", "--false-accept", "5%", "--out", tmp_path)
    assert result.status == 2 and "needs colour photos" in result.err
