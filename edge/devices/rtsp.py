"""Network cameras, through OpenCV's FFmpeg."""

import math
import os
import socket
from time import monotonic

import cv2

from edge.arrays import Array
from edge.config import CameraSettings
from edge.devices.opencv_video import retrieve, silence_ffmpeg, silence_opencv
from edge.devices.rtsp_address import RtspAddress
from edge.devices.stream_clock import StreamClock
from edge.errors import DeviceError

CAMERA_DELAY = 0.5  # allowed from exposure to arrival when nothing holds a frame up; the stream does not show it
_MOST_LATE = 0.15  # a frame that was held up for longer is dropped, so that newer ones are reached
_GAP_SECONDS = 0.25  # frames may have been lost where they are this far apart, or this late
_KEY_FRAME = ord("I")
_OPEN_SECONDS, _READ_SECONDS, _CATCH_UP_SECONDS = 7, 2, 5
# Measuring the frame rate would hold up the opening for 20 frames or more.
_FFMPEG_OPTIONS = "rtsp_transport;tcp|allowed_media_types;video|fpsprobesize;0"


class RtspCamera:
    """It must be read or skipped without a pause, since frames queue up. It keeps its own size and exposure."""

    def __init__(self, settings: CameraSettings) -> None:
        self._video, self._clock = _connect(RtspAddress.of(settings)), StreamClock()
        self.exposed_at = self._timestamp = -math.inf
        self._intact = False

    def read(self) -> Array:
        self.skip()
        return retrieve(self._video)

    def skip(self) -> None:
        """Goes past any backlog, to an intact frame that has come on time."""
        deadline = monotonic() + _CATCH_UP_SECONDS
        while monotonic() < deadline:
            if not self._video.grab():
                raise DeviceError("it has stopped sending frames")
            arrival, timestamp = monotonic(), self._video.get(cv2.CAP_PROP_POS_MSEC) / 1000
            due = self._clock.date(timestamp, arrival)
            self._follow_losses(timestamp, 0 if due is None else arrival - due)
            if self._intact and due is not None and arrival - due <= _MOST_LATE:
                self.exposed_at = due - CAMERA_DELAY
                return
        raise DeviceError("its frames do not come on time: check the network, or choose a smaller stream")

    def steer(self, stops: float) -> None:
        pass

    def close(self) -> None:
        self._video.release()

    def _follow_losses(self, timestamp: float, late_by: float) -> None:
        """A server drops what it cannot send. Until a key frame, the decoder then shows old pixels under new dates."""
        if self._video.get(cv2.CAP_PROP_FRAME_TYPE) == _KEY_FRAME:
            self._intact = True
        elif max(timestamp - self._timestamp, late_by) > _GAP_SECONDS:
            self._intact = False
        self._timestamp = timestamp


def _connect(address: RtspAddress) -> cv2.VideoCapture:
    silence_opencv()
    silence_ffmpeg()
    os.environ["OPENCV_FFMPEG_CAPTURE_OPTIONS"] = _FFMPEG_OPTIONS  # OpenCV takes them in no other way
    properties = (
        *(cv2.CAP_PROP_OPEN_TIMEOUT_MSEC, _OPEN_SECONDS * 1000),
        *(cv2.CAP_PROP_READ_TIMEOUT_MSEC, _READ_SECONDS * 1000),
        *(cv2.CAP_PROP_N_THREADS, 1),  # each further thread holds a frame back
    )
    began = monotonic()
    video = cv2.VideoCapture(address.url_with_password(), cv2.CAP_FFMPEG, properties)
    if video.isOpened():
        return video
    if monotonic() - began >= _OPEN_SECONDS:
        raise DeviceError(f"{address.server} does not answer")
    raise DeviceError(_why_refused(address))


def _why_refused(address: RtspAddress) -> str:
    """OpenCV gives no reason, so all that can be told is whether the server is there."""
    try:
        socket.create_connection((address.host, address.port), _READ_SECONDS).close()
    except OSError as error:
        return f"cannot reach {address.server}: {error.strerror or error}"
    return f"{address.server} refuses the user name or the password, or has no stream at that path"
