"""What the cameras that OpenCV reads have in common."""

import os
from typing import Any

import cv2

from edge.arrays import Array
from edge.errors import DeviceError

_OPENCV_SILENT = 0  # LOG_LEVEL_SILENT
_FFMPEG_QUIET = -8  # AV_LOG_QUIET


def silence_opencv() -> None:
    """OpenCV 4.11, which Bookworm's numpy selects, has the function at the top of the package."""
    home: Any = getattr(cv2.utils, "logging", cv2)
    home.setLogLevel(_OPENCV_SILENT)


def silence_ffmpeg() -> None:
    """Whatever the environment asks for, since FFmpeg's tracing prints a camera's password."""
    os.environ["OPENCV_FFMPEG_LOGLEVEL"] = str(_FFMPEG_QUIET)


def retrieve(video: cv2.VideoCapture) -> Array:
    """The frame that was grabbed last."""
    decoded, frame = video.retrieve()
    if not decoded:
        raise DeviceError("it sent a frame that cannot be decoded")
    return frame
