"""Runs work on photos over all cores, a chunk at a time."""

import threading
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TypeVar
from zlib import crc32

import cv2
import numpy as np
from joblib import Parallel, delayed

from edge.bundle.reader import Bundle
from edge.errors import PhotoError
from edge.vision.face import Face
from edge.vision.geometry import eye_distance
from edge.vision.hints import Hint
from edge.vision.locator import Locator
from edge.vision.photos import load_reduced
from edge.vision.region import Region
from edge.vision.wear import Accessory
from trainer.data.drawn_accessories import wearing
from trainer.data.model import Photo
from trainer.data.simulate import jitter, spoil
from trainer.progress import progress

T = TypeVar("T")
R = TypeVar("R")
L = TypeVar("L", bound=Locator)

_WORN = 0.3  # of the simulated captures
_IDLE_SECONDS = 7 * 86_400  # workers stay: jobs that come just as they time out can wait forever
_worker = threading.local()  # a cascade cannot be shared between threads


def chunked(items: Sequence[T], size: int) -> list[Sequence[T]]:
    return [items[start : start + size] for start in range(0, len(items), size)]


def in_parallel(work: Callable[..., R], chunks: Sequence[T], doing: str, *shared: object) -> Iterator[R]:
    """`work(chunk, *shared)` for each chunk, in order."""
    return progress(run_jobs(work, chunks, *shared), doing, len(chunks), "chunk")


def run_jobs(work: Callable[..., R], chunks: Sequence[T], *shared: object, prefer: str = "processes") -> Iterator[R]:
    # Bound, not passed: Dask keeps a large argument on one worker, and loses it if that worker dies.
    jobs = (delayed(partial(work, chunk, *shared))() for chunk in chunks)
    parallel = Parallel(n_jobs=-1, prefer=prefer, return_as="generator", idle_worker_timeout=_IDLE_SECONDS)
    results: Iterator[R] = parallel(jobs)
    return results


def loaded(kind: type[L], bundle: Bundle) -> L:
    """A worker loads a bundle's graphs once, not for each chunk."""
    key = kind, bundle.name
    if getattr(_worker, "key", None) != key:
        cv2.setNumThreads(1)
        _worker.loaded, _worker.key = kind(bundle), key
    result: L = _worker.loaded
    return result


def locate(locator: Locator, photo: Photo) -> Face | Hint:
    frame, scale = load_reduced(photo.path)
    face = locator.locate(frame, None if photo.eyes is None else np.array(photo.eyes) * scale)
    return spoilt(locator, face, photo, photo.spoilt) if photo.spoilt and isinstance(face, Face) else face


def faces_of(locator: Locator, photos: Sequence[Photo]) -> list[Face]:
    faces = []
    for photo in photos:
        try:
            faces.append(locate(locator, photo))
        except PhotoError:
            continue  # listed among the skipped elsewhere
    return [each for each in faces if isinstance(each, Face)]


def spoilt(locator: Locator, face: Face, photo: Photo, *seeds: int) -> Face:
    """A simulated poor capture, or the face in an accessory, with landmarks from a simulated detection."""
    rng = np.random.default_rng([*seeds, crc32(photo.name.encode(errors="replace"))])
    pixels, eyes = face.region.pixels, face.region.eyes
    if rng.random() < _WORN:
        pixels = wearing(face, [list(Accessory)[rng.integers(len(Accessory))]], int(rng.integers(2**31)))
        if rng.random() < 0.7:
            return Face.fit(Region(pixels, jitter(eyes, rng, 0.3)), locator.landmarks)
    scale = rng.uniform(20, 60) / eye_distance(eyes)
    if rng.random() < 0.3 and scale < 1:  # further from the camera
        pixels, eyes = cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA), eyes * scale
    return Face.fit(Region(spoil(pixels, eye_distance(eyes), rng), jitter(eyes, rng, 0.3)), locator.landmarks)
