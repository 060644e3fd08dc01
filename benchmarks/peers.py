"""What a user could run instead."""

from importlib.metadata import distribution
from pathlib import Path

import cv2
import dlib
import numpy as np

from edge.arrays import Array
from edge.vision.geometry import Placement
from export.embeddings import DLIB
from export.resnet import resnet_graph

MODELS = Path(str(distribution("face_recognition_models").locate_file("face_recognition_models/models")))
RESNET = MODELS / "dlib_face_recognition_resnet_model_v1.dat"


class FaceRecognition:
    """The face_recognition package's recipe with its defaults: HOG upsampled once, five points, the ResNet."""

    TOLERANCE = 0.6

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


class OpenCv:
    """The fastest that OpenCV alone gives: FaceDetectorYN on the frame, and the same ResNet in `cv2.dnn`."""

    _POINTS = np.array([47 + 47j, 102 + 47j, 74.5 + 74j, 51 + 104j, 98 + 104j])  # YuNet's five, in dlib's chip

    def __init__(self, yunet: Path) -> None:
        self._detect = cv2.FaceDetectorYN.create(str(yunet), "", (320, 320), 0.6)
        self._network = cv2.dnn.readNetFromONNX(np.frombuffer(resnet_graph(RESNET.read_bytes()), np.uint8))

    def encode(self, frame: Array) -> Array | None:
        self._detect.setInputSize(frame.shape[1::-1])
        _, faces = self._detect.detect(frame)
        if faces is None:
            return None
        chip = Placement.fitting(self._POINTS, faces[0, 4:14:2] + 1j * faces[0, 5:14:2]).cut(frame, *DLIB.size)
        self._network.setInput(cv2.dnn.blobFromImage(chip, 1 / DLIB.scale, mean=DLIB.mean, swapRB=True))
        return np.asarray(self._network.forward()[0])


def accepts(peer: FaceRecognition | OpenCv, template: Array, frame: Array) -> bool:
    encoding = peer.encode(frame)
    return encoding is not None and bool(np.linalg.norm(encoding - template) <= FaceRecognition.TOLERANCE)
