"""Which frames of a filmed turn go without the detector and the experts. The turns are simulated."""

import numpy as np
import pytest

from benchmarks.simulated_turns import morphed_turn
from edge import Verifier, load_photo
from edge.vision.geometry import Placement
from edge.vision.landmarks import PUPILS


@pytest.fixture(scope="module")
def door(recommended):
    return Verifier.load(recommended)


@pytest.fixture(scope="module")
def people(shared):
    folders = [each.parent for each in sorted(shared.glob("data/door/dev/*/rc-controlled.jpg"))[:6]]
    return [[load_photo(folder / f"r{camera}-controlled.jpg") for camera in "abc"] for folder in folders]


def begun(door, frame):
    turn = door.follow_turn()
    turn.add(door.analyze(frame), 0)
    return turn


def test_most_frames_are_tracked_and_the_deciding_one_is_analyzed(door, people):
    landmarks = [door.analyze(each).face.landmarks for each in people[0]]
    first, *film = morphed_turn(people[0], landmarks, 8, np.random.default_rng(0))
    turn, tracked, side = begun(door, first), [], None
    while side is None:
        time = (len(tracked) + 1) / 10
        tracked.append(turn.track(frame := film.pop(0), time))
        side = None if tracked[-1] else turn.add(door.analyze(frame), time)
    assert side == "left" and np.mean(tracked) > 0.6


def test_a_face_that_keeps_still_is_still_recognised_every_sixth_frame(door, people):
    turn = begun(door, people[0][0])
    assert [turn.track(people[0][0], time) for time in range(1, 8)] == [True] * 5 + [False] * 2


def test_another_face_in_the_same_place_or_none_is_never_tracked(door, people):
    owner, *others = (photos[0] for photos in people)
    pupils = door.analyze(owner).face.landmarks[PUPILS]
    placed = [
        Placement.fitting(pupils, door.analyze(other).face.landmarks[PUPILS]).cut(other, *owner.shape[1::-1])
        for other in others
    ]
    for frame in (*placed, np.zeros_like(owner), np.full((8, 8, 3), 128, np.uint8)):
        assert not begun(door, owner).track(frame, 0.1)
