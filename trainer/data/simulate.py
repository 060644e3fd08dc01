"""Poor captures made from good ones. The ranges are wide on purpose: no real camera is known here.

Spoiling moves no point of the picture, so landmarks hold for the result.
"""

import cv2
import numpy as np
from numpy.random import Generator

from edge.arrays import Array
from edge.vision.region import Region


def spoil(pixels: Array, eye_distance: float, rng: Generator) -> Array:
    """A BGR face region under other light, through another lens, on another sensor."""
    light = _lit(pixels.astype(np.float32) / 255, eye_distance, rng)
    light = _blurred(light, eye_distance, rng)
    height, width = pixels.shape[:2]
    scale = min(rng.uniform(17, 60) / eye_distance, 1) if rng.random() < 0.5 else 1
    if scale < 1:
        size = max(round(width * scale), 1), max(round(height * scale), 1)
        light = cv2.resize(light, size, interpolation=cv2.INTER_AREA)
    return cv2.resize(_recorded(light, rng), (width, height), interpolation=cv2.INTER_LINEAR)


def _lit(light: Array, eye_distance: float, rng: Generator) -> Array:
    height, width = light.shape[:2]
    if rng.random() < 0.55:  # light from one side, from a gentle slope to a shadow's edge
        angle = rng.normal(0, 0.9) + np.pi * rng.integers(2)
        x = (np.arange(width, dtype=np.float32) - width / 2) * float(np.cos(angle))
        y = (np.arange(height, dtype=np.float32) - height / 2) * float(np.sin(angle))
        across = (x + y[:, None]) / eye_distance - rng.normal(0, 0.4)
        slope = np.tanh(across / rng.uniform(0.2, 2))
        light = light * np.exp(rng.uniform(0.1, 0.9) * (slope - 0.3))[..., None]
    if rng.random() < 0.5:
        light = cv2.pow(light, float(np.exp(rng.normal(0, 0.25))))
    exposure = np.exp(rng.uniform(-1.8, 0.6) if rng.random() < 0.5 else rng.normal(0, 0.2))
    cast = np.exp(rng.normal(0, 0.13, 3))
    saturation = rng.uniform(0.4, 1.25)
    mixing = saturation * np.eye(3) + (1 - saturation) / 3
    return cv2.transform(light, exposure * cast[:, None] * mixing)


def _blurred(light: Array, eye_distance: float, rng: Generator) -> Array:
    if rng.random() < 0.35:
        light = cv2.GaussianBlur(light, (0, 0), eye_distance * rng.uniform(0.005, 0.04))
    if rng.random() < 0.35:  # motion
        reach = max(round(eye_distance * rng.uniform(0.015, 0.1)), 1)
        kernel = np.zeros((2 * reach + 1, 2 * reach + 1), np.float32)
        kernel[reach] = 1
        turn = cv2.getRotationMatrix2D((reach, reach), rng.uniform(0, 180), 1)
        streak = cv2.warpAffine(kernel, turn, kernel.shape)
        light = cv2.filter2D(light, -1, streak / streak.sum())
    return light


def _recorded(light: Array, rng: Generator) -> Array:
    # Noise is in each channel on some sensors, and the same in all three on others.
    noise = rng.standard_normal((*light.shape[:2], rng.choice([1, 3])), np.float32)
    levels = 255 * light + float(np.exp(rng.uniform(-0.7, 2.2))) * noise
    if rng.random() < 0.2:  # a webcam's sharpening
        levels = levels + rng.uniform(0.3, 1.2) * (levels - cv2.GaussianBlur(levels, (0, 0), 1.2))
    pixels: Array = np.clip(levels, 0, 255).astype(np.uint8)
    _, jpeg = cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(25, 95))])
    return np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR))


def jitter(eyes: Array, rng: Generator, spread: float = 1.0) -> Array:
    """Pupils as a detector might guess them. A spread of 1 covers the errors of both detectors."""
    centre, half = eyes.mean(), (eyes[1] - eyes[0]) / 2
    shift, stretch = rng.normal(0, spread, 2) @ [0.24, 0.16j], rng.normal(0, spread, 2) @ [0.11, 0.12j]
    moved: Array = centre + half * (shift + np.exp(stretch) * np.array([-1, 1]))
    return moved


def mirrored(region: Region) -> Region:
    return Region(cv2.flip(region.pixels, 1), region.pixels.shape[1] - 1 - region.eyes[::-1].conj())
