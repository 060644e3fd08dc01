"""Made-up courses of a head. An angle of 0.3 is some 45 degrees."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.simulated_turns import quick_course
from edge.matching.turn_course import Moment, read_film
from edge.vision.turn import Pose


def verdict(angles, times=None, widths=None, changes=None):
    """The first side, as the kiosk takes it."""
    times = np.arange(len(angles)) / 15 if times is None else times
    changes = (3 * np.diff(angles, prepend=angles[0])) ** 2 + 0.002 if changes is None else changes
    poses = [Pose(angle, angle / 0.65, width, None) for angle, width in zip(angles, widths or [1] * 99, strict=False)]
    moments = [Moment(*each) for each in zip(times, poses, changes, strict=True)]
    sides = (read_film(poses[0], moments[:count]).side for count in range(2, len(moments) + 1))
    return next(filter(None, sides), None)


@given(
    st.floats(0.15, 0.4), st.floats(0.4, 3), st.sampled_from([10, 15, 30]), st.floats(0, 1), st.sampled_from([1, -1])
)
def test_any_smooth_turn_passes_to_its_own_side(angle, seconds, fps, phase, sign):
    angles = sign * quick_course(angle, seconds, fps, phase)
    assert verdict(angles, np.arange(len(angles)) / fps) == ("left" if sign > 0 else "right")


@given(st.lists(st.tuples(st.floats(-0.35, 0.35), st.integers(2, 8)), min_size=2, max_size=6))
def test_no_stills_that_are_held_a_moment_each_pass_if_they_differ(stills):
    angles = np.concatenate([[angle] * frames for angle, frames in stills])
    assert verdict(angles, changes=np.where(np.diff(angles, prepend=angles[0]) != 0, 0.1, 0.002)) is None


def test_frames_that_were_dropped_are_no_jump():
    angles, kept = quick_course(0.3, 1, 15, 0), [0, 1, 2, 3, 4, 5, 6, 10, 11, 12]
    assert verdict(angles[kept], np.array(kept) / 15) == "left"


def test_nothing_counts_that_happened_while_the_face_was_hidden():
    assert verdict(np.array([0, 0.01, 0.02, 0.2, 0.23, 0.26]), [0, 0.1, 0.2, 1.2, 1.3, 1.4]) is None


def test_a_turn_too_quick_to_follow_counts_on_its_way_back():
    out = np.array([0, 0, 0, 0.3, 0.3, 0.3])
    assert (verdict(out), verdict(np.concatenate([out, 0.3 - quick_course(0.3, 0.6, 15, 0)]))) == (None, "left")


def test_coming_back_from_the_keypad_is_no_turn():
    assert verdict(0.2 - quick_course(0.2, 0.6, 15, 0)) is None


@pytest.mark.parametrize(
    ("changed", "side"),
    [({}, "left"), ({"widths": [1, 1, 0.9, 0.7, 0.9, 1, 1]}, None), ({"changes": [0] * 7}, None)],
    ids=["a turn", "paper that is swivelled and brought back", "landmarks that wander on a still"],
)
def test_a_film_is_a_turn_only_if_it_keeps_its_width_and_changes_its_shape(changed, side):
    assert verdict(np.linspace(0, 0.15, 7), **changed) == side
