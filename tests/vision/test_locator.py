import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge import Hint, Verifier
from edge.vision.landmarks import PUPILS
from edge.vision.region import Region


@pytest.fixture(scope="module", params=["cascade", "yunet"])
def door(request, photo):
    verifier = Verifier.load(None if request.param == "cascade" else request.getfixturevalue("yunet_bundle"))
    verifier.enroll("ada", [verifier.analyze(photo(5, number)) for number in (1, 2, 3, 4, 5)])
    return verifier


def scene(*faces, size=(480, 640)):
    """Each face is (photo, zoom, x, y), with its middle at that share of the frame."""
    frame = np.full((*size, 3), 90, np.uint8)
    for picture, zoom, x, y in faces:
        picture = cv2.resize(picture, None, fx=zoom, fy=zoom)
        top, left = int(y * size[0] - picture.shape[0] / 2), int(x * size[1] - picture.shape[1] / 2)
        frame[top : top + picture.shape[0], left : left + picture.shape[1]] = picture
    return frame


def outcome(door, *frames):
    return door.verify("ada", map(door.analyze, frames)).outcome


@pytest.mark.parametrize("degrees", [25, -40, 90, -90, 180])
def test_a_turned_photo_is_accepted_and_its_landmarks_stay_in_the_frames_pixels(door, photo, degrees):
    frame = scene((photo(5, 1), 2.5, 0.5, 0.5), size=(480, 480))
    turn = cv2.getRotationMatrix2D((239.5, 239.5), degrees, 1)
    sample = door.analyze(cv2.warpAffine(frame, turn, (480, 480), borderMode=cv2.BORDER_REPLICATE))
    pupils = door.analyze(frame).face.landmarks[PUPILS]
    assert abs(sample.face.landmarks[PUPILS] - [1, 1j] @ turn @ [pupils.real, pupils.imag, [1, 1]]).max() < 6
    assert door.verify("ada", [sample]).outcome == "accept"


@pytest.mark.parametrize("quarters", [1, 2, 3])
def test_a_photo_on_its_side_enrols_upright(door, photo, quarters):
    sample = door.analyze(np.rot90(photo(12, 1), quarters))
    assert abs(np.angle(np.diff(sample.face.region.eyes), deg=True)) < 20 and sample.enrolment_fault is None


@given(st.floats(-np.pi, np.pi), st.floats(10, 300))
def test_a_region_shows_the_frames_own_pixels_whichever_way_it_is_turned(angle, size):
    frame = np.dstack(np.mgrid[:500, :700][::-1]).astype(np.float32)
    eyes = 350 + 250j + size * np.exp(1j * angle) * np.array([-0.5, 0.5])
    region = Region.around(frame, eyes)
    assert region.to_frame(region.eyes) == pytest.approx(eyes)
    assert region.to_frame(np.array(5 + 3j)) == pytest.approx(complex(*region.pixels[3, 5]))
    assert abs(np.angle(np.diff(region.eyes), deg=True)) <= 45.01


@pytest.mark.parametrize("size", [(1080, 1920), (2160, 3840), (3508, 2480)])
def test_a_small_face_in_a_large_frame_is_found(door, photo, size):
    assert outcome(door, scene((photo(5, 1), 1.2, 0.3, 0.2), size=size)) == "accept"


@pytest.mark.parametrize("zoom", [1.25, 1.8, 2.2])
def test_the_main_face_is_judged_and_a_bystander_is_not(door, photo, zoom):
    ada, stranger = photo(5, 1), photo(9, 1)
    assert outcome(door, scene((ada, 2.5, 0.45, 0.5), (stranger, zoom, 0.82, 0.4))) == "accept"
    assert outcome(door, scene((stranger, 2.5, 0.45, 0.5), (ada, zoom, 0.82, 0.4))) != "accept"


def test_two_who_stand_side_by_side_are_asked_again(door, photo):
    assert door.analyze(scene((photo(5, 1), 2.5, 0.3, 0.5), (photo(9, 1), 2.5, 0.7, 0.5))).hint == Hint.SEVERAL_FACES


@pytest.mark.parametrize("zoom", [1, 1.8])
def test_a_poster_does_not_take_over_when_the_visitor_ducks(door, photo, zoom):
    poster, visitor = (photo(5, 1), zoom, 0.82, 0.3), (cv2.GaussianBlur(photo(9, 1), (0, 0), 3.5), 2.5, 0.4, 0.5)
    assert outcome(door, scene(poster)) == "accept" and outcome(door, scene(visitor, poster)) == "recapture"
    decision = door.verify("ada", map(door.analyze, [scene(visitor, poster), scene(poster), scene(poster)]))
    assert (decision.outcome, decision.hint) == ("reject", Hint.SEVERAL_FACES)


def test_a_good_picture_is_not_blamed(door, photo):
    assert {door.analyze(photo(person, 1)).hint for person in (5, 9, 12)} == {Hint.PICTURE_FINE}
