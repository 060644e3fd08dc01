"""Sittings before the door's own camera that unlock nothing, such as a person's enrolment photos."""

from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Generic, Protocol, TypeVar

from edge.devices.feeds import Feed, Frame
from edge.door.exposure import Exposure
from edge.door.framing import way_to_middle
from edge.door.loop import Loop
from edge.door.machine import Phase, Sitting
from edge.errors import EnrolmentError
from edge.matching.sample import Sample
from edge.vision.hints import Hint

PHOTOS = 5
_SECONDS_APART = 0.7
_TIME_TO_FACE_THE_CAMERA = 2


class Sitter(Protocol):
    """Gathers what one sitting is for."""

    phase: Phase
    hint: Hint | None  # what was wrong with the last frame
    samples: list[Sample]

    def begin(self, loop: Loop) -> None: ...
    def next_frame(self, feed: Feed) -> Frame | None: ...
    def add(self, sample: Sample, time: float) -> None: ...
    @property
    def complete(self) -> bool: ...


S = TypeVar("S", bound=Sitter)


@dataclass
class GuidedCapture:
    """Enrolment photos, a moment apart."""

    phase: Phase = Phase.ENROLLING
    hint: Hint | None = None
    samples: list[Sample] = field(default_factory=list)
    _next_at: float = 0.0

    def photos(self) -> list[Sample]:
        """Once the sitting is over."""
        if not self.complete:
            raise EnrolmentError(
                f"the door got {len(self.samples)} of {PHOTOS} good photos: {self.hint or 'time ran out'}"
            )
        return self.samples

    def begin(self, loop: Loop) -> None:
        self._next_at = loop.feed.now() + _TIME_TO_FACE_THE_CAMERA

    def next_frame(self, feed: Feed) -> Frame | None:
        return feed.next(self._next_at)

    def add(self, sample: Sample, time: float) -> None:
        self.hint = sample.enrolment_fault
        if self.hint is None:
            self.samples.append(sample)
        self._next_at = time + (_SECONDS_APART if self.hint is None else _SECONDS_APART / 3)

    @property
    def complete(self) -> bool:
        return len(self.samples) >= PHOTOS


@dataclass(frozen=True)
class Sit(Generic[S]):
    """Asks a running door for a sitting, when it is next idle. Cancelling the answer withdraws the request."""

    sitter: S
    answer: Future[S] = field(default_factory=Future)


class Photographer:
    """Carries a request out on the door's thread, a frame at a time."""

    def __init__(self, loop: Loop, exposure: Exposure) -> None:
        self._loop = loop
        self._exposure = exposure
        self._request: Sit[Sitter] | None = None

    def begin(self, request: Sit[Sitter]) -> None:
        self._request = request
        request.sitter.begin(self._loop)
        self._loop.send(Sitting(request.sitter.phase))

    def take_photo(self) -> None:
        loop = self._loop
        verifier = self._loop.connection.verifier
        request = self._request
        assert request and verifier
        sitter = request.sitter
        if not request.answer.cancelled() and (frame := sitter.next_frame(loop.feed)):
            sample = verifier.analyze(frame.pixels)
            self._exposure.steer(sample, frame.time)
            sitter.add(sample, frame.time)
            loop.send(Sitting(sitter.phase, len(sitter.samples), sitter.hint, way_to_middle(sample, frame.pixels)))
        if request.answer.cancelled() or sitter.complete:
            loop.send(Sitting(sitter.phase, done=True))

    def hand_in(self) -> None:
        """What there is so far, however the sitting ended."""
        if request := self._request:
            self._request = None
            with suppress(InvalidStateError):  # withdrawn
                request.answer.set_result(request.sitter)
