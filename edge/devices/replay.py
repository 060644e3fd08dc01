"""Frames from a video or a folder of photos."""

from collections.abc import Generator, Iterator
from pathlib import Path

import cv2

from edge.arrays import Array
from edge.config import CameraSettings
from edge.devices.feeds import Frame, oriented
from edge.devices.opencv_video import silence_ffmpeg
from edge.errors import PhotoError
from edge.vision.albums import in_order, is_photo
from edge.vision.photos import load_photo


class Replay:
    """A recording with a clock of its own, which only its frames and `wait` move."""

    def __init__(self, frames: Iterator[Array], seconds_apart: float) -> None:
        self._frames = frames
        self._apart = seconds_apart
        self._now = 0.0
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
            pixels = None
            self.failure = str(error)
        self.ended = pixels is None
        self.latest = None if pixels is None else Frame(pixels, self._now)
        self.count += not self.ended
        return self.latest if self._now > after else None

    following = lately = next

    def fault(self) -> str | None:
        return self.failure or "the recording has ended" if self.ended else None

    def steer(self, stops: float) -> None:
        pass

    def close(self) -> None:
        self._frames = iter(())


def replay(settings: CameraSettings) -> Replay:
    """A folder's photos are a second apart, frame2 before frame10."""
    if "://" in str(settings.source):  # the source is not repeated, since it may hold a password
        raise PhotoError("a network camera's address must start with rtsp:// or rtsps://")
    source = Path(str(settings.source))
    if source.is_dir():
        paths = list(filter(is_photo, in_order(source)))
        if not paths:
            raise PhotoError(f"there are no photos in {source}")
        return Replay((oriented(load_photo(path), settings) for path in paths), 1.0)
    if not source.exists():
        raise PhotoError(f"there is no folder, video or camera {source}")
    silence_ffmpeg()  # its own complaints would bury ours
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
