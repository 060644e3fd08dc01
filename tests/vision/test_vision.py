import cv2
import numpy as np
import pytest
import scipy.fft
from hypothesis import given
from hypothesis import strategies as st

from edge import Hint
from edge.vision.dct import block_dct
from edge.vision.geometry import Placement
from edge.vision.landmarks import PUPILS
from edge.vision.quality import correlation, sharpness

seeds = st.integers(0, 2**16)


def test_block_dct_agrees_with_scipy_in_zigzag_order():
    picture = np.random.default_rng(0).integers(0, 256, (20, 16)).astype(np.uint8)
    expected = scipy.fft.dctn(picture[4:16, 4:16].astype(float), norm="ortho")
    order = [(0, 0), (0, 1), (1, 0), (2, 0), (1, 1), (0, 2), (0, 3)]
    blocks = block_dct(picture, side=12, step=4, count=7)
    assert blocks.shape == (6, 7)
    assert blocks[3] == pytest.approx([expected[at] for at in order], abs=1e-2)


@given(seeds)
def test_quality_measures_follow_the_papers_equations(seed):
    first, second = np.random.default_rng(seed).integers(0, 256, (2, 80, 64)).astype(np.uint8)
    steps = [abs(np.diff(first.astype(int), axis=axis)).mean() for axis in (0, 1)]
    assert sharpness(first) == pytest.approx(np.mean(steps))
    assert correlation(first, second) == pytest.approx(np.corrcoef(first.ravel(), second.ravel())[0, 1], abs=1e-5)


@given(seeds)
def test_a_placement_is_recovered_from_points(seed):
    scale, shift, *points = np.random.default_rng(seed).normal(size=(7, 2)) @ [1, 1j]
    fitted = Placement.fitting(np.array(points), np.array(points) * scale + shift)
    assert (fitted.scale, fitted.shift) == pytest.approx((scale, shift))


@pytest.mark.parametrize("zoom", [2, 5, 20])
def test_landmarks_are_in_the_frames_pixels_at_any_size(verifier, photo, zoom):
    small = verifier.analyze(photo(5, 6)).face.landmarks
    large = verifier.analyze(cv2.resize(photo(5, 6), None, fx=zoom, fy=zoom)).face.landmarks
    assert abs((large + 0.5 + 0.5j) / zoom - 0.5 - 0.5j - small)[PUPILS].max() < 1.5


def framed(face, border=60):
    return cv2.copyMakeBorder(face, border, border, border, border, cv2.BORDER_CONSTANT, value=(60, 60, 60))


SPOILERS = {
    Hint.NO_FACE: lambda face: np.full_like(face, 128),
    Hint.SEVERAL_FACES: lambda face: np.hstack([face, face[:, ::-1]]),
    Hint.TOO_FAR: lambda face: framed(cv2.resize(face, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA), 20),
    Hint.TOO_DARK: lambda face: face // 20,
    Hint.TOO_BRIGHT: lambda face: cv2.convertScaleAbs(face, alpha=1.8),
    Hint.UNEVEN_LIGHT: lambda face: (face * np.geomspace(0.15, 1.6, 92)[:, None]).clip(0, 255).astype(np.uint8),
    Hint.BLURRED: lambda face: cv2.GaussianBlur(face, (0, 0), 3),
}


@pytest.mark.parametrize("hint", SPOILERS)
def test_the_hint_names_the_cause(verifier, photo, hint):
    assert verifier.analyze(SPOILERS[hint](photo(5, 6))).hint == hint


def test_somebody_far_behind_does_not_block_the_door(verifier, photo):
    frame = framed(cv2.resize(photo(5, 6), None, fx=3, fy=3), 120)
    frame[:112, :92] = photo(9, 1)
    assert verifier.analyze(frame).usable
