"""Frames with their times: live from a camera that may fail, or replayed from a recording."""

import os
import re
import threading
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple, Protocol

import cv2
import numpy as np

from edge.arrays import Array
from edge.devices.cameras import Camera
from edge.door.config import CameraSettings
from edge.door.machine import STARTING
from edge.errors import PhotoError
from edge.vision.photos import is_photo_name, load_photo

_LATENCY = 0.15  # a frame's exposure began no earlier than this before its read did
_IDLE_SECONDS = 0.2  # between the frames that are decoded while nobody is being judged
_BLACK = 8  # a dark room still gives the sensor's noise


class Frame(NamedTuple):
    pixels: Array
    time: float


class Feed(Protocol):
    count: int  # of frames so far
    latest: Frame | None

    def now(self) -> float: ...

    def next(self, after: float) -> Frame | None:
        """A frame later than that, or None after a short wait."""

    def fault(self) -> str | None: ...
    def steer(self, stops: float) -> None: ...
    def close(self) -> None: ...


def oriented(pixels: Array, settings: CameraSettings) -> Array:
    """Upright, and as an onlooker would see it. picamera2 drops a quarter turn without an error."""
    pixels = pixels[:, ::-1] if settings.mirrored else pixels
    return np.ascontiguousarray(np.rot90(pixels, -settings.rotate // 90))


class LiveFeed:
    """Reads on a thread of its own, and opens the camera again whenever it fails."""

    def __init__(
        self, opener: Callable[[CameraSettings], Camera], settings: CameraSettings, patience: float = 3
    ) -> None:
        self._opener, self._settings, self._patience = opener, settings, patience
        self._arrived, self._stop = threading.Condition(), threading.Event()
        self._error: str | None = STARTING
        self._wanted_at = self._lit_at = self._read_at = self.now()
        self._stops = 0.0
        self.count = 0
        self.latest: Frame | None = None
        self._thread = threading.Thread(target=self._keep_reading, name="camera", daemon=True)
        self._thread.start()

    def now(self) -> float:
        return time.monotonic()

    def next(self, after: float) -> Frame | None:
        self._wanted_at = self.now()
        with self._arrived:
            fresh = self._arrived.wait_for(lambda: self.latest is not None and self.latest.time > after, 0.05)
            return self.latest if fresh else None

    def fault(self) -> str | None:
        if self._error:
            return self._error
        if self.now() - self._read_at > self._patience:
            return "camera: it has stopped sending frames"
        return "camera: it sends only black" if self._read_at - self._lit_at > self._patience else None

    def steer(self, stops: float) -> None:
        self._stops = stops

    def close(self) -> None:
        self._stop.set()
        self._thread.join(self._patience)

    def _keep_reading(self) -> None:
        while not self._stop.is_set():
            try:
                with closing(self._opener(self._settings)) as camera:
                    self._read(camera)
            except Exception as error:  # the camera libraries raise anything from IndexError to TimeoutError
                self._error, self.latest = f"camera: {str(error.__cause__ or error) or 'it does not answer'}", None
                self._stop.wait(self._patience / 3)

    def _read(self, camera: Camera) -> None:
        while not self._stop.is_set():
            began = self.now()
            if began - self._wanted_at > 1 and began - self._read_at < _IDLE_SECONDS:
                camera.skip()
                continue
            pixels = camera.read()
            if stops := self._stops:
                self._stops = 0
                camera.steer(stops)
            self._read_at, self._error = self.now(), None
            if pixels[::16, ::16].max() > _BLACK:
                self._lit_at = self._read_at
            with self._arrived:
                self.latest = Frame(oriented(pixels, self._settings), began - _LATENCY)
                self.count += 1
                self._arrived.notify_all()


class Replay:
    """A recording with a clock of its own, which only its frames and `wait` move."""

    def __init__(self, frames: Iterator[Array], seconds_apart: float) -> None:
        self._frames, self._apart, self._now = frames, seconds_apart, 0.0
        self.count = 0
        self.latest: Frame | None = None
        self.ended = False
        self.failure: str | None = None

    def now(self) -> float:
        return self._now

    def wait(self, seconds: float) -> None:
        self._now += seconds

    def next(self, after: float) -> Frame | None:
        self._now += self._apart
        try:
            pixels = next(self._frames, None)
        except PhotoError as error:
            pixels, self.failure = None, str(error)
        self.ended = pixels is None
        self.latest = None if pixels is None else Frame(pixels, self._now)
        self.count += not self.ended
        return self.latest if self._now > after else None

    def fault(self) -> str | None:
        return self.failure or "the recording has ended" if self.ended else None

    def steer(self, stops: float) -> None:
        pass

    def close(self) -> None:
        self._frames = iter(())


def replay(settings: CameraSettings) -> Replay:
    """A folder's photos are a second apart, frame2 before frame10."""
    source = Path(str(settings.source))
    if source.is_dir():
        paths = sorted(
            filter(is_photo_name, source.iterdir()), key=lambda p: re.sub(r"\d+", lambda n: n[0].zfill(20), p.name)
        )
        if not paths:
            raise PhotoError(f"there are no photos in {source}")
        return Replay((oriented(load_photo(path), settings) for path in paths), 1.0)
    if not source.exists():
        raise PhotoError(f"there is no folder, video or camera {source}")
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")  # FFmpeg's own complaints would bury ours
    video = cv2.VideoCapture(str(source.resolve()))
    if not video.grab():
        raise PhotoError(f"cannot read frames from {source}")
    rate = video.get(cv2.CAP_PROP_FPS)
    return Replay(_frames_of(video, settings), 1 / rate if 0.1 < rate < 1000 else 1 / 25)


def _frames_of(video: cv2.VideoCapture, settings: CameraSettings) -> Generator[Array, None, None]:
    decoded, pixels = video.retrieve()
    while decoded:
        yield oriented(pixels, settings)
        decoded, pixels = video.read()
