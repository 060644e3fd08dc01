"""Which frames of a filmed turn go without the detector and the experts. The turns are simulated."""

import numpy as np
import pytest

from benchmarks.simulated_turns import morphed_turn
from edge import Verifier, load_photo
from edge.matching.head_turn import FilmedTurn
from edge.vision.geometry import Placement
from edge.vision.landmarks import PUPILS
from edge.vision.turn import Pose


@pytest.fixture(scope="module")
def door(recommended):
    return Verifier.load(recommended)


@pytest.fixture(scope="module")
def people(shared):
    folders = [each.parent for each in sorted(shared.glob("data/door/dev/*/rc-controlled.jpg"))[:6]]
    return [[load_photo(folder / f"r{camera}-controlled.jpg") for camera in "abc"] for folder in folders]


def begun(door, frame):
    turn = door.follow_turn()
    turn.add(door.analyze(frame))
    return turn


def test_most_frames_are_tracked_and_the_deciding_one_is_analyzed(door, people):
    landmarks = [door.analyze(each).face.landmarks for each in people[0]]
    first, *film = morphed_turn(people[0], landmarks, 8, np.random.default_rng(0))
    turn, tracked, side = begun(door, first), [], None
    while side is None:
        tracked.append(turn.track(frame := film.pop(0)))
        side = None if tracked[-1] else turn.add(door.analyze(frame))
    assert side == "left" and np.mean(tracked) > 0.6


def test_a_face_that_keeps_still_is_still_recognised_every_sixth_frame(door, people):
    turn = begun(door, people[0][0])
    assert [turn.track(people[0][0]) for _ in range(7)] == [True] * 5 + [False] * 2


def test_another_face_in_the_same_place_or_none_is_never_tracked(door, people):
    owner, *others = (photos[0] for photos in people)
    pupils = door.analyze(owner).face.landmarks[PUPILS]
    placed = [
        Placement.fitting(pupils, door.analyze(other).face.landmarks[PUPILS]).cut(other, *owner.shape[1::-1])
        for other in others
    ]
    for frame in (*placed, np.zeros_like(owner), np.full((8, 8, 3), 128, np.uint8)):
        assert not begun(door, owner).track(frame)


@pytest.mark.parametrize(
    ("midway", "side"),
    [({}, "left"), ({"texture": np.array([0.6, 0.8])}, None), ({"width": 0.75}, None)],
    ids=["a turn", "a cut to another picture", "paper that is swivelled and brought back"],
)
def test_a_film_is_a_turn_only_while_it_keeps_its_texture_and_width(door, people, midway, side):
    poses = [Pose(angle, angle, 1.0, np.array([1.0, 0.0])) for angle in np.linspace(0, 0.15, 7)]
    poses[3] = poses[3]._replace(**midway)
    turn, sample = FilmedTurn(door.matcher, lambda _: poses.pop(0), None), door.analyze(people[0][0])
    assert [turn.add(sample) for _ in range(7)][-1] == side
