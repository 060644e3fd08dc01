"""Pictures of faces against the kiosk's own loop, and against the passive check. The turns and stills are simulated."""

import argparse
import itertools
import warnings
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import cv2
import numpy as np
from msgspec.structs import replace

from benchmarks.liveness import Visit, visits_of, with_a_stranger
from benchmarks.simulated_turns import morphed_turn, stills_in_a_row
from edge import EnrolmentError, Site, Verifier, load_photo
from edge.arrays import Array
from edge.bundle.reader import Bundle
from edge.config import AttemptSettings, CameraSettings, Config
from edge.devices.replay import Replay
from edge.door.machine import Phase
from edge.door.service import assemble, play, until_terminated
from edge.matching.head_turn import Side
from edge.vision.geometry import Placement
from edge.vision.landmarks import PUPILS
from trainer.data.read import read_data
from trainer.workers import chunked, in_parallel

FRAME_SECONDS = 0.1
Film = Callable[[], Iterator[Array]]
Tally = Counter[tuple[str, bool]]


class Views(NamedTuple):
    """Of one head, by cameras a, b and c."""

    photos: list[Array]
    landmarks: list[Array]


def views_of(visit: Visit, verifier: Verifier) -> Views | None:
    photos = [load_photo(each.path) for each in visit]
    landmarks = [face.landmarks for photo in photos if (face := verifier.analyze(photo).face)]
    return Views(photos, landmarks) if len(landmarks) == len(photos) else None


def opens(state: Path, bundle: Bundle, film: Film, side: Side) -> bool:
    """Its first frame stays until the door asks for a turn, and its last a second. It is mirrored for the right."""
    config = Config(camera=CameraSettings("film"), attempts=AttemptSettings(liveness=True, lockout_attempts=100))
    phases: list[object] = []

    def frames() -> Iterator[Array]:
        shown = (frame[:, ::-1].copy() if side == Side.RIGHT else frame for frame in film())
        last = next(shown)
        while kiosk.state.phase != Phase.TURNING:
            yield last
        for last in shown:
            yield last
        yield from itertools.repeat(last, 10)

    with assemble(config, state, bundle, Replay(frames(), FRAME_SECONDS)) as kiosk, until_terminated() as stop:
        kiosk.choose_side = lambda: side
        kiosk.listeners.append(lambda notice: phases.append(getattr(notice, "phase", None)))
        play(kiosk, ["1"], stop)
    return Phase.OPEN in phases


def _films(photos: list[Array], landmarks: list[Array], rng: np.random.Generator) -> dict[str, Film]:
    films: dict[str, Film] = {
        f"turns in {2 * steps} frames": partial(morphed_turn, photos, landmarks, steps, rng) for steps in (4, 8)
    }
    for (count, part), swivel in itertools.product((("two", slice(0, 3, 2)), ("three", slice(3))), (False, True)):
        name = f"{count} stills, {'swivelled' if swivel else 'shaken'}"
        films[name] = partial(stills_in_a_row, photos[part], landmarks[part], 8, swivel, rng)
    return films


def _changes_of_face(owner: Views, other: Views, rng: np.random.Generator) -> dict[str, Film]:
    """The other's head is put where the owner's is, and turns in step with it."""

    def spliced(others_frames: range) -> Iterator[Array]:
        to_owner = Placement.fitting(owner.landmarks[0][PUPILS], other.landmarks[0][PUPILS])
        films = zip(morphed_turn(*owner, 8, rng), morphed_turn(*other, 8, rng), strict=True)
        for index, (own, others) in enumerate(films):
            yield to_owner.cut(others, *own.shape[1::-1]) if index in others_frames else own

    return {
        "another face from midway": partial(spliced, range(4, 17)),
        "another face on the way": partial(spliced, range(2, 12)),
    }


