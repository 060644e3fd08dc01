"""All that is known of a capture before any claim."""

from collections.abc import Iterable
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from edge.arrays import Array
from edge.vision.face import Face
from edge.vision.glimpse import Glimpse
from edge.vision.hints import Hint
from edge.vision.quality import Quality


class Observation(NamedTuple):
    values: Array
    baseline: float = 0.0  # L(X | world), where the expert has a world model
    strength: float = 1.0  # the length of a network's answer, as a share of the usual


Observations = tuple[Observation | None, ...]
"""One for each expert; None where it reads colour and the picture has none."""


@dataclass(frozen=True, eq=False)
class Sample:
    """Without a clear main face, only the hints are set."""

    hint: Hint  # the likeliest cause of doubt, given if the door asks again
    enrolment_fault: Hint | None
    usable: bool = False  # good enough that a decision may stand
    quality: Quality | None = None
    face: Face | None = field(default=None, repr=False)
    observations: Observations = field(default=(), repr=False)
    wear: Array = field(default_factory=lambda: np.empty(0), repr=False)  # empty where a bundle does not look for it
    model: str = ""
    glimpse: Glimpse | None = field(default=None, repr=False)  # a glimpse of the whole frame, for the backdrop
    # The crops for the passive check, if the bundle has one.
    surroundings: Array | None = field(default=None, repr=False)
    passive_logits: Future[Array] | None = field(default=None, repr=False)  # its answer, if it has been started

    @classmethod
    def faceless(cls, hint: Hint) -> "Sample":
        return cls(hint, hint)

    def after(self, earlier: Iterable["Sample"]) -> "Sample":
        """An attempt judges one visitor. Somebody who stood by in an earlier capture does not take their place."""
        scenes = [each.face.scene for each in earlier if each.face and each.face.scene]
        if self.face and self.face.scene and any(map(self.face.scene.shows_a_bystander_of, scenes)):
            return Sample.faceless(Hint.SEVERAL_FACES)
        return self
