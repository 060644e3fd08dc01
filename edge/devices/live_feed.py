"""Frames from a camera that may fail."""

import threading
import time
from collections.abc import Callable
from contextlib import closing

from edge.config import CameraSettings
from edge.devices.cameras import Camera
from edge.devices.feeds import STARTING, Frame, oriented

_START_SECONDS = 10
_LATENCY = 0.15  # a frame's exposure began no earlier than this before its read did
_IDLE_SECONDS = 0.2  # between the frames that are decoded while nobody is being judged
_BLACK = 8  # a dark room still gives the sensor's noise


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
        if self._error == STARTING and self.now() - self._read_at > _START_SECONDS:
            return "camera: it does not start"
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
            if pixels[::16, ::16].max() > _BLACK:
                self._lit_at = self.now()
            self._read_at, self._error = self.now(), None
            with self._arrived:
                self.latest = Frame(oriented(pixels, self._settings), began - _LATENCY)
                self.count += 1
                self._arrived.notify_all()
