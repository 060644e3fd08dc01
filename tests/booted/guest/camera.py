"""Plays a visitor on the loopback camera, who follows the prompts that the door sends to its screen."""

import fcntl
import itertools
import json
import struct
import threading
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
from websockets.exceptions import WebSocketException
from websockets.sync.client import connect

VISITOR = Path("/run/visitor")  # "turns" or "still"
FPS = 15
_VIDIOC_S_FMT, _VIDEO_OUTPUT, _PROGRESSIVE, _FORMAT_BYTES = 0xC0D05605, 2, 1, 208

films = dict(np.load("/root/films.npz"))
showing = iter(())


def follow_prompts() -> None:
    global showing
    while True:
        with (
            suppress(OSError, WebSocketException),
            connect("ws://127.0.0.1:8080/live", origin="http://127.0.0.1:8080") as screen,
        ):
            keys = (json.loads(message)["key"] for message in screen if isinstance(message, str))
            for key, _ in itertools.groupby(keys):
                if key == "looking":
                    showing = iter(films["front"])
                elif key in ("turn-left", "turn-right") and VISITOR.read_text().strip() == "turns":
                    showing = iter(films[key])
                elif key == "idle":
                    showing = iter(films["room"])
        time.sleep(1)


threading.Thread(target=follow_prompts, daemon=True).start()
frame = films["room"][0]
height, width = frame.shape[:2]
with Path("/dev/video0").open("wb", buffering=0) as camera:
    layout = struct.pack("I4xII4sIII", _VIDEO_OUTPUT, width, height, b"BGR3", _PROGRESSIVE, 3 * width, frame.size)
    fcntl.ioctl(camera, _VIDIOC_S_FMT, layout.ljust(_FORMAT_BYTES, b"\0"))
    for count in itertools.count():
        frame = next(showing, frame)
        frame[0, 0] = tuple((count % 2**24).to_bytes(3))  # for a sensor's noise: the door refuses a repeated frame
        camera.write(frame.data)
        time.sleep(1 / FPS - time.monotonic() % (1 / FPS))
