"""From a frame to a Sample: the one path that the door, the trainer and the evaluation all take."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from edge.arrays import Array
from edge.bundle import Bundle
from edge.matching.experts import Observations, Panel
from edge.vision.face import Face
from edge.vision.hints import Hint, fault, likeliest_cause
from edge.vision.locator import Locator
from edge.vision.quality import Quality, measure


@dataclass(frozen=True, eq=False)
class Sample:
    """All that is known of a capture before any claim. Without a clear main face, only the hint is set."""

    hint: Hint  # the likeliest cause of doubt, given if the door asks again
    usable: bool = False  # good enough that a decision may stand
    quality: Quality | None = None
    face: Face | None = field(default=None, repr=False)
    observations: Observations = field(default=(), repr=False)
    model: str = ""

    @property
    def enrolment_fault(self) -> Hint | None:
        return fault(self.quality, enrolling=True) if self.quality and any(self.observations) else self.hint

    def after(self, earlier: Iterable["Sample"]) -> "Sample":
        """An attempt judges one visitor. Somebody who stood by in an earlier capture does not take their place."""
        scenes = [each.face.scene for each in earlier if each.face and each.face.scene]
        if self.face and self.face.scene and any(map(self.face.scene.shows_a_bystander_of, scenes)):
            return Sample(Hint.SEVERAL_FACES)
        return self


class Analyzer(Locator):
    def __init__(self, bundle: Bundle, threads: int = 1) -> None:
        self.panel = Panel(bundle, threads)  # the largest graphs first: the others reuse what their loading frees
        super().__init__(bundle, threads)
        self.model = bundle.model
        self._average_face = bundle.pack("quality")["average_face"]

    def analyze(self, frame: Array, eyes: Array | None = None) -> Sample:
        return self.describe(self.locate(frame, eyes))

    def describe(self, face: Face | Hint) -> Sample:
        if isinstance(face, Hint):
            return Sample(face)
        quality = measure(face, self._average_face)
        observations = self.panel.observe(face)
        flaw = fault(quality) or (None if any(observations) else Hint.NO_COLOUR)
        hint = flaw or likeliest_cause(quality)
        return Sample(hint, flaw is None, quality, face, observations, self.model)
