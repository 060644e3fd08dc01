"""Network cameras, through OpenCV's FFmpeg."""

import math
import os
from collections import deque
from time import monotonic, thread_time

import cv2

from edge.arrays import Array
from edge.config import CameraSettings
from edge.devices.opencv_video import retrieve, silence_ffmpeg, silence_opencv
from edge.devices.rtsp_address import RtspAddress
from edge.devices.rtsp_refusal import why_refused
from edge.devices.stream_clock import MOST_LATE, Arrival, StreamClock
from edge.errors import DeviceError

CAMERA_DELAY = 0.5  # allowed from exposure to arrival when nothing holds a frame up; the stream does not show it
_BURST_SECONDS = 0.2  # a backlog gets this long to pass
_OLDEST = 1.0  # a frame that is later by more seconds is always dropped
_GAP_SECONDS = 0.25  # frames may have been lost where their timestamps are this far apart
_GAP_STEPS = 1.5  # or, in a stream that is held up, this many times as far apart as usual
_USUAL_STEPS = 30
_KEY_FRAME = ord("I")
_OPEN_SECONDS = 7
_READ_SECONDS = 5
_CATCH_UP_SECONDS = 5
_KEY_FRAME_SECONDS = 15
# Measuring the frame rate would hold up the opening for 20 frames or more.
_FFMPEG_OPTIONS = "rtsp_transport;tcp|allowed_media_types;video|fpsprobesize;0"


class RtspCamera:
    """It must be read or skipped without a pause, since frames queue up. It keeps its own size and exposure."""

    def __init__(self, settings: CameraSettings) -> None:
        self._video = _connect(RtspAddress.of(settings))
        self._clock = StreamClock()
        self._losses = _Losses()
        self._behind_since = math.inf
        self.exposed_at = -math.inf

    def read(self) -> Array:
        self.skip()
        return retrieve(self._video)

    def skip(self) -> None:
        """Goes past any backlog, to an intact frame whose date is known."""
        frame = self._grab()
        timely_at = frame.time
        began = timely_at
        while True:
            due = self._clock.date(frame)
            late_by = math.inf if due is None else frame.time - due
            is_key = self._video.get(cv2.CAP_PROP_FRAME_TYPE) == _KEY_FRAME
            self._losses.follow(frame.timestamp, is_key=is_key, is_held_up=MOST_LATE < late_by < math.inf)
            if self._will_do(frame, late_by):
                timely_at = frame.time
                if self._losses.is_intact:
                    self.exposed_at = frame.time - late_by - self._clock.margin - CAMERA_DELAY
                    return
            if frame.time - timely_at > _CATCH_UP_SECONDS:
                raise DeviceError("its frames do not come on time: check the network, or choose a smaller stream")
            if frame.time - began > _KEY_FRAME_SECONDS:
                raise DeviceError("it sends no key frame: shorten its key frame interval")
            frame = self._grab()

    def steer(self, stops: float) -> None:
        pass

    def close(self) -> None:
        self._video.release()

    def _will_do(self, frame: Arrival, late_by: float) -> bool:
        """A backlog is passed over. Where it lasts, a late frame under its true date is better than none."""
        if late_by <= MOST_LATE:
            self._behind_since = math.inf
            return True
        self._behind_since = min(self._behind_since, frame.time)
        return late_by <= _OLDEST and frame.time - self._behind_since >= _BURST_SECONDS

    def _grab(self) -> Arrival:
        if not self._video.grab():
            raise DeviceError("it has stopped sending frames")
        return Arrival(self._video.get(cv2.CAP_PROP_POS_MSEC) / 1000, monotonic(), thread_time())


class _Losses:
    """A server drops what it cannot send. Until a key frame, the decoder then shows old pixels under new dates."""

    def __init__(self) -> None:
        self.is_intact = False
        self._timestamp = -math.inf
        self._usual_steps: deque[float] = deque(maxlen=_USUAL_STEPS)

    def follow(self, timestamp: float, *, is_key: bool, is_held_up: bool) -> None:
        step = timestamp - self._timestamp
        self._timestamp = timestamp
        has_gap = step > _GAP_SECONDS or (is_held_up and step > _GAP_STEPS * max(self._usual_steps, default=0))
        if not has_gap:
            self._usual_steps.append(step)
        self.is_intact = is_key or (self.is_intact and not has_gap)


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
    raise why_refused(address)
