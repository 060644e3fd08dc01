"""Follows one face through a head turn, in stills or in a film."""

from collections import deque
from collections.abc import Iterable
from typing import NamedTuple

from edge.arrays import Array
from edge.matching.matcher import GalleryMatcher
from edge.matching.sample import Sample
from edge.matching.turn_course import Moment, Reading, Side, read_film, read_stills
from edge.vision.face import Face
from edge.vision.hints import Hint
from edge.vision.locator import Locator
from edge.vision.turn import Pose, TurnModel, change_of_shape

_REMEMBERED = 2  # frames that the next one must be like
_FAR_TURNED = 0.25
_POOR_FIT = 0.055  # past this misfit, or the turn above, the same face may look like another
_SAME_TEXTURE = 0.82  # two people's correlate by 0.76 at most, and a slow turn's next frames by 0.87 at least
_MOST_TRACKED = 5  # frames in a row, after which the detector and the experts look again
_MOST_MOMENTS = 120  # the most that one movement can have: four seconds at 30 frames a second


class SameFace:
    """Sees that a run of samples shows one face."""

    def __init__(self, matcher: GalleryMatcher) -> None:
        self._matcher = matcher
        self._last: deque[Sample] = deque(maxlen=_REMEMBERED)
        self._links: list[float] = []
        self.broken = False  # a second face as prominent, or a change of face, breaks the turn

    def follow(self, sample: Sample) -> Face | None:
        """Its face, if that is known to be the same."""
        sample = sample.after(self._last)
        self.broken |= sample.hint == Hint.SEVERAL_FACES
        cut_off = sample.hint == Hint.OFF_CENTRE and not sample.usable
        if sample.face is None or sample.quality is None or not any(sample.observations) or cut_off:
            return None
        if self._last:
            link = self._matcher.likeness(sample, list(self._last))
            if not self._matcher.one_face([*self._links, link]):
                self.broken |= sample.quality.turn <= _FAR_TURNED and sample.quality.misfit <= _POOR_FIT
                return None
            self._links.append(link)
        self._last.append(sample)
        return sample.face


def turn_in_stills(matcher: GalleryMatcher, model: TurnModel, samples: Iterable[Sample]) -> Side | None:
    same_face = SameFace(matcher)
    poses = [model(face) for face in map(same_face.follow, samples) if face]
    sides = [side for count in range(len(poses)) if (side := read_stills(poses[: count + 1]).side)]
    return sides[-1] if sides and not same_face.broken else None


class _Track(NamedTuple):
    texture: Array  # the texture of the last face that was recognised
    frames: int  # since that one


class FilmedTurn:
    """Takes the frames of a film one by one, each with its time."""

    def __init__(self, matcher: GalleryMatcher, model: TurnModel, locator: Locator) -> None:
        self._same_face = SameFace(matcher)
        self._model = model
        self._locator = locator
        self._moments: deque[Moment] = deque(maxlen=_MOST_MOMENTS)
        self._origin: Pose | None = None
        self._face: Face | None = None  # the face of the last moment
        self._track: _Track | None = None
        self.reading = Reading()

    @property
    def broken(self) -> bool:
        return self._same_face.broken

    def add(self, sample: Sample, time: float) -> Side | None:
        """The side to which the head has now turned, if it has."""
        if (face := self._same_face.follow(sample)) is None or self.broken:
            return None
        moment = self._moment(face, self._model(face), time)
        self._keep(face, moment, self._read_with(moment))
        self._track = _Track(moment.pose.texture, 0)
        return self.reading.side

    def track(self, frame: Array, time: float) -> bool:
        """Takes a frame by its landmarks alone, or declines it: then it is to be analyzed, recognised and added.

        It declines a face that does not look just like the last one added, and any that would complete the turn.
        """
        track = self._track
        self._track = None
        if track is None or self._face is None or track.frames >= _MOST_TRACKED:
            return False
        face = self._locator.track(frame, self._face)
        pose = self._model(face)
        if pose.texture @ track.texture < _SAME_TEXTURE:
            return False
        moment = self._moment(face, pose, time)
        if (reading := self._read_with(moment)).side:
            return False
        self._keep(face, moment, reading)
        self._track = _Track(track.texture, track.frames + 1)
        return True

    def _moment(self, face: Face, pose: Pose, time: float) -> Moment:
        return Moment(time, pose, change_of_shape(self._face, face) if self._face else 0.0)

    def _read_with(self, moment: Moment) -> Reading:
        return read_film(self._origin, [*self._moments, moment]) if self._origin else Reading()

    def _keep(self, face: Face, moment: Moment, reading: Reading) -> None:
        self._moments.append(moment)
        self._origin = self._origin or moment.pose
        self._face = face
        self.reading = reading
