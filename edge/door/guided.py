"""Takes a person's enrolment photos with the door's own camera, a moment apart."""

from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from dataclasses import dataclass, field

from edge.door.exposure import Exposure
from edge.door.framing import way_to_middle
from edge.door.loop import Loop
from edge.door.machine import Enrolling
from edge.matching.sample import Sample
from edge.vision.hints import Hint

PHOTOS = 5
_SECONDS_APART = 0.7
_TIME_TO_FACE_THE_CAMERA = 2


@dataclass
class GuidedCapture:
    samples: list[Sample] = field(default_factory=list)
    hint: Hint | None = None  # what was wrong with the last frame
    next_at: float = 0.0

    def add(self, sample: Sample, time: float) -> None:
        self.hint = sample.enrolment_fault
        if self.hint is None:
            self.samples.append(sample)
        self.next_at = time + (_SECONDS_APART if self.hint is None else _SECONDS_APART / 3)

    @property
    def complete(self) -> bool:
        return len(self.samples) >= PHOTOS


@dataclass(frozen=True)
class TakePhotos:
    """Asks a running door for a guided capture, when it is next idle. Cancelling the answer withdraws the request."""

    answer: Future[GuidedCapture] = field(default_factory=Future)


class Photographer:
    """Carries a request out on the door's thread, a frame at a time."""

    def __init__(self, loop: Loop, exposure: Exposure) -> None:
        self._loop, self._exposure = loop, exposure
        self._sitting: tuple[TakePhotos, GuidedCapture] | None = None

    def begin(self, request: TakePhotos) -> None:
        self._sitting = request, GuidedCapture(next_at=self._loop.feed.now() + _TIME_TO_FACE_THE_CAMERA)
        self._loop.send(Enrolling())

    def take_photo(self) -> None:
        loop, verifier = self._loop, self._loop.connection.verifier
        assert self._sitting and verifier
        request, guided = self._sitting
        if not request.answer.cancelled() and (frame := loop.feed.next(guided.next_at)):
            sample = verifier.analyze(frame.pixels)
            self._exposure.steer(sample, frame.time)
            guided.add(sample, frame.time)
            loop.send(Enrolling(len(guided.samples), guided.hint, move=way_to_middle(sample, frame.pixels)))
        if request.answer.cancelled() or guided.complete:
            loop.send(Enrolling(done=True))

    def hand_in(self) -> None:
        """The photos so far, however the sitting ended."""
        if self._sitting:
            (request, guided), self._sitting = self._sitting, None
            with suppress(InvalidStateError):  # withdrawn
                request.answer.set_result(guided)
