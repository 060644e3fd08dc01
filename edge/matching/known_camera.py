"""What is known of one fixed camera: its backdrop, and its live faces. With them a picture of a face can be told."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple
from uuid import uuid4

import numpy as np

from edge.arrays import Array
from edge.errors import FacelatchError
from edge.matching.live_faces import LiveFaces
from edge.matching.matcher import GalleryMatcher
from edge.matching.passive import Impression, PassiveCheck
from edge.matching.sample import Sample
from edge.vision.backdrop import Backdrop, Surround
from edge.vision.glimpse import Glimpse
from edge.vision.locator import Locator, as_bgr

_IN_THE_WAY = (Surround.COVERED, Surround.HIDDEN, Surround.FRAMED)


class Findings(NamedTuple):
    """What each check made of a visitor."""

    surround: Surround
    impression: Impression | None  # None without the passive check
    is_usual: bool | None  # whether the face is like the camera's live ones; None until those are known

    @property
    def lacks_doorway(self) -> bool:
        return self.surround in _IN_THE_WAY

    @property
    def is_live(self) -> bool | None:
        if self.impression == Impression.PICTURE or self.surround in (Surround.HIDDEN, Surround.FRAMED):
            return False
        if self.lacks_doorway or self.impression == Impression.DOUBTFUL or self.is_usual is False:
            return None
        return self.is_usual or self.surround in (Surround.DOORWAY, Surround.BARE) or None


class KnownCamera:
    def __init__(
        self,
        locator: Locator,
        matcher: GalleryMatcher,
        passive: PassiveCheck | None,
        backdrop: Backdrop,
        live_faces: LiveFaces,
    ) -> None:
        self._locator = locator
        self._matcher = matcher
        self._passive = passive
        self.backdrop = backdrop
        self.live_faces = live_faces
        self._unnamed: dict[str, Array] = {}  # templates of the live visitors who came without a name

    @property
    def has_passive_check(self) -> bool:
        return self._passive is not None

    def watch(self, frame: Array, seconds: float = 0.1) -> bool:
        """Learns from a frame between visits, which stands for that much time. A person in it is left out.

        It is True once a wholly new view has settled. That may be another camera's, so the live faces are forgotten.
        """
        if not 0 < seconds <= 60:
            raise FacelatchError(f"a frame stands for more than 0 and at most 60 seconds, not {seconds}")
        frame = as_bgr(frame)
        glimpse = Glimpse.of(frame)
        if not self.backdrop.is_unchanged(glimpse):
            glimpse = replace(glimpse, people=self._locator.people_in(frame))
        if is_new := self.backdrop.watch(glimpse, seconds):
            self.live_faces.forget()
        return is_new

    def note_live(self, samples: Iterable[Sample], person: str | None = None) -> None:
        """Learns from the samples of a visit that is known to be live.

        Without `person`, the face tells whether they have been here before.
        """
        samples = [each for each in samples if each.usable]
        if self._passive and (appearance := self._passive.appearance(samples)):
            self.live_faces.note(person or self._name_for(samples), appearance)

    def is_live(self, samples: Iterable[Sample]) -> bool | None:
        """Gives True for a live face and False for a picture of one. None where what is known so far cannot tell."""
        return self.examine(list(samples)).is_live

    def examine(self, samples: Sequence[Sample]) -> Findings:
        surround = self.surround(samples)
        if self._passive is None:
            return Findings(surround, None, None)
        in_the_doorway = surround == Surround.DOORWAY
        appearance = self._passive.appearance(samples)
        impression = self._passive.impression(samples, in_the_doorway=in_the_doorway)
        if appearance is None or not self.live_faces.known:
            return Findings(surround, impression, None)
        # A picture in the doorway shows its edges, which leave it far below in all but a lucky frame.
        near_enough = in_the_doorway and len(samples) > 1 and not self.live_faces.far_below(appearance)
        return Findings(surround, impression, near_enough or self.live_faces.as_usual(appearance))

    def shows_a_picture(self, samples: Sequence[Sample]) -> bool:
        return self._passive is not None and self._passive.impression(samples) == Impression.PICTURE

    def surround(self, samples: Sequence[Sample]) -> Surround:
        """What most of the frames show. Where half lack the doorway, all do."""
        seen = [(each.glimpse, each.quality) for each in samples if each.glimpse and each.quality and each.usable]
        if not seen:
            return Surround.COVERED if self.backdrop.known else Surround.UNKNOWN
        surrounds = [self.backdrop.around(glimpse, 255 * quality.brightness) for glimpse, quality in seen]
        lacking = [each for each in surrounds if each in _IN_THE_WAY]
        others = [each for each in surrounds if each not in _IN_THE_WAY]
        deciding = lacking if len(lacking) >= len(others) else others
        return max(deciding, key=deciding.count)

    def _name_for(self, samples: Sequence[Sample]) -> str:
        self._unnamed = {name: each for name, each in self._unnamed.items() if name in self.live_faces.visits}
        if self._unnamed:
            scores = self._matcher.score(samples[0], np.array(list(self._unnamed.values())))
            if scores.max() >= self._matcher.threshold:
                return list(self._unnamed)[scores.argmax()]
        name = uuid4().hex
        self._unnamed[name] = self._matcher.make_template(samples)
        return name
