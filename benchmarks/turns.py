"""`head_turn` on stills of real turns, and on the door set's cameras a, b and c. Films and prints are simulated."""

import argparse
import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from benchmarks.simulated_turns import morphed, quick_course, stills_in_a_row
from benchmarks.tally import Tally
from edge import Verifier, load_photo
from edge.arrays import Array
from edge.bundle.reader import Bundle
from edge.matching.turn_course import Side
from edge.vision.landmarks import PUPILS
from trainer.data.model import Photo, Trials
from trainer.data.prints import MAX_BEND, MAX_TURN, Hold, held_print
from trainer.data.read import read_data
from trainer.data.turns import read_turns
from trainer.workers import chunked, in_parallel

PRINT_FRAMES = 8
Visit = Sequence[Photo]


class Views(NamedTuple):
    """Of one head, further and further turned."""

    photos: list[Array]
    landmarks: list[Array]


class Series(NamedTuple):
    """One sitting of the real turns."""

    person: str
    paths: dict[tuple[int, int], Path]  # by tilt and pan

    @property
    def front(self) -> Path:
        return self.paths[0, 0]

    def toward(self, side: Side, degrees: int, nod: int = 0) -> list[Path]:
        """In steps of 15 degrees. The head is tilted by `nod` once it has left the front."""
        sign = 1 if side == Side.RIGHT else -1
        return [self.front, *(self.paths[nod, sign * pan] for pan in range(15, degrees + 1, 15))]


def series_of(folder: Path, group: str) -> list[Series]:
    sittings = itertools.groupby(read_turns(folder, group), lambda each: (each.person, each.series))
    return [Series(person, {(each.tilt, each.pan): each.path for each in photos}) for (person, _), photos in sittings]


def views_of(paths: Sequence[Path], verifier: Verifier) -> Views | None:
    photos = [load_photo(path) for path in paths]
    landmarks = [face.landmarks for photo in photos if (face := verifier.analyze(photo).face)]
    return Views(photos, landmarks) if len(landmarks) == len(photos) else None


def moving_print(photo: Array, eyes: Array, rng: Generator) -> Iterator[Array]:
    """It starts near the front, and turns by 20 to 45 degrees while it is bent, or held bent."""
    last, side = Hold.random(rng), rng.choice([-1, 1])
    turns = side * np.linspace(rng.uniform(-0.3, 0), rng.uniform(0.45, 1) * MAX_TURN, PRINT_FRAMES)
    bend = rng.uniform(-0.3, 1) * MAX_BEND
    bends = np.linspace(rng.choice([0, bend]), bend, PRINT_FRAMES)
    return (held_print(photo, eyes, Hold(t, last.tilt, b, last.distance))[0] for t, b in zip(turns, bends, strict=True))


def _door_set_visits(pairs: Sequence[tuple[Visit, Visit]], bundle: Bundle) -> Tally:
    verifier, tally = Verifier(bundle), Tally()
    for visit, other in pairs:
        frames, rng = [load_photo(each.path) for each in visit], np.random.default_rng(list(visit[0].name.encode()))
        samples = [verifier.analyze(frame) for frame in frames]
        mirrored = [verifier.analyze(cv2.flip(frame, 1)) for frame in frames]
        for side, seen in (("left", samples), ("right", mirrored)):
            turned = verifier.head_turn(seen)
            tally.add(f"turns, {visit[0].condition}", turned == side)
            tally.add("the wrong side", turned not in (side, None))
        swapped = [samples[0], *(verifier.analyze(load_photo(each.path)) for each in other[1:])]
        tally.add("changes of face", verifier.head_turn(swapped))
        for frame, sample in zip(frames, samples, strict=True):
            if sample.face:
                shown = [verifier.analyze(each) for each in moving_print(frame, sample.face.landmarks[PUPILS], rng)]
                tally.add("prints, as stills", verifier.head_turn(shown))
                tally.add("prints, as a film", verifier.head_turn(shown, fps=10))
    return tally


def _real_turns(series: Series, bundle: Bundle, nods: Sequence[int]) -> Tally:
    cv2.setNumThreads(1)
    verifier, tally, rng = Verifier(bundle), Tally(), np.random.default_rng(0)

    def turn(frames: Iterable[Array], fps: float | None = None) -> Side | None:
        return verifier.head_turn(map(verifier.analyze, frames), fps)

    for side, nod in itertools.product(Side, nods):
        for degrees in (45, 60):
            tally.add(f"turns to {degrees} degrees", turn(map(load_photo, series.toward(side, degrees, nod))) == side)
        if (views := views_of(series.toward(side, 45, nod), verifier)) is None:
            continue
        for fps in (15, 10):
            film = morphed(*views, quick_course(3, 0.4, fps, rng.random()), rng)
            tally.add(f"quick turns at {fps} frames a second", turn(film, fps) == side)
        for chosen, swivel in itertools.product(([0, 3], [0, 2, 3], [0, 1, 2, 3]), (False, True)):
            photos, landmarks = ([each[index] for index in chosen] for each in views)
            stills = stills_in_a_row(photos, landmarks, int(rng.integers(2, 6)), swivel, rng)
            tally.add(f"stills in a row: {len(chosen)}", turn(stills, 15))
    return tally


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


def on_the_door_set(bundle: Bundle, data: Path, group: str, every: int = 1) -> Tally:
    pairs = with_a_stranger(visits_of(getattr(read_data(data / "door").protocol(), group)))[::every]
    return Tally(in_parallel(_door_set_visits, chunked(pairs, 20), "visits", bundle))


def on_real_turns(bundle: Bundle, data: Path, group: str, nods: Sequence[int] = (0, 15, -15)) -> Tally:
    return Tally(in_parallel(_real_turns, series_of(data / "turns", group), "turns", bundle, nods))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds the sets door and turns")
    parser.add_argument("bundle", type=Path)
    parser.add_argument("--group", choices=("dev", "eval"), default="eval")
    args = parser.parse_args()
    for measure in (on_real_turns, on_the_door_set):
        tally = measure(Bundle.read(args.bundle), args.data, args.group)
        print(f"{measure.__name__.replace('_', ' ')}, these pass\n{tally.table()}", flush=True)


if __name__ == "__main__":
    main()
