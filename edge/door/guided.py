"""Takes a person's enrolment photos with the door's own camera, a moment apart."""

from concurrent.futures import Future
from dataclasses import dataclass, field

from edge.matching.sample import Sample
from edge.vision.hints import Hint

PHOTOS = 5
_SECONDS_APART = 0.7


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
