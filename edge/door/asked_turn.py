"""The head turn that a visitor was asked for: to that side, by the claimed person, and in the doorway."""

import math
from dataclasses import replace

from edge.access.events import PICTURE
from edge.arrays import Array
from edge.matching.known_camera import KnownCamera
from edge.matching.sample import Sample
from edge.matching.turn_course import Side
from edge.matching.verifier import Verifier
from edge.vision.backdrop import Surround
from edge.vision.hints import Hint

_TURN_SLACK = 0.35  # a share of the threshold: a turned face scores less than the one that was accepted
_LOST_SECONDS = 1.5
_CHECKED_FRAMES = 3  # the checks against pictures look at this many frames of the turn


class AskedTurn:
    def __init__(self, verifier: Verifier, camera: KnownCamera, person: str, side: Side) -> None:
        self._verifier = verifier
        self._camera = camera
        self._person = person
        self._side = side
        self._film = verifier.follow_turn()
        self._recognised: list[Sample] = []
        self._seen_at: float | None = None
        self._missed = 0  # frames in a row without the person
        self._was_missed = False  # there was any such frame
        self._failure: str | None = None
        self.passed: bool | None = None  # None while it goes on

    @property
    def reach(self) -> float:
        """How far the head is turned to the asked side, where 1 is far enough."""
        return self._film.reading.reach * (1 if self._side == Side.LEFT else -1)

    @property
    def detail(self) -> str | None:
        """Says for the log why the turn has not passed."""
        if self.passed is not None:
            return self._failure
        return "the head jumped, and did not turn" if self._film.reading.jumped else "no head turn"

    def begin(self, accepted: Sample, time: float) -> None:
        self._film.add(accepted, time)

    def track(self, frame: Array, time: float) -> bool:
        """Whether the turn goes on with this frame, unanalyzed. If not, `follow` is owed its sample."""
        if tracked := self._film.track(frame, time):
            self._seen_at = time
        return tracked

    def follow(self, sample: Sample, time: float) -> None:
        """Only frames of the claimed person count."""
        turned = None
        self._seen_at = time if self._seen_at is None else self._seen_at
        if sample.hint == Hint.SEVERAL_FACES or self._is_the_person(sample):
            self._seen_at = time
            self._missed = 0
            self._recognised.append(replace(sample, face=None))  # the checks need no more, and a face is large
            turned = self._film.add(sample, time)
        else:
            self._missed += 1
            self._was_missed = True
        if self._film.broken or (self._missed > 1 and time - self._seen_at > _LOST_SECONDS):
            self.passed = False
            self._failure = "the face changed or left during the head turn"
        elif turned:
            self._failure = self._sign_of_a_picture() if turned == self._side else "turned to the wrong side"
            self.passed = self._failure is None

    def _is_the_person(self, sample: Sample) -> bool:
        """A blurred frame of the turn will do, if it is recognised."""
        least = self._verifier.threshold - _TURN_SLACK * abs(self._verifier.threshold)
        return self._verifier.verify(self._person, [sample]).score >= least

    def _sign_of_a_picture(self) -> str | None:
        """Looks in frames spread over the turn. One unbroken movement is still in the doorway in which it began."""
        frames = self._recognised[:: -math.ceil(len(self._recognised) / _CHECKED_FRAMES)]
        was_broken = self._was_missed or self._film.reading.jumped
        if was_broken and (surround := self._camera.surround(frames)) in (Surround.HIDDEN, Surround.FRAMED):
            return surround
        return PICTURE if self._camera.shows_a_picture(frames) else None
