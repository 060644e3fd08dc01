"""How old a network camera's frames are as the door gets them, and what the stream costs while nobody is there.

python -m benchmarks.rtsp
"""

import threading
import time
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np

from benchmarks.rtsp_server import RATE, RtspServer
from edge.arrays import Array
from edge.devices.feeds import STARTING, Feed
from edge.devices.sources import open_feed

_STREAMS = {(640, 480): "1M", (1920, 1080): "4M"}  # bits a second
_SECONDS, _STALL_SECONDS, _STALLS = 15, 1.5, 10
_BITS, _CELL = 16, 32


class NumberedScene:
    """A drawn texture that slides, with each frame's number in black and white squares along the top."""

    def __init__(self, width: int, height: int) -> None:
        coarse = np.random.default_rng(0).integers(0, 256, (height // 16, width // 8, 3), np.uint8)
        self._texture, self._width = cv2.resize(coarse, (2 * width, height), interpolation=cv2.INTER_CUBIC), width
        self._drawn_at: dict[int, float] = {}

    def __call__(self, number: int) -> Array:
        self._drawn_at[number] = time.monotonic()
        left = number % self._width
        picture: Array = self._texture[:, left : left + self._width].copy()
        for bit in range(_BITS):
            picture[:_CELL, bit * _CELL : (bit + 1) * _CELL] = 255 * (number >> bit & 1)
        return picture

    def drawn_at(self, picture: Array) -> float:
        return self._drawn_at[number_of(picture)]


def number_of(picture: Array) -> int:
    centres = picture[_CELL // 2, _CELL // 2 :: _CELL, 1][:_BITS]
    return sum(1 << bit for bit, level in enumerate(centres) if level > 127)


def watch(feed: Feed, scene: NumberedScene, seconds: float) -> list[tuple[float, float]]:
    """Takes frames as the door does. Gives each one's age, and by how much its date is later than its drawing."""
    after, end, seen = feed.now(), feed.now() + seconds, []
    while feed.now() < end:
        if frame := feed.next(after):
            after, drawn_at = frame.time, scene.drawn_at(frame.pixels)
            seen.append((feed.now() - drawn_at, frame.time - drawn_at))
    return seen


def idle_share(feed: Feed) -> float:
    """Of one core, in the feed's thread, which also decodes."""
    time.sleep(2)  # until the feed knows that nobody is asking
    (thread,) = (each for each in threading.enumerate() if each.name == "camera")
    assert thread.ident
    clock = time.pthread_getcpuclockid(thread.ident)
    before = time.clock_gettime(clock)
    time.sleep(_SECONDS)
    if fault := feed.fault():
        raise SystemExit(fault)
    return (time.clock_gettime(clock) - before) / _SECONDS


def describe(seen: list[tuple[float, float]]) -> str:
    ages, date_errors = np.array(seen).T
    return (
        f"{len(ages)} frames, aged {np.median(ages):.3f} s at the median and {ages.max():.3f} s at most; "
        f"{(date_errors > 0).sum()} dated later than they were drawn"
    )


def measure(server: RtspServer, scene: NumberedScene) -> None:
    began = time.monotonic()
    with closing(open_feed(server.settings)) as feed:
        while feed.fault() == STARTING:
            time.sleep(0.01)
        if fault := feed.fault():
            raise SystemExit(fault)
        print(f"  opening  {time.monotonic() - began:.1f} s")
        print(f"  steady   {describe(watch(feed, scene, _SECONDS))}")
        print(f"  idle     {idle_share(feed):.1%} of a core")
        seen = []
        for _ in range(_STALLS):
            server.freeze()
            threading.Timer(_STALL_SECONDS, server.thaw).start()
            seen += watch(feed, scene, _STALL_SECONDS + 2.3)
        print(f"  stalls   {describe(seen)}")


def main() -> None:
    for (width, height), bit_rate in _STREAMS.items():
        print(f"{width}x{height}, {RATE} frames and {bit_rate}bit a second")
        scene = NumberedScene(width, height)
        with TemporaryDirectory() as folder, closing(RtspServer(Path(folder), scene, f"-b:v {bit_rate}")) as server:
            server.start()
            time.sleep(0.3)  # past the first key frame, so that opening has to wait for one
            measure(server, scene)


if __name__ == "__main__":
    main()
