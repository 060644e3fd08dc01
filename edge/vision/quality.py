"""Measures of a capture that need no claim."""

from typing import NamedTuple

import cv2
import numpy as np

from edge.arrays import Array
from edge.vision.face import CROP_PUPILS, Face
from edge.vision.geometry import eye_distance
from edge.vision.landmarks import CHIP_PUPILS, INNER, NOSE_TIP, PUPILS

_WINDOW = np.outer(np.hanning(64), np.hanning(64)).astype(np.float32)
_CYCLES = np.repeat(np.hypot(*np.meshgrid(np.fft.fftfreq(64), np.fft.fftfreq(64))) * eye_distance(CROP_PUPILS), 2)
_FINE, _COARSE = (np.flatnonzero((low <= _CYCLES) & (high > _CYCLES)) for low, high in ((6, 8), (1.5, 3)))


class Quality(NamedTuple):
    likeness: float  # QM3: correlation with the average face
    sharpness: float  # QM4: mean difference between neighbouring pixels
    detail: float  # log of the power at 6 to 8 cycles per eye distance, over that at 1.5 to 3
    noise: float  # the finest grain, as a share of the brightness
    brightness: float  # mean level of the face, 0 to 1
    glare: float  # share of the face that is burnt out
    imbalance: float  # the difference between the light on its two halves, 0 to 1
    turn: float  # the nose tip's distance from the face's middle line, in eye distances
    size: float  # frame pixels between the eyes, were the face frontal
    outside: float  # how far brows, eyes, nose or mouth pass the frame's edge, in eye distances
    misfit: float  # expected error of the landmarks, in eye distances
    covered: float = 0.0  # the probability of a mask or sunglasses
    banding: float = 0.0  # the strength of bands across the picture
    strength: float = 1.0  # the length of a face network's answer, as a share of the usual


def measure(face: Face, average_face: Array) -> Quality:
    inner = face.crop[8:68, 8:56]
    left = cv2.mean(inner[:, :24])[0]
    right = cv2.mean(inner[:, 24:])[0]
    level = max((left + right) / 2, 1)
    size = abs(face.upright.scale) * eye_distance(CHIP_PUPILS)
    return Quality(
        likeness=correlation(face.equalised, average_face),
        sharpness=sharpness(face.equalised),
        detail=_detail(face.crop),
        noise=cv2.norm(cv2.Sobel(inner, cv2.CV_32F, 2, 2), cv2.NORM_L1) / inner.size / level,
        brightness=level / 255,
        glare=np.count_nonzero(inner >= 245) / inner.size,
        imbalance=abs(left - right) / (2 * level),
        turn=abs(nose_offset(face.points)),
        size=size * abs(face.region.step),
        outside=_outside(face) / size,
        misfit=face.misfit,
    )


def correlation(first: Array, second: Array) -> float:
    """Equation 4 of Kryszczuk and Drygajlo. A flat picture correlates with nothing."""
    a, b = (each.ravel() - np.float32(cv2.mean(each)[0]) for each in (first, second))
    return float(a @ b) / max(float((a @ a) * (b @ b)) ** 0.5, 1e-9)


def sharpness(picture: Array) -> float:
    """Equation 5 of Kryszczuk and Drygajlo."""
    return (_step(picture[:, 1:], picture[:, :-1]) + _step(picture[1:], picture[:-1])) / 2


def nose_offset(points: Array) -> float:
    """The nose tip's place along the eye line, measured from the line between the eyes' and mouth's middles.

    Positive is toward the picture's right. No affine motion of a flat picture changes it.
    """
    left, right = points[PUPILS]
    middle = (left + right) / 2
    nose = (points[NOSE_TIP] - middle) / (right - left)
    mouth = ((points[48] + points[54]) / 2 - middle) / (right - left)
    return float(nose.real - mouth.real * nose.imag / max(mouth.imag, 0.1))


def _step(first: Array, second: Array) -> float:
    return cv2.norm(first, second, cv2.NORM_L1) / first.size


def _detail(crop: Array) -> float:
    square = crop[:64].astype(np.float32)
    power = np.square(cv2.dft((square - square.mean()) * _WINDOW, flags=cv2.DFT_COMPLEX_OUTPUT)).ravel()
    return float(np.log((power[_FINE].mean() + 1e-3) / (power[_COARSE].mean() + 1)))


def _outside(face: Face) -> float:
    # The region has a wide margin, so where the face passes its edge, that edge is the frame's.
    height, width = face.grey.shape
    x = face.points[INNER].real
    y = face.points[INNER].imag
    return float(max(-x.min(), x.max() - width, -y.min(), y.max() - height))
