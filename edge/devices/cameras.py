"""Cameras of every kind, and the Pi's and USB ones. Opening and reading raise whatever their libraries raise."""

import time
from functools import lru_cache
from typing import Protocol, runtime_checkable

import cv2
import numpy as np

from edge.arrays import Array
from edge.config import CameraSettings
from edge.devices.opencv_video import retrieve, silence_opencv
from edge.devices.rtsp import RtspCamera
from edge.devices.rtsp_address import is_rtsp
from edge.errors import DeviceError

TIMEOUT_SECONDS = 2.0
MOST_STOPS = 3.0
_NOISE_PATTERNS = 1000
_CONTINUOUS_FOCUS = 2  # libcamera's AfModeContinuous


class Camera(Protocol):
    def read(self) -> Array:
        """The next frame, BGR."""

    def skip(self) -> None:
        """Lets about one frame go by, cheaply."""

    def steer(self, stops: float) -> None:
        """Exposes that much more than now, where the camera can."""

    def close(self) -> None: ...


@runtime_checkable
class Stream(Protocol):
    """A camera whose frames are compressed and dated. Their dates show that it works, though a still scene repeats."""

    exposed_at: float  # the last frame's exposure began no earlier, on the monotonic clock


def is_camera(source: str | int) -> bool:
    name = str(source)
    return name.isdecimal() or name.lower() == "picamera" or name.startswith("/dev/") or is_rtsp(name)


def open_camera(settings: CameraSettings) -> Camera:
    if is_rtsp(settings.source):
        return RtspCamera(settings)
    return PiCamera(settings) if str(settings.source).lower() == "picamera" else UsbCamera(settings)


class PiCamera:
    def __init__(self, settings: CameraSettings) -> None:
        try:
            from picamera2 import Picamera2
        except ImportError as error:
            raise DeviceError(f"picamera2 cannot be loaded ({error}): for another camera, set camera.source") from None
        try:
            self._camera = Picamera2()
            self._stops = 0.0
        except IndexError:  # picamera2 0.3.36 indexes its empty list of cameras; 0.3.38 has words of its own
            raise DeviceError("no Pi camera is found: check its cable, and its lines in config.txt") from None
        try:
            # libcamera's RGB888 is B, G, R in memory. Without a queue, no frame waits from before a read.
            main = {"size": settings.size, "format": "RGB888"}
            sensor = {"sensor": {"output_size": settings.sensor_size}} if settings.sensor_size else {}
            self._camera.configure(self._camera.create_preview_configuration(main, queue=False, **sensor))
            given = self._camera.camera_configuration()["main"]["format"]
            if given != "RGB888":
                raise DeviceError(f"it gives {given} where RGB888 was asked for")
            if "AfMode" in self._camera.camera_controls:  # or Camera Module 3 stays focused at one metre
                self._camera.set_controls({"AfMode": _CONTINUOUS_FOCUS})
            self._camera.start()
        except BaseException:
            self._camera.close()
            raise

    def read(self) -> Array:
        with self._camera.captured_request(wait=TIMEOUT_SECONDS) as request:
            frame: Array = request.make_array("main")
        return frame

    def skip(self) -> None:
        time.sleep(0.03)

    def steer(self, stops: float) -> None:
        if "ExposureValue" in self._camera.camera_controls:
            self._stops = min(max(self._stops + stops, -MOST_STOPS), MOST_STOPS)
            self._camera.set_controls({"ExposureValue": self._stops})

    def close(self) -> None:
        self._camera.cancel_all_and_flush()  # or stop() waits for ever behind a read that timed out
        try:
            self._camera.stop()
        finally:
            self._camera.close()


class UsbCamera:
    """It keeps its own automatic exposure: UVC has no control to bias it."""

    def __init__(self, settings: CameraSettings) -> None:
        source = str(settings.source)
        silence_opencv()  # or each retry prints its own warnings
        self._video = cv2.VideoCapture(int(source)) if source.isdecimal() else cv2.VideoCapture(source, cv2.CAP_V4L2)
        if not self._video.isOpened():
            raise DeviceError(f"there is no camera {source}, or it is in use")
        # Uncompressed, USB 2 carries few large frames a second. A camera without MJPG keeps its own format.
        self._video.set(cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"MJPG"))
        self._video.set(cv2.CAP_PROP_FRAME_WIDTH, settings.size[0])
        self._video.set(cv2.CAP_PROP_FRAME_HEIGHT, settings.size[1])
        self._video.set(cv2.CAP_PROP_BUFFERSIZE, 1)

    def read(self) -> Array:
        self.skip()
        frame = retrieve(self._video)
        if frame.shape[0] > 1:
            return frame
        # OpenCV 4.11, which Bookworm's numpy needs, gives the frame of a camera that sends BGR as one row of bytes.
        width = int(self._video.get(cv2.CAP_PROP_FRAME_WIDTH))
        height = int(self._video.get(cv2.CAP_PROP_FRAME_HEIGHT))
        if frame.size != 3 * width * height:
            raise DeviceError("it sends pixels in a format that OpenCV does not turn into a picture")
        return frame.reshape(height, width, 3)

    def skip(self) -> None:
        if not self._video.grab():
            raise DeviceError("it has stopped sending frames")

    def steer(self, stops: float) -> None:
        pass

    def close(self) -> None:
        self._video.release()


class StillCamera:
    """Shows a picture at 30 frames a second with a sensor's noise, for the demo, the benchmarks and the tests."""

    def __init__(self, picture: Array) -> None:
        self.picture = picture
        self._frames = 0

    def read(self) -> Array:
        self.skip()
        self._frames += 1
        picture = self.picture
        start = self._frames % _NOISE_PATTERNS
        return picture ^ _noise(picture.size)[start : start + picture.size].reshape(picture.shape)

    def skip(self) -> None:
        time.sleep(1 / 30)

    def steer(self, stops: float) -> None:
        pass

    def close(self) -> None:
        pass


@lru_cache(maxsize=2)
def _noise(size: int) -> Array:
    """Gives noise of one grey level.

    It is drawn once and slid along, so that it costs the benchmarks no more than a copy.
    """
    return np.random.default_rng(0).integers(0, 2, size + _NOISE_PATTERNS, np.uint8)
