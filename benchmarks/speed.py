"""Times ours beside the peers on one thread: all on each frame in turn, in an order drawn anew for each."""

import argparse
import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.peers import FaceRecognition, OpenCv, Peer, accepts
from benchmarks.process import whole_processes
from benchmarks.rounds import filling, interleaved
from edge import EnrolmentError, Verifier, load_photo
from edge.arrays import Array
from edge.matching.timing import Times, decide, time_stages
from trainer.data.model import Trials
from trainer.data.read import read_data

RECIPE, OPENCV = "face_recognition", "OpenCV"
_USUAL, _LARGE = (640, 480), (1920, 1080)


def at_a_door(path: Path, trials: Trials) -> Verifier:
    verifier = Verifier.load(path, threads=1)
    for each in trials.enrolments:
        with suppress(EnrolmentError), warnings.catch_warnings(action="ignore"):
            verifier.enroll(each.name, [verifier.analyze(load_photo(each.photos[0].path))])
    return verifier


def _print_ratios(times: Times, by_size: Times, ours: str) -> None:
    usual = by_size.median("640x480")
    print(
        f"{times.median(OPENCV) / times.median(ours):.2f} times as fast as {OPENCV}, and "
        f"{by_size.median(f'{OPENCV}, 640x480') / usual:.2f} times at 640x480 (target: at least 5.5)",
        f"{100 * times.median(ours) / times.median(RECIPE):.2f} ms for 100 of {RECIPE} (target for both-hsv: 3)",
        f"1920x1080 takes {by_size.median('1920x1080') / usual:.2f} times 640x480 (target: at most 1.3)",
        sep="\n",
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a data set; frames are drawn from its eval probes")
    parser.add_argument("bundles", type=Path, nargs="+")
    parser.add_argument("--models", type=Path, required=True, metavar="DIR", help="for the OpenCV peer")
    parser.add_argument("--frames", type=int, default=200)
    args = parser.parse_args()
    trials = read_data(args.data).protocol().eval
    frames = [
        load_photo(trials.probes[i].path)
        for i in np.random.default_rng(0).permutation(len(trials.probes))[: args.frames]
    ]
    claim, photo = trials.enrolments[0].name, load_photo(trials.enrolments[0].photos[0].path)
    cv2.setNumThreads(1)
    threadpool_limits(1)
    doors = {path.name: at_a_door(path, trials) for path in args.bundles}
    peers: dict[str, Peer] = {RECIPE: FaceRecognition(), OPENCV: OpenCv(args.models)}
    templates = {name: np.asarray(peer.encode(photo)) for name, peer in peers.items()}

    def on(system: Callable[[Array], object], shown: list[Array]) -> Callable[[int], object]:
        return lambda index: system(shown[index])

    work = {name: on(partial(accepts, peer, templates[name]), frames) for name, peer in peers.items()}
    times = interleaved(work | {n: on(partial(decide, door, claim), frames) for n, door in doors.items()}, len(frames))
    print("Frame to decision", times.table(), sep="\n")
    sized = {size: [filling(frame, *size) for frame in frames] for size in (_USUAL, _LARGE)}
    for name, door in doors.items():
        at_a_camera = {f"{w}x{h}": on(partial(decide, door, claim), each) for (w, h), each in sized.items()}
        at_a_camera[f"{OPENCV}, 640x480"] = on(partial(accepts, peers[OPENCV], templates[OPENCV]), sized[_USUAL])
        by_size = interleaved(at_a_camera, len(frames))
        print(f"\n{name}", Times(time_stages(door, claim, frames) | by_size).table(), sep="\n")
        _print_ratios(times, by_size, name)
    photos = trials.enrolments[0].photos[0].path, trials.probes[0].path
    processes = whole_processes(args.bundles, *photos, templates[RECIPE])
    print("\nThe whole process of one verification", processes.table(), sep="\n")


if __name__ == "__main__":
    main()
