"""What a user could run instead."""

from importlib.metadata import distribution
from pathlib import Path

import cv2
import dlib
import numpy as np

from edge.arrays import Array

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

    def accepts(self, template: Array, frame: Array) -> bool:
        encoding = self.encode(frame)
        return encoding is not None and bool(np.linalg.norm(encoding - template) <= self.TOLERANCE)
