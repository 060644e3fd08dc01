"""Frames from a folder, a video file or a webcam."""

import re
from collections.abc import Generator
from itertools import count
from pathlib import Path

import cv2

from edge.arrays import Array
from edge.errors import PhotoError
from edge.vision.photos import is_photo_name, load_photo

PAUSE_SECONDS = 0.7  # between a video's captures: time for the person to follow a hint


def captures(source: str) -> Generator[Array, None, None]:
    """Each photo of a folder, or frames a pause apart from a video file or a camera's number."""
    if Path(source).is_dir():
        yield from map(load_photo, _in_order(Path(source)))
        return
    if not source.isdecimal() and not Path(source).exists():
        raise PhotoError(f"there is no folder, video or camera {source}")
    video = cv2.VideoCapture(int(source)) if source.isdecimal() else cv2.VideoCapture(source)
    try:
        stride = max(round((video.get(cv2.CAP_PROP_FPS) or 30) * PAUSE_SECONDS), 1)
        for index in count():
            read, frame = video.read()
            if not read and not index:
                raise PhotoError(f"cannot read frames from {source}")
            if not read:
                return
            if index % stride == 0:
                yield frame
    finally:
        video.release()


def _in_order(folder: Path) -> list[Path]:
    """frame2 comes before frame10."""
    photos = [path for path in folder.iterdir() if is_photo_name(path)]
    if not photos:
        raise PhotoError(f"there are no photos in {folder}")
    return sorted(photos, key=lambda path: re.sub(r"\d+", lambda digits: digits[0].zfill(20), path.name))
