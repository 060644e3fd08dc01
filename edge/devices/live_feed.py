"""Frames from a camera that may fail."""

import threading
import time
import zlib
from collections import deque
from collections.abc import Callable
from contextlib import closing

import numpy as np

from edge.arrays import Array
from edge.config import CameraSettings
from edge.devices.backlog import Backlog
from edge.devices.cameras import MOST_STOPS, Camera, Stream
from edge.devices.feeds import STARTING, Frame, oriented
from edge.errors import DeviceError, LastingDeviceError

_START_SECONDS = 10
_LATENCY = 0.15  # a frame's exposure began no earlier than this before its read did
_WANTED_SECONDS = 1  # for this long after a frame was asked for, all are decoded and kept
_IDLE_SECONDS = 0.2  # the time between the frames that are decoded while nobody is being judged
_VISIT_GAP_SECONDS = 3  # a visit is over when nobody has asked for a frame for this long
_REMEMBERED_FRAMES = 32  # a stuck driver may go round all its buffers, and V4L2 has at most this many
_BLANK = "it sends only black, or one flat colour"
_REPEATED = "it repeats the same picture"


class LiveFeed:
    """Reads on a thread of its own, and opens the camera again whenever it fails.

    A frame that is blank or has been seen before is never handed on. Either is a fault if it lasts, except that a
    `Stream` may repeat itself while nobody is being judged.
    """

    def __init__(
        self, opener: Callable[[CameraSettings], Camera], settings: CameraSettings, patience: float = 3
    ) -> None:
        self._opener = opener
        self._settings = settings
        self._patience = patience
        self._arrived = threading.Condition()
        self._stop = threading.Event()
        self._error: str | None = STARTING
        self._read_at = self.now()
        self._wanted_at = self._read_at
        self._fresh_at = self._read_at
        self._flaw: str | None = None  # the flaw of the last frame
        self._checksums: deque[int] = deque(maxlen=_REMEMBERED_FRAMES)
        self._stops = 0.0
        self._backlog = Backlog()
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
            if fresh:
                self._backlog.clear()
            return self.latest if fresh else None

    def following(self, after: float) -> Frame | None:
        self._wanted_at = self.now()
        with self._arrived:
            return self._arrived.wait_for(lambda: self._backlog.take(after), 0.05)

    def lately(self, after: float) -> Frame | None:
        frame = self.latest
        return frame if frame and frame.time > after else None

    def fault(self) -> str | None:
        if self._error == STARTING and self.now() - self._read_at > _START_SECONDS:
            return "camera: it does not start"
        if self._error:
            return self._error
        if self.now() - self._fresh_at > self._patience:
            return f"camera: {self._flaw or 'it has stopped sending frames'}"
        return None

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
                self._error = f"camera: {_in_words(error)}"
                self.latest = None
                self._wait_to_retry(error)

    def _wait_to_retry(self, error: Exception) -> None:
        while not self._stop.wait(self._patience / 3):
            if not (isinstance(error, LastingDeviceError) and error.stands()):
                return

    def _read(self, camera: Camera) -> None:
        stream = camera if isinstance(camera, Stream) else None
        if stream is None:
            self._flaw_of(camera.read())  # only the next frame can show that the picture moves
        opened_at = self.now()
        bias = 0.0
        while not self._stop.is_set():
            began = self.now()
            if began - self._wanted_at > _WANTED_SECONDS and began - self._read_at < _IDLE_SECONDS:
                camera.skip()
                continue
            pixels = camera.read()
            self._read_at = self.now()
            self._flaw = self._flaw_of(pixels)
            self.count += 1
            if self._flaw is None:
                bias = self._expose(camera, bias)
                exposed_at = stream.exposed_at if stream else began - _LATENCY
                self._hand_on(Frame(oriented(pixels, self._settings), exposed_at))
            elif stream and self._flaw == _REPEATED:
                if began - self._wanted_at > _WANTED_SECONDS:  # an empty porch may be still, but a visitor never is
                    self._fresh_at = self.now()
                    self._flaw = None
                self._error = None
            elif self.now() - max(self._fresh_at, opened_at) > self._patience:
                raise DeviceError(self._flaw)

    def _flaw_of(self, pixels: Array) -> str | None:
        """A working sensor's noise makes every frame uneven and new, however dark or still the scene."""
        if all((part == pixels[0, 0]).all() for part in (pixels[::16, ::16], pixels)):  # the cheap look first
            return _BLANK
        checksum = zlib.crc32(np.ascontiguousarray(pixels).data)
        if checksum in self._checksums:
            return _REPEATED
        self._checksums.append(checksum)
        return None

    def _expose(self, camera: Camera, bias: float) -> float:
        """Gives the new bias in stops. One visitor's is undone before the next comes."""
        stops = self._stops
        self._stops = 0.0
        visit_is_over = self.now() - self._wanted_at > _VISIT_GAP_SECONDS
        wanted = 0.0 if visit_is_over else min(max(bias + stops, -MOST_STOPS), MOST_STOPS)
        if wanted != bias:
            camera.steer(wanted - bias)
        return wanted

    def _hand_on(self, frame: Frame) -> None:
        with self._arrived:
            self.latest = frame
            self._fresh_at = self.now()
            self._error = None
            if self.now() - self._wanted_at <= _WANTED_SECONDS:
                self._backlog.add(frame)
            else:
                self._backlog.clear()
            self._arrived.notify_all()


def _in_words(error: Exception) -> str:
    """A library's own message may mean nothing by itself. picamera2 keeps the reason in the cause."""
    if isinstance(error, DeviceError):
        return str(error)
    if isinstance(error, TimeoutError):
        return "it does not answer"
    cause = error.__cause__ or error
    return f"its driver failed ({type(cause).__name__}: {' '.join(str(cause).split())})"
