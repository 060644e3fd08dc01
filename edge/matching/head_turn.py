"""Follows a head turn through a run of samples."""

from collections import deque
from enum import StrEnum

import numpy as np

from edge.matching.matcher import GalleryMatcher
from edge.matching.sample import Sample
from edge.vision.hints import Hint
from edge.vision.quality import nose_offset
from edge.vision.turn import TurnModel, width_to_height

# Chosen on the door set's dev group, with `benchmarks.liveness`. Distances are in eye distances.
_TURN, _NOSE_MOVED = 0.11, 0.12  # by the turn model, and by the landmarks alone: some 20 degrees
_ON_THE_WAY = (0.08, 0.85)  # of the whole turn: two photos shown in a row have no frame there
_FRONTAL = 0.2  # a turn starts no further to a side than this
_LEAST_WIDTH = 0.8  # of the first frame's: paper must turn much further than a head to move the nose as far
_REMEMBERED = 2  # frames that the next one must be like


class Side(StrEnum):
    """The person's own."""

    LEFT = "left"
    RIGHT = "right"


class HeadTurn:
    def __init__(self, matcher: GalleryMatcher, model: TurnModel) -> None:
        self._matcher, self._model = matcher, model
        self._last: deque[Sample] = deque(maxlen=_REMEMBERED)
        self._links: list[float] = []
        self._course: list[tuple[float, float, float]] = []
        self.broken = False  # by a second face as prominent, or a change of face

    def add(self, sample: Sample) -> Side | None:
        """The side to which the head has now turned since the first sample, if it has."""
        sample = sample.after(self._last)
        self.broken |= sample.hint == Hint.SEVERAL_FACES
        if (
            sample.face is None
            or not any(sample.observations)
            or (sample.hint == Hint.OFF_CENTRE and not sample.usable)
        ):
            return None
        if self._last:
            self._links.append(self._matcher.likeness(sample, list(self._last)))
            self.broken |= not self._matcher.one_face(self._links)
        self._last.append(sample)
        points = sample.face.points
        self._course.append((self._model(sample.face), nose_offset(points), width_to_height(points)))
        turn, nose, width = np.transpose(self._course)
        moved = turn - turn[0]
        if self.broken or abs(turn[0]) > _FRONTAL or abs(moved[-1]) < _TURN or width[-1] < _LEAST_WIDTH * width[0]:
            return None
        shares = moved / moved[-1]
        on_the_way = ((shares > _ON_THE_WAY[0]) & (shares < _ON_THE_WAY[1])).any()
        if not on_the_way or (nose[-1] - nose[0]) * np.sign(moved[-1]) < _NOSE_MOVED:
            return None
        return Side.LEFT if moved[-1] > 0 else Side.RIGHT
