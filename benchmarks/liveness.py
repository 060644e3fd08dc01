"""The head-turn check on the door set: cameras a, b and c stand in for a turn, and prints are simulated."""

import argparse
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from edge import Verifier, load_photo
from edge.arrays import Array
from edge.bundle.reader import Bundle
from edge.vision.landmarks import PUPILS
from trainer.data.model import Photo, Trials
from trainer.data.prints import MAX_BEND, MAX_TURN, Hold, held_print
from trainer.data.read import read_data
from trainer.workers import chunked, in_parallel

PRINT_FRAMES = 8
Visit = Sequence[Photo]


def moving_print(photo: Array, eyes: Array, rng: Generator) -> Iterator[Array]:
    """It starts near the front, and turns by 20 to 45 degrees while it is bent, or held bent."""
    last, side = Hold.random(rng), rng.choice([-1, 1])
    turns = side * np.linspace(rng.uniform(-0.3, 0), rng.uniform(0.45, 1) * MAX_TURN, PRINT_FRAMES)
    bend = rng.uniform(-0.3, 1) * MAX_BEND
    bends = np.linspace(rng.choice([0, bend]), bend, PRINT_FRAMES)
    return (held_print(photo, eyes, Hold(t, last.tilt, b, last.distance))[0] for t, b in zip(turns, bends, strict=True))


def _try(pairs: Sequence[tuple[Visit, Visit]], bundle: Bundle) -> Counter[tuple[str, bool]]:
    verifier, passed = Verifier(bundle), Counter[tuple[str, bool]]()
    for visit, other in pairs:
        frames, rng = [load_photo(each.path) for each in visit], np.random.default_rng(list(visit[0].name.encode()))
        samples = [verifier.analyze(frame) for frame in frames]
        mirrored = [verifier.analyze(cv2.flip(frame, 1)) for frame in frames]
        for side, seen in (("left", samples), ("right", mirrored)):
            turned = verifier.head_turn(seen)
            passed.update([(f"turns, {visit[0].condition}", turned == side), ("turns", turned == side)])
            passed["turns taken for the other side", turned not in (side, None)] += 1
        swapped = [samples[0], *(verifier.analyze(load_photo(each.path)) for each in other[1:])]
        passed["changes of face", verifier.head_turn(swapped) is not None] += 1
        for frame, sample in zip(frames, samples, strict=True):
            if sample.face:
                shown = map(verifier.analyze, moving_print(frame, sample.face.landmarks[PUPILS], rng))
                passed["prints", verifier.head_turn(shown) is not None] += 1
    return passed


def visits_of(trials: Trials) -> list[Visit]:
    """Cameras a, b and c of each person, lighting and condition."""
    by_visit: dict[tuple[str, str, str], dict[str, Photo]] = defaultdict(dict)
    for probe in trials.probes:
        lighting, camera = probe.path.name[0], probe.path.name[1]
        by_visit[probe.condition, lighting, probe.subject][camera] = probe
    return [[cameras[each] for each in "abc"] for _, cameras in sorted(by_visit.items())]


def with_a_stranger(visits: list[Visit]) -> list[tuple[Visit, Visit]]:
    """Each visit, and the next one of somebody else."""
    return [
        (visit, next(v for v in visits[i + 1 :] + visits if v[0].subject != visit[0].subject))
        for i, visit in enumerate(visits)
    ]


def measure(bundle: Bundle, data: Path, group: str) -> dict[str, tuple[int, int]]:
    """For each kind of visit, how many passed (for a print, to either side) and how many there were."""
    pairs = with_a_stranger(visits_of(getattr(read_data(data).protocol(), group)))
    passed = sum(in_parallel(_try, chunked(pairs, 20), "visits", bundle), Counter[tuple[str, bool]]())
    return {kind: (passed[kind, True], passed[kind, True] + passed[kind, False]) for kind, _ in sorted(passed)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("bundle", type=Path)
    parser.add_argument("--group", choices=("dev", "eval"), default="eval")
    args = parser.parse_args()
    for kind, (count, of) in measure(Bundle.read(args.bundle), args.data, args.group).items():
        print(f"{kind:32}{count:5} of {of:4} pass ({count / of:.1%})")


if __name__ == "__main__":
    main()
