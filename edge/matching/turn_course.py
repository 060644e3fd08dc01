"""Whether a run of poses is a head turn. Angles are in the turn model's unit, of which 0.1 is some 18 degrees.

The bounds were chosen on the dev groups of the door set and of the real turns, with `benchmarks.turns`.
"""

from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from edge.arrays import Array
from edge.vision.turn import Pose

_TURN = 0.1  # the least turn by the turn model
_NOSE_MOVED = 0.12  # the least turn by the landmarks alone
_FRONTAL = 0.2  # a turn starts no further to a side than this
_ASIDE = 0.05  # in a film a turn ends this far to its side of the front, and of the first frame
_NARROWING = 0.85  # a face that keeps less of its width must turn further, since paper narrows more
_NARROWING_COST = 0.7
_ON_THE_WAY = (0.08, 0.85)  # shares of the whole turn: two photos shown in a row have no frame there
_NOSE_TO_TURN = 0.65
_STEP_PER_CHANGE = 0.4  # the longest step that a change of shape bears out, over the root of that change
_SEEN_TO_MOVE = 0.08  # the least of a turn that such steps must add up to
_BESIDE_THE_LONGEST = 0.045  # the least movement without the longest step
_LEAST_STEPS = 3
_LEAST_SECONDS = 0.35  # either the steps or the seconds will do
_MOVING = 0.04  # a step counts toward those if it has this share of the movement's greatest change of shape
# A head takes time to start and to stop, so a long step of a film has another beside it.
_FREE_STEP = 0.035
_SPEED_RATIO = 3.5
_FREE_CHANGE = 0.03
_CHANGE_RATIO = 4.5
_LONGEST_GAP = 0.35  # seconds without a frame of the face, in which a still could take another's place


class Side(StrEnum):
    """The person's own."""

    LEFT = "left"
    RIGHT = "right"


class Moment(NamedTuple):
    """One frame of a film."""

    time: float
    pose: Pose
    change: float  # the change of the face's shape since the moment before, as `change_of_shape` gives it


class Reading(NamedTuple):
    side: Side | None = None  # the side of a turn that has been made
    reach: float = 0.0  # how far the head is turned now: 1 is far enough to the person's left, and -1 to the right
    jumped: bool = False


def read_stills(poses: Sequence[Pose]) -> Reading:
    """Reads a turn from the first pose, through one on the way, to the last."""
    first = poses[0]
    last = poses[-1]
    if not _is_turn(first, last, last.width / first.width):
        return Reading()
    shares = [(pose.turn - first.turn) / (last.turn - first.turn) for pose in poses]
    return Reading(_side_of(first, last) if any(_ON_THE_WAY[0] < each < _ON_THE_WAY[1] for each in shares) else None)


def read_film(origin: Pose, moments: Sequence[Moment]) -> Reading:
    """A turn is one continuous movement, up to the last moment, between a frontal pose and one to a side.

    It may run either way, so that a head which went too fast to be followed counts on its way back. It is measured
    against the `origin` too, since coming back from the keypad to the front is no turn.
    """
    poses = [each.pose for each in moments]
    reach = (moments[-1].pose.turn - origin.turn) / _TURN
    steps, jumps = _steps(moments)
    begin = int(np.flatnonzero(jumps)[-1]) + 1 if jumps.any() else 0
    course = np.concatenate([[0], steps[begin:].cumsum()])
    for other in {begin + int(course.argmin()), begin + int(course.argmax())} - {len(steps)}:
        moved = abs(steps[other:].sum())
        if moved < _SEEN_TO_MOVE or not _is_gradual(steps[other:], moments[other:]):
            continue
        movement = poses[other:]
        if side := _turn_from(movement, origin) or _turn_from(movement[::-1], origin):
            return Reading(side, reach, bool(jumps.any()))
    return Reading(None, reach, bool(jumps.any()))


def _turn_from(poses: Sequence[Pose], origin: Pose) -> Side | None:
    """Looks for a turn from the first pose to any later one, since the landmarks of a head that went too far say
    little.
    """
    frontal = poses[0]
    narrowest = poses[0].width
    widest = poses[0].width
    for turned in poses[1:]:
        narrowest = min(narrowest, turned.width)
        widest = max(widest, turned.width)  # paper can be swivelled and back
        sign = 1 if turned.turn > frontal.turn else -1
        aside = min(sign * turned.turn, sign * (turned.turn - origin.turn)) >= _ASIDE
        if aside and _is_turn(frontal, turned, narrowest / widest):
            return _side_of(frontal, turned)
    return None


def _is_gradual(steps: Array, moments: Sequence[Moment]) -> bool:
    """Whether a movement is more than its longest step, and lasts longer than three stills that are flicked through."""
    changes = np.array([each.change for each in moments[1:]])
    moving = np.diff([each.time for each in moments])[changes >= _MOVING * changes.max()]
    lasts = len(moving) >= _LEAST_STEPS or moving.sum() >= _LEAST_SECONDS
    return bool(abs(steps.sum()) - abs(steps).max() >= _BESIDE_THE_LONGEST and lasts)


def _is_turn(frontal: Pose, turned: Pose, width_kept: float) -> bool:
    moved = turned.turn - frontal.turn
    needed = _TURN + _NARROWING_COST * max(_NARROWING - width_kept, 0)
    nose_moved = (turned.nose - frontal.nose) * np.sign(moved)
    return bool(abs(frontal.turn) <= _FRONTAL and abs(moved) >= needed and nose_moved >= _NOSE_MOVED)


def _side_of(frontal: Pose, turned: Pose) -> Side:
    return Side.LEFT if turned.turn > frontal.turn else Side.RIGHT


def _steps(moments: Sequence[Moment]) -> tuple[Array, Array]:
    """How far the head moved in each, and whether it is a jump, as when one still gives way to the next.

    A step counts only as far as the pixels bear it out. It is a jump if it is far faster than those beside it.
    """
    angles = np.array([(each.pose.turn + _NOSE_TO_TURN * each.pose.nose) / 2 for each in moments])
    changes = np.array([each.change for each in moments[1:]])
    seconds = np.maximum(np.diff([each.time for each in moments]), 1e-3)
    most = _STEP_PER_CHANGE * np.sqrt(np.maximum(changes, 0))
    steps = np.clip(np.diff(angles), -most, most)
    before, after = _neighbours(steps / seconds)
    speed_beside = np.maximum(np.maximum(before * np.sign(steps), after * np.sign(steps)), 0)
    sudden = abs(steps) > _FREE_STEP + _SPEED_RATIO * speed_beside * seconds
    cut = changes > _FREE_CHANGE + _CHANGE_RATIO * np.maximum(*_neighbours(changes / seconds)) * seconds
    return steps, sudden | cut | ((seconds > _LONGEST_GAP) & (abs(steps) > _FREE_STEP))


def _neighbours(values: Array) -> tuple[Array, Array]:
    padded = np.concatenate([[0], values, [0]])
    return padded[:-2], padded[2:]
