"""Times frame to decision on one thread, ours and face_recognition's in turn on each frame."""

import argparse
import time
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.peers import FaceRecognition
from edge import Verifier, load_photo
from edge.arrays import Array
from trainer.data.read import read_data

PEER = "face_recognition"


def ours(path: Path, enrolment: list[Array]) -> Callable[[Array], object]:
    verifier = Verifier.load(path, threads=1)
    verifier.enroll("visitor", map(verifier.analyze, enrolment))
    return lambda frame: verifier.verify("visitor", [verifier.analyze(frame)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a data set; frames are drawn from its eval probes")
    parser.add_argument("bundles", type=Path, nargs="+")
    parser.add_argument("--frames", type=int, default=200)
    args = parser.parse_args()
    trials = read_data(args.data).protocol().eval
    enrolment = [load_photo(photo.path) for photo in trials.enrolments[0].photos]
    drawn = np.random.default_rng(0).permutation(len(trials.probes))[: args.frames]
    frames = [load_photo(trials.probes[i].path) for i in drawn]

    peer = FaceRecognition()
    template = np.mean([each for each in map(peer.encode, enrolment) if each is not None], axis=0)
    systems: dict[str, Callable[[Array], object]] = {PEER: lambda frame: peer.accepts(template, frame)}
    systems |= {path.name: ours(path, enrolment) for path in args.bundles}
    times: dict[str, list[float]] = {name: [] for name in systems}
    cv2.setNumThreads(1)
    with threadpool_limits(1):
        for frame in frames:
            for name, decide in systems.items():
                start = time.perf_counter()
                decide(frame)
                times[name].append(1000 * (time.perf_counter() - start))
    print(f"{'':24}{'median ms':>10}{'99th ms':>10}{'times faster':>14}")
    for name, each in times.items():
        median, slowest = np.quantile(each, [0.5, 0.99])
        print(f"{name:24}{median:10.2f}{slowest:10.2f}{np.median(times[PEER]) / median:14.1f}")


if __name__ == "__main__":
    main()
