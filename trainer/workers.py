"""Runs work on photos over all cores, a chunk at a time."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar
from zlib import crc32

import cv2
import numpy as np
from joblib import Parallel, delayed

from edge.bundle import Bundle
from edge.matching.analyzer import Locator
from edge.vision.detectors import eye_distance
from edge.vision.face import Face
from edge.vision.hints import Hint
from edge.vision.photos import load_reduced
from edge.vision.region import Region
from trainer.data.model import Photo
from trainer.progress import progress
from trainer.simulate import jitter, spoil

T = TypeVar("T")
R = TypeVar("R")
L = TypeVar("L", bound=Locator)

_loaded: dict[tuple[type, str], Any] = {}


def chunked(items: Sequence[T], size: int) -> list[Sequence[T]]:
    return [items[start : start + size] for start in range(0, len(items), size)]


def in_parallel(work: Callable[..., R], chunks: Sequence[T], doing: str, *shared: object) -> Iterator[R]:
    """`work(chunk, *shared)` for each chunk, in order."""
    results = Parallel(n_jobs=-1, return_as="generator")(delayed(work)(chunk, *shared) for chunk in chunks)
    return progress(results, doing, len(chunks), "chunk")


def loaded(kind: type[L], bundle: Bundle) -> L:
    """A worker loads a bundle's graphs once, not for each chunk."""
    key = kind, bundle.model + bundle.manifest.detector + repr(bundle.manifest.files.get("quality.npz"))
    if key not in _loaded:
        cv2.setNumThreads(1)
        _loaded.clear()
        _loaded[key] = kind(bundle)
    result: L = _loaded[key]
    return result


def locate(locator: Locator, photo: Photo) -> Face | Hint:
    frame, scale = load_reduced(photo.path)
    face = locator.locate(frame, None if photo.eyes is None else np.array(photo.eyes) * scale)
    return spoilt(locator, face, photo, photo.spoilt) if photo.spoilt and isinstance(face, Face) else face


def spoilt(locator: Locator, face: Face, photo: Photo, *seeds: int) -> Face:
    """A simulated poor capture of the face, with its landmarks found again from a simulated detection."""
    rng = np.random.default_rng([*seeds, crc32(photo.name.encode(errors="replace"))])
    pixels, eyes = face.region.pixels, face.region.eyes
    scale = rng.uniform(20, 60) / eye_distance(eyes)
    if rng.random() < 0.3 and scale < 1:  # further from the camera
        pixels, eyes = cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA), eyes * scale
    return Face.fit(Region(spoil(pixels, eye_distance(eyes), rng), jitter(eyes, rng, 0.3)), locator.landmarks)
