"""Times a frame's way to a decision, whole and stage by stage."""

import time
from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np

from edge.arrays import Array
from edge.matching.analyzer import Analyzer
from edge.matching.verifier import Verifier
from edge.vision.face import Face

T = TypeVar("T")


class Times(dict[str, list[float]]):
    """Milliseconds, by what took them."""

    def of(self, name: str, work: Callable[..., T], *arguments: object) -> T:
        start = time.perf_counter()
        result = work(*arguments)
        self.setdefault(name, []).append(1000 * (time.perf_counter() - start))
        return result

    def median(self, name: str) -> float:
        return float(np.median(self[name]))

    def table(self) -> str:
        rows = (f"{name:44}{self.median(name):10.2f}{np.quantile(each, 0.99):10.2f}" for name, each in self.items())
        return "\n".join([f"{'':44}{'median ms':>10}{'99th ms':>10}", *rows])


def decide(verifier: Verifier, person: str, frame: Array) -> object:
    return verifier.verify(person, [verifier.analyze(frame)])


def time_stages(verifier: Verifier, person: str, frames: Sequence[Array], threads: int = 1) -> Times:
    times = Times()
    analyzer = Analyzer(verifier.bundle, threads)
    for frame in frames:
        face = times.of("the face and its landmarks", analyzer.locate, frame)
        if isinstance(face, Face):
            sample = times.of("quality, features and experts", analyzer.describe, face)
            times.of("scores, cohort and reliability", verifier.verify, person, [sample])
    return times
