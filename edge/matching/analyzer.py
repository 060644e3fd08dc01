"""From a frame to a Sample: the one path that the door, the trainer and the evaluation all take."""

from dataclasses import dataclass, field

import cv2
import numpy as np

from edge.arrays import Array
from edge.bundle import Bundle
from edge.errors import PhotoError
from edge.matching.experts import Observations, Panel
from edge.vision.detectors import Cascade, Detector, YuNet
from edge.vision.face import Face
from edge.vision.hints import Hint, fault, likeliest_cause
from edge.vision.landmarks import LandmarkModel
from edge.vision.photos import MAX_PIXELS
from edge.vision.quality import Quality, measure
from edge.vision.region import Region

_DARK_FRAME, _BRIGHT_FRAME = 25, 245  # mean levels that explain a missing face


@dataclass(frozen=True, eq=False)
class Sample:
    """All that is known of a capture before any claim. Without a single face, only the hint is set."""

    hint: Hint  # the likeliest cause of doubt, given if the door asks again
    usable: bool = False  # good enough that a decision may stand
    quality: Quality | None = None
    face: Face | None = field(default=None, repr=False)
    observations: Observations = field(default=(), repr=False)
    model: str = ""

    @property
    def enrolment_fault(self) -> Hint | None:
        return fault(self.quality, enrolling=True) if self.quality and any(self.observations) else self.hint


class Locator:
    """Finds the one face in a frame, and its landmarks."""

    def __init__(self, bundle: Bundle, threads: int = 1) -> None:
        yunet = bundle.manifest.detector == "yunet"
        self.detector: Detector = YuNet(bundle.graph("yunet", threads)) if yunet else Cascade()
        self.landmarks = LandmarkModel(bundle.pack("landmarks"))

    def locate(self, frame: Array, eyes: Array | None = None) -> Face | Hint:
        """`eyes` are pupils that a data set supplies; they take the detector's place."""
        frame = _bgr(frame)
        found = self.detector.find(frame) if eyes is None else [eyes]
        if len(found) == 1:
            return Face.fit(Region.around(frame, found[0]), self.landmarks, exact_eyes=eyes is not None)
        if found:
            return Hint.SEVERAL_FACES
        level = frame[::8, ::8].mean()
        return Hint.TOO_DARK if level < _DARK_FRAME else Hint.TOO_BRIGHT if level > _BRIGHT_FRAME else Hint.NO_FACE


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


def _bgr(frame: Array) -> Array:
    if not isinstance(frame, np.ndarray):
        raise PhotoError(f"a frame must be a numpy array of BGR bytes, not {type(frame).__name__}")
    channels = frame.shape[2] if frame.ndim == 3 else 1
    if frame.dtype != np.uint8 or frame.ndim not in (2, 3) or channels not in (1, 3, 4) or not frame.size:
        raise PhotoError(f"a frame must be (height, width, 3) BGR uint8, not {frame.shape} {frame.dtype}")
    if frame.size > MAX_PIXELS * channels:
        raise PhotoError(f"the frame is too large: the limit is {MAX_PIXELS // 10**6} megapixels")
    return frame if channels == 3 else cv2.cvtColor(frame, cv2.COLOR_GRAY2BGR if channels == 1 else cv2.COLOR_BGRA2BGR)
