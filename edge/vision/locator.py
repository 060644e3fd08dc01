"""Finds the visitor's face in a frame, whichever way up it is, and its landmarks."""

from typing import NamedTuple

import cv2
import numpy as np
from msgspec.structs import replace

from edge.arrays import Array
from edge.bundle.reader import Bundle
from edge.errors import PhotoError
from edge.vision.detectors import Cascade, Detection, Detector, YuNet
from edge.vision.face import Face
from edge.vision.geometry import eye_distance
from edge.vision.hints import Hint
from edge.vision.landmarks import LandmarkModel
from edge.vision.photos import MAX_PIXELS
from edge.vision.region import Region
from edge.vision.scene import Scene, overlap

_DARK_FRAME = 25  # a lower mean level explains a missing face
_BRIGHT_FRAME = 245  # so does a higher one
# Doubt is in the unit of the landmarks' expected error, eye distances.
_DETECTOR_DOUBT = 0.03  # what the detector's greatest doubt adds
_TURNED_DOUBT = 0.008  # most faces are upright
_PLAIN = 0.04  # with no more doubt than this, a closer look gains nothing
_SURE = 0.05  # with no more doubt than this, the search ends
_WEAK_DETECTION = 0.4
_MEASURED_FACES = 3
_NEAR_LOOKS = 3


class _Candidate(NamedTuple):
    face: Face
    scene: Scene
    doubt: float

    def gives_way_to(self, other: "_Candidate") -> bool:
        """It does so to a better look at the same face, or where it may be no face; never to a poster behind it."""
        eyes = self.scene.main.eyes
        other_eyes = other.scene.main.eyes
        comparable = overlap(eyes, other_eyes) or eye_distance(other_eyes) >= eye_distance(eyes)
        return other.doubt < self.doubt and (comparable or self.scene.main.doubt > _WEAK_DETECTION)


class Locator:
    def __init__(self, bundle: Bundle, threads: int = 1) -> None:
        yunet = bundle.manifest.detector == "yunet"
        self.detector: Detector = YuNet(bundle.graph("yunet", threads)) if yunet else Cascade()
        self.landmarks = LandmarkModel(bundle.pack("landmarks"))

    def locate(self, frame: Array, eyes: Array | None = None) -> Face | Hint:
        """`eyes` are pupils that a data set supplies; they take the detector's place."""
        frame = as_bgr(frame)
        if eyes is not None:
            return Face.fit(Region.around(frame, eyes), self.landmarks, exact_eyes=True)
        best: _Candidate | None = None
        for faces in self.detector.search(frame):
            scene = Scene.of(self._measured(frame, faces), frame)
            if best and overlap(scene.main.eyes, best.scene.main.eyes):  # this look may miss the others
                others = best.scene.bystanders + scene.bystanders
                scene = replace(scene, bystanders=others, ambiguous=scene.ambiguous or best.scene.ambiguous)
            candidate = self._fit(frame, scene)
            if candidate.doubt > _PLAIN and (closer := self.detector.confirm(frame, scene.main)):
                candidate = self._fit(frame, replace(scene, main=closer))
            if best is None or best.gives_way_to(candidate):
                best = candidate
            if best.doubt <= _SURE:
                break
        if best:
            return Hint.SEVERAL_FACES if best.scene.ambiguous else best.face
        level = frame[::8, ::8].mean()
        return Hint.TOO_DARK if level < _DARK_FRAME else Hint.TOO_BRIGHT if level > _BRIGHT_FRAME else Hint.NO_FACE

    def people_in(self, frame: Array) -> list[Array]:
        """The rough pupils of all who are near and upright, at a small part of what a search for no face costs."""
        return [each.eyes for faces in self.detector.search(frame, _NEAR_LOOKS) for each in faces]

    def track(self, frame: Array, before: Face) -> Face:
        """The landmarks of whatever is now where that face was. No detector says that it is a face, or the only one."""
        return Face.fit(Region.around(as_bgr(frame), before.frontal_pupils), self.landmarks)

    def _measured(self, frame: Array, faces: list[Detection]) -> list[Detection]:
        """A detector's sizes are too rough to choose between faces by, so the largest get their landmarks' size."""
        if len(faces) == 1:
            return faces
        faces = sorted(faces, key=lambda face: eye_distance(face.eyes), reverse=True)
        fitted = (Face.fit(Region.around(frame, each.eyes), self.landmarks) for each in faces[:_MEASURED_FACES])
        eyes = [face.frontal_pupils for face in fitted]
        return [each._replace(eyes=pair) for each, pair in zip(faces, eyes, strict=False)] + faces[_MEASURED_FACES:]

    def _fit(self, frame: Array, scene: Scene) -> _Candidate:
        face = Face.fit(Region.around(frame, scene.main.eyes), self.landmarks, scene=scene)
        doubt = face.misfit + _DETECTOR_DOUBT * scene.main.doubt + (_TURNED_DOUBT if face.region.turned else 0)
        return _Candidate(face, scene, doubt)


def as_bgr(frame: Array) -> Array:
    if not isinstance(frame, np.ndarray):
        raise PhotoError(f"a frame must be a numpy array of BGR bytes, not {type(frame).__name__}")
    channels = frame.shape[2] if frame.ndim == 3 else 1
    if frame.dtype != np.uint8 or frame.ndim not in (2, 3) or channels not in (1, 3, 4) or not frame.size:
        raise PhotoError(f"a frame must be (height, width, 3) BGR uint8, not {frame.shape} {frame.dtype}")
    if frame.size > MAX_PIXELS * channels:
        raise PhotoError(f"the frame is too large: the limit is {MAX_PIXELS // 10**6} megapixels")
    return frame if channels == 3 else cv2.cvtColor(frame, cv2.COLOR_GRAY2BGR if channels == 1 else cv2.COLOR_BGRA2BGR)
