"""How long the door is blind to a camera that runs slow or fast, stalls, and sends a key frame every five seconds.

python -m benchmarks.rtsp_pace [SPEED...]
"""

import sys
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

from benchmarks.rtsp import NumberedScene, number_of
from benchmarks.rtsp_server import RATE, RtspServer
from edge.devices.feeds import Feed
from edge.devices.rtsp import CAMERA_DELAY
from edge.devices.sources import open_feed

_SPEEDS = 0.8, 0.84, 0.9, 0.99, 1.0, 1.01, 1.1, 1.2  # frames delivered for each that is stamped; 0.84 is 21 of 25
_SECONDS, _OPENING_SECONDS = 120, 30
_STALLS = {13: 0.3, 31: 0.3, 47: 1.0, 64: 0.3, 83: 0.5, 101: 0.3}  # when each begins, and how long it lasts
_BLIND_SECONDS = 0.25  # without a new frame
_AT_ONCE = 4  # each has a process of its own, since OpenCV opens one stream at a time


class Seen(NamedTuple):
    at: float
    dated: float
    exposed: float


def watch(feed: Feed, server: RtspServer) -> tuple[float, list[Seen]]:
    """Takes frames as the door does during a visit, while the server stalls. Gives the time of the start too."""
    began = feed.now()
    for start, seconds in _STALLS.items():
        threading.Timer(start, server.freeze).start()
        threading.Timer(start + seconds, server.thaw).start()
    after = -np.inf
    seen = []
    while feed.now() < began + _SECONDS:
        if frame := feed.next(after):
            after = frame.time
            seen.append(Seen(feed.now(), frame.time, server.exposed_at(number_of(frame.pixels))))
    return began, seen


def describe(began: float, seen: list[Seen]) -> str:
    at, dated, exposed = np.array(seen).T
    gaps = np.diff([began, *at, began + _SECONDS])
    blind = np.maximum(gaps - _BLIND_SECONDS, 0).sum() / _SECONDS
    return (
        f"blind {blind:.1%}, for {gaps.max():.2f} s at most; {(dated > exposed).sum()} of {len(seen)} frames dated "
        f"after their exposure; {(dated + CAMERA_DELAY - exposed).max():.2f} s of the allowance used at most"
    )


def measure(speed: float) -> str:
    scene = NumberedScene(640, 480)
    encoding = f"-b:v 1M -g {round(5 * RATE * speed)} -sc_threshold 0"
    with TemporaryDirectory() as folder, closing(RtspServer(Path(folder), scene, encoding, speed=speed)) as server:
        server.start()
        began = time.monotonic()
        with closing(open_feed(server.settings)) as feed:
            while feed.latest is None:
                if time.monotonic() > began + _OPENING_SECONDS:
                    return f"no frame in {_OPENING_SECONDS} s: {feed.fault()}"
                time.sleep(0.01)
            return f"opened in {time.monotonic() - began:.1f} s; {describe(*watch(feed, server))}"


def main() -> None:
    speeds = [float(each) for each in sys.argv[1:]] or list(_SPEEDS)
    unseen = sum(max(seconds - _BLIND_SECONDS, 0) for seconds in _STALLS.values()) / _SECONDS
    print(f"{_SECONDS} s each, with {len(_STALLS)} stalls, which alone make a door blind for {unseen:.1%} or more")
    with ProcessPoolExecutor(_AT_ONCE) as pool:
        for speed, result in zip(speeds, pool.map(measure, speeds), strict=True):
            print(f"  speed {speed:.2f}: {result}", flush=True)


if __name__ == "__main__":
    main()