def _try(visits: Sequence[tuple[Visit, Visit, Sequence[Path]]], bundle: Bundle) -> Tally:
    cv2.setNumThreads(1)
    verifier, passed = Verifier(bundle), Tally()
    for visit, others_visit, enrolment in visits:
        owner, other = views_of(visit, verifier), views_of(others_visit, verifier)
        rng = np.random.default_rng(list(visit[0].name.encode()))
        with TemporaryDirectory() as state, warnings.catch_warnings(action="ignore"):
            try:
                with Site(Path(state), Config(), bundle, create=True) as site:
                    site.enroll("owner", enrolment, badge="1", force=True)
            except EnrolmentError:
                continue
            films = _films(*owner, rng) if owner else {}
            if owner and other:
                films |= _changes_of_face(owner, other, rng)
            side = Side.LEFT if rng.random() < 0.5 else Side.RIGHT
            passed.update((name, opens(Path(state), bundle, film, side)) for name, film in films.items())
    return passed


def at_the_kiosk(bundle: Bundle, door_set: Path, group: str, every: int) -> dict[str, tuple[int, int]]:
    """For each kind of film, how many opened the door and how many there were."""
    trials = getattr(read_data(door_set).protocol(), group)
    enrolments = {each.subject: [photo.path for photo in each.photos] for each in trials.enrolments}
    pairs = with_a_stranger(visits_of(trials))[::every]
    visits = [(visit, other, enrolments[visit[0].subject]) for visit, other in pairs]
    passed = sum(in_parallel(_try, chunked(visits, 5), "visits", bundle), Tally())
    return {kind: (passed[kind, True], passed[kind, True] + passed[kind, False]) for kind, _ in sorted(passed)}


def without_passive_check(bundle: Bundle) -> Bundle:
    return Bundle(replace(bundle.manifest, liveness=None), bundle.files)


def passive_verdicts(verifier: Verifier, attempts: Sequence[Sequence[Path]]) -> Counter[bool | None]:
    samples = {path: verifier.analyze(load_photo(path)) for path in {path for each in attempts for path in each}}
    return Counter(verifier.is_live([samples[path] for path in each]) for each in attempts)


def passive_attempts(webcam: Path, door_set: Path, group: str) -> dict[str, list[Sequence[Path]]]:
    def takes(kind: str) -> list[Sequence[Path]]:
        return [sorted(take.iterdir()) for take in sorted(webcam.glob(f"{kind}/*/*"))]

    def runs(kind: str, frames: int) -> list[Sequence[Path]]:
        return [take[i : i + frames] for take in takes(kind) for i in range(len(take) - frames + 1)]

    attempts = getattr(read_data(door_set).protocol(), group).attempts
    return {
        "prints, whole takes": takes("prints"),
        "prints, one to three frames": [run for frames in (1, 2, 3) for run in runs("prints", frames)],
        "live, three frames": runs("live", 3),
        **{
            f"door set, {condition}": [[p.path for p in each] for each in attempts if each[0].condition == condition]
            for condition in ("controlled", "degraded", "adverse")
        },
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("door", "webcam", "bundle"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--group", choices=("dev", "eval"), default="eval")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take each Nth visit to the kiosk")
    args = parser.parse_args()
    cv2.setNumThreads(1)
    verifier, attempts = Verifier.load(args.bundle), passive_attempts(args.webcam, args.door, args.group)
    for kind, each in attempts.items():
        verdicts = passive_verdicts(verifier, each)
        print(f"{kind:32}{verdicts[True]:5} live,{verdicts[None]:5} unsure,{verdicts[False]:5} pictures", flush=True)
    for name, bundle in (("the turn alone", without_passive_check(verifier.bundle)), ("both checks", verifier.bundle)):
        for kind, (count, of) in at_the_kiosk(bundle, args.door, args.group, args.every).items():
            print(f"{name:16}{kind:26}{count:5} of {of:4} open the door ({count / of:.1%})", flush=True)


if __name__ == "__main__":
    main()
