"""What a user could run instead."""

from importlib.metadata import distribution
from pathlib import Path

import cv2
import dlib
import numpy as np

from edge.arrays import Array
from export.hub import SFACE, YUNET

MODELS = Path(str(distribution("face_recognition_models").locate_file("face_recognition_models/models")))
RESNET = MODELS / "dlib_face_recognition_resnet_model_v1.dat"


class FaceRecognition:
    """The face_recognition package's recipe with its defaults: HOG upsampled once, five points, the ResNet."""

    THRESHOLD = -0.6

    def __init__(self) -> None:
        self._detect = dlib.get_frontal_face_detector()
        self._points = dlib.shape_predictor(str(MODELS / "shape_predictor_5_face_landmarks.dat"))
        self._network = dlib.face_recognition_model_v1(str(RESNET))

    def encode(self, frame: Array) -> Array | None:
        rgb = cv2.cvtColor(frame, cv2.COLOR_BGR2RGB)
        boxes = self._detect(rgb, 1)
        if not boxes:
            return None
        points = self._points(rgb, max(boxes, key=lambda box: box.area()))
        return np.array(self._network.compute_face_descriptor(rgb, points, 1))

    def score(self, encoding: Array, templates: Array) -> Array:
        return np.asarray(-np.linalg.norm(templates - encoding, axis=-1))


class OpenCv:
    """FaceDetectorYN on the whole frame, and FaceRecognizerSF on the face nearest its middle."""

    THRESHOLD = 0.363

    def __init__(self, models: Path) -> None:
        self._detect = cv2.FaceDetectorYN.create(str(models / YUNET.filename), "", (320, 320), 0.6)
        self._network = cv2.FaceRecognizerSF.create(str(models / SFACE.filename), "")

    def encode(self, frame: Array) -> Array | None:
        self._detect.setInputSize(frame.shape[1::-1])
        _, faces = self._detect.detect(frame)
        if faces is None:
            return None
        offsets = faces[:, :2] + faces[:, 2:4] / 2 - np.divide(frame.shape[1::-1], 2)
        feature = self._network.feature(self._network.alignCrop(frame, faces[np.hypot(*offsets.T).argmin()]))[0]
        return np.asarray(feature / np.linalg.norm(feature))

    def score(self, encoding: Array, templates: Array) -> Array:
        return np.asarray(templates @ encoding)


Peer = FaceRecognition | OpenCv


def accepts(peer: Peer, template: Array, frame: Array) -> bool:
    encoding = peer.encode(frame)
    return encoding is not None and bool(peer.score(encoding, template) >= peer.THRESHOLD)
