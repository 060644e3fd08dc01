"""On made-up rooms, with a made-up visitor."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.simulated_scenes import knocked, on_a_screen, relit
from edge.vision.backdrop import SETTLING_SECONDS, Backdrop, Surround
from edge.vision.glimpse import Glimpse, tiles_of

PUPILS = np.array([290 + 200j, 350 + 200j])
SEEDS = st.integers(0, 10_000)


def room(seed):
    rng, frame = np.random.default_rng(seed), np.full((480, 640, 3), 128, np.uint8)
    for _ in range(400):
        box = cv2.boxPoints((rng.uniform(0, (640, 480)), rng.uniform(8, 70, 2), rng.choice([0, 0, rng.uniform(0, 90)])))
        cv2.fillConvexPoly(frame, box.astype(np.int32), [int(rng.integers(30, 220))] * 3)
    return frame


def noisy(frame, seed=0):
    return np.clip(frame + np.random.default_rng(seed).normal(0, 2, frame.shape[:2])[..., None], 0, 255).astype(
        np.uint8
    )


def with_a_visitor(frame):
    frame = cv2.ellipse(frame.copy(), (320, 215), (75, 110), 0, 0, 360, (120, 140, 190), -1)
    return cv2.ellipse(frame, (320, 520), (190, 190), 0, 0, 360, (60, 40, 30), -1)


def watching(frame, seconds=1, backdrop=None, people=()):
    backdrop, glimpse = backdrop or Backdrop(), Glimpse.of(noisy(frame), people)
    for _ in range(max(seconds // 5, 1)):
        backdrop.watch(glimpse, min(seconds, 5))
    return backdrop


def around(backdrop, frame):
    return backdrop.around(Glimpse.of(noisy(with_a_visitor(frame), 1), [PUPILS]), 150)


@given(SEEDS)
def test_a_room_is_told_from_any_other_from_the_first_look(seed):
    backdrop = watching(room(seed))
    assert (around(backdrop, room(seed)), around(backdrop, room(seed + 1))) == (Surround.DOORWAY, Surround.HIDDEN)


@given(SEEDS, st.floats(0.2, 1.5), st.floats(0.7, 1.4), st.floats(-0.8, 0.8))
def test_other_light_changes_nothing(seed, gain, gamma, slope):
    assert around(watching(room(seed)), relit(room(seed), gain, gamma, slope)) == Surround.DOORWAY


@given(SEEDS, st.complex_numbers(max_magnitude=60), st.floats(-3, 3))
def test_a_knock_on_the_camera_is_made_up_for_at_once(seed, shift, degrees):
    assert around(watching(room(seed)), knocked(room(seed), shift, degrees)) == Surround.DOORWAY


def test_knocks_that_add_up_are_followed():
    backdrop = watching(room(0))
    for shift in (60, 120, 180):
        watching(knocked(room(0), shift, 0), backdrop=backdrop)
    assert around(backdrop, knocked(room(0), 180, 0)) == Surround.DOORWAY


def test_a_gradual_change_is_followed():
    backdrop = watching(room(0))
    for share in np.linspace(0, 1, 30):
        blend = cv2.addWeighted(room(0), 1 - share, room(1), share, 0)
        assert around(watching(blend, 30, backdrop), blend) == Surround.DOORWAY


@pytest.mark.parametrize(("people", "seconds"), [((), 60), ([PUPILS], 600)], ids=["empty", "with a face"])
def test_a_picture_that_is_held_up_is_not_learnt(people, seconds):
    backdrop = watching(room(1), seconds, watching(room(0)), people)
    assert not backdrop.in_view
    assert (around(backdrop, room(1)), around(backdrop, room(0))) == (Surround.HIDDEN, Surround.DOORWAY)


def test_a_view_that_stays_is_learnt_once_and_the_old_one_is_remembered():
    backdrop, glimpse = watching(room(0), 600), Glimpse.of(room(1))
    settled = [backdrop.watch(glimpse, 5) for _ in range(2 * SETTLING_SECONDS // 5)]
    assert settled.count(True) == 1 and settled.index(True) == SETTLING_SECONDS // 5 - 1
    assert around(backdrop, room(1)) == around(backdrop, room(0)) == Surround.DOORWAY


def test_covering_the_lens_first_gains_nothing():
    backdrop = watching(room(1), 30, watching(np.zeros_like(room(0)), 600, watching(room(0))))
    assert around(backdrop, room(1)) == Surround.HIDDEN


def test_at_a_bare_wall_texture_is_the_sign_of_a_picture():
    wall = relit(np.full_like(room(0), 150), 1, slope=0.2)
    backdrop = watching(wall)
    assert (around(backdrop, wall), around(backdrop, room(0))) == (Surround.BARE, Surround.HIDDEN)
    assert around(watching(room(0)), wall) == Surround.HIDDEN


def test_in_a_dark_porch_the_screen_may_light_the_face_alone_or_the_room_too():
    night = np.zeros_like(room(0))
    backdrop = watching(night, 5, watching(room(0), 600))
    ends = [around(backdrop, frame) for frame in (night, room(0) // 3, room(1))]
    assert ends == [Surround.DARK, Surround.DOORWAY, Surround.HIDDEN]
    assert around(watching(room(0), 5, backdrop), night) == Surround.HIDDEN


@pytest.mark.parametrize("degrees", [-8, 0, 5])
def test_a_screen_in_the_doorway_shows_its_edges(degrees):
    shown = on_a_screen(room(0), with_a_visitor(np.full_like(room(0), 200)), 0.6, degrees)
    pupils = 320 + 240j + (PUPILS - 320 - 240j) * 0.57
    assert watching(room(0)).around(Glimpse.of(shown, [pupils]), 150) == Surround.FRAMED


def test_a_face_that_fills_the_frame_has_no_doorway_around_it():
    glimpse = Glimpse.of(room(1), [np.array([200 + 200j, 440 + 200j])])
    assert watching(room(0)).around(glimpse, 150) == Surround.COVERED


def test_nothing_is_kept_of_a_person_or_of_what_only_passed():
    assert not watching(room(0), 10).kept()["patterns"].any()
    kept = watching(with_a_visitor(room(0)), 600, people=[PUPILS]).kept()
    covered = tiles_of(Glimpse.of(room(0), [PUPILS]).clear).mean(axis=1) < 0.5
    assert not kept["patterns"][covered].any() and around(Backdrop(kept), room(0)) == Surround.DOORWAY
