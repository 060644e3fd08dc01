"""Follows a head turn through a run of samples."""

from collections import deque
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from edge.arrays import Array
from edge.matching.matcher import GalleryMatcher
from edge.matching.sample import Sample
from edge.vision.face import Face
from edge.vision.hints import Hint
from edge.vision.locator import Locator
from edge.vision.turn import Pose, TurnModel

# Chosen on the door set's dev group, with `benchmarks.liveness`. Distances are in eye distances.
_TURN, _NOSE_MOVED = 0.11, 0.12  # by the turn model, and by the landmarks alone: some 20 degrees
_ON_THE_WAY = (0.08, 0.85)  # of the whole turn: two photos shown in a row have no frame there
_FRONTAL = 0.2  # a turn starts no further to a side than this
_ASIDE = 0.06  # and in a film it ends at least this far to its side
_LEAST_WIDTH = 0.8  # that a face keeps: paper must turn much further than a head to move the nose as far
_LONGEST_STEP, _LONGEST_STEP_SHARE = 0.07, 0.38  # between two frames of a film; the second is of the whole turn
_CUT = 0.65  # next frames whose textures correlate less are two pictures; a talking head's reach 0.8 at five a second
_REMEMBERED = 2  # frames that the next one must be like
_SAME_TEXTURE = 0.82  # two people's correlate by 0.76 at most, and one film's next frames by 0.87 at least
_MOST_TRACKED = 5  # frames in a row, after which the detector and the experts look again


class Side(StrEnum):
    """The person's own."""

    LEFT = "left"
    RIGHT = "right"


class HeadTurn:
    """From the first sample, through one on the way, to a turned one."""

    def __init__(self, matcher: GalleryMatcher, model: TurnModel) -> None:
        self._matcher, self._model = matcher, model
        self._last: deque[Sample] = deque(maxlen=_REMEMBERED)
        self._links: list[float] = []
        self._course: list[Pose] = []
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
        self._note(sample.face)
        return self._side(self._course)

    def _note(self, face: Face) -> None:
        self._course.append(self._model(face))

    def _side(self, course: list[Pose]) -> Side | None:
        movement = self._movement(course)
        first, last = movement[0], movement[-1]
        moved, width = last.turn - first.turn, self._width_kept([pose.width for pose in movement])
        if self.broken or abs(first.turn) > _FRONTAL or abs(moved) < _TURN or width < _LEAST_WIDTH:
            return None
        shares = np.array([(pose.turn - first.turn) / moved for pose in movement])
        if not self._gradual(shares) or (last.nose - first.nose) * np.sign(moved) < _NOSE_MOVED:
            return None
        return Side.LEFT if moved > 0 else Side.RIGHT

    def _movement(self, course: list[Pose]) -> list[Pose]:
        """The part of the course that leads to its last pose."""
        return course

    def _width_kept(self, widths: list[float]) -> float:
        return widths[-1] / widths[0]

    def _gradual(self, shares: Array) -> bool:
        """From each frame's share of the whole turn."""
        return bool(((shares > _ON_THE_WAY[0]) & (shares < _ON_THE_WAY[1])).any())


class _Track(NamedTuple):
    face: Face  # in the frame before
    texture: Array  # of the last face that was recognised
    frames: int  # since that one


class FilmedTurn(HeadTurn):
    """Of consecutive frames: one continuous movement. Stills in a row jump."""

    def __init__(self, matcher: GalleryMatcher, model: TurnModel, locator: Locator) -> None:
        super().__init__(matcher, model)
        self._locator = locator
        self._track: _Track | None = None
        self.jumped = False

    def track(self, frame: Array) -> bool:
        """Takes a frame by its landmarks alone, or declines it: then it is to be analyzed, recognised and added.

        It declines a face that does not look just like the last one added, and any that would settle something.
        """
        track, self._track = self._track, None
        if track is None or track.frames >= _MOST_TRACKED:
            return False
        face = self._locator.track(frame, track.face)
        pose = self._model(face)
        if pose.texture @ track.texture < _SAME_TEXTURE or self._jumps(pose) or self._side([*self._course, pose]):
            return False
        self._course.append(pose)
        self._track = _Track(face, track.texture, track.frames + 1)
        return True

    def _note(self, face: Face) -> None:
        pose = self._model(face)
        if self._jumps(pose):
            self.jumped, self._course = True, []
        self._course.append(pose)
        self._track = _Track(face, pose.texture, 0)

    def _jumps(self, pose: Pose) -> bool:
        if not self._course:
            return False
        before = self._course[-1]
        return bool(abs(pose.turn - before.turn) > _LONGEST_STEP or pose.texture @ before.texture < _CUT)

    def _movement(self, course: list[Pose]) -> list[Pose]:
        """It starts at a frontal frame and ends to one side: coming back from the keypad to the front is no turn."""
        last, frontal = course[-1], [index for index, each in enumerate(course) if abs(each.turn) <= _FRONTAL]
        if abs(last.turn) < _ASIDE or not frontal:
            return [last]
        return course[min(frontal, key=lambda index: course[index].turn * last.turn) :]

    def _width_kept(self, widths: list[float]) -> float:
        """All the way, since paper can be swivelled and brought back."""
        return min(widths) / max(widths)

    def _gradual(self, shares: Array) -> bool:
        return bool(abs(np.diff(shares)).max() <= _LONGEST_STEP_SHARE)
