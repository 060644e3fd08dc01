"""Follows a head turn through a run of samples."""

from collections import deque
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from edge.arrays import Array
from edge.matching.matcher import GalleryMatcher
from edge.matching.sample import Sample
from edge.vision.hints import Hint
from edge.vision.quality import nose_offset
from edge.vision.turn import TurnModel, width_to_height

# Chosen on the door set's dev group, with `benchmarks.liveness`. Distances are in eye distances.
_TURN, _NOSE_MOVED = 0.11, 0.12  # by the turn model, and by the landmarks alone: some 20 degrees
_ON_THE_WAY = (0.08, 0.85)  # of the whole turn: two photos shown in a row have no frame there
_FRONTAL = 0.2  # a turn starts no further to a side than this
_ASIDE = 0.06  # and in a film it ends at least this far to its side
_LEAST_WIDTH = 0.8  # of the first frame's: paper must turn much further than a head to move the nose as far
_LONGEST_STEP, _LONGEST_STEP_SHARE = 0.07, 0.38  # between two frames of a film; the second is of the whole turn
_REMEMBERED = 2  # frames that the next one must be like


class Side(StrEnum):
    """The person's own."""

    LEFT = "left"
    RIGHT = "right"


class _Pose(NamedTuple):
    turn: float  # positive toward the person's left
    nose: float
    width: float


class HeadTurn:
    """From the first sample, through one on the way, to a turned one."""

    def __init__(self, matcher: GalleryMatcher, model: TurnModel) -> None:
        self._matcher, self._model = matcher, model
        self._last: deque[Sample] = deque(maxlen=_REMEMBERED)
        self._links: list[float] = []
        self._course: list[_Pose] = []
        self.broken = False  # by a second face as prominent, or a change of face

    def add(self, sample: Sample) -> Side | None:
        """The side to which the head has now turned, if it has."""
        sample = sample.after(self._last)
        self.broken |= sample.hint == Hint.SEVERAL_FACES
        cut_off = sample.hint == Hint.OFF_CENTRE and not sample.usable
        if sample.face is None or not any(sample.observations) or cut_off:
            return None
        if self._last:
            self._links.append(self._matcher.likeness(sample, list(self._last)))
            self.broken |= not self._matcher.one_face(self._links)
        self._last.append(sample)
        points = sample.face.points
        course = self._movement(_Pose(self._model(sample.face), nose_offset(points), width_to_height(points)))
        first, last = course[0], course[-1]
        moved = last.turn - first.turn
        if self.broken or abs(first.turn) > _FRONTAL or abs(moved) < _TURN or last.width < _LEAST_WIDTH * first.width:
            return None
        shares = np.array([(pose.turn - first.turn) / moved for pose in course])
        if not self._gradual(shares) or (last.nose - first.nose) * np.sign(moved) < _NOSE_MOVED:
            return None
        return Side.LEFT if moved > 0 else Side.RIGHT

    def _movement(self, pose: _Pose) -> list[_Pose]:
        """Notes the pose, and gives the movement that ends in it."""
        self._course.append(pose)
        return self._course

    def _gradual(self, shares: Array) -> bool:
        """From each frame's share of the whole turn."""
        return bool(((shares > _ON_THE_WAY[0]) & (shares < _ON_THE_WAY[1])).any())


class FilmedTurn(HeadTurn):
    """Of consecutive frames: one continuous movement. Stills in a row jump."""

    jumped = False

    def _movement(self, pose: _Pose) -> list[_Pose]:
        """It starts at a frontal frame and ends to one side: coming back from the keypad to the front is no turn."""
        if self._course and abs(pose.turn - self._course[-1].turn) > _LONGEST_STEP:
            self.jumped, self._course = True, []
        self._course.append(pose)
        frontal = [index for index, each in enumerate(self._course) if abs(each.turn) <= _FRONTAL]
        if abs(pose.turn) < _ASIDE or not frontal:
            return [pose]
        return self._course[min(frontal, key=lambda index: self._course[index].turn * pose.turn) :]

    def _gradual(self, shares: Array) -> bool:
        return bool(abs(np.diff(shares)).max() <= _LONGEST_STEP_SHARE)
