"""Whole visits through the door's own loop. The films are simulated from real photos, and so is the clock."""

import argparse
import itertools
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
from numpy.random import Generator

from benchmarks.filmed_door import FilmedDoor, filmed_door
from benchmarks.pictures import PICTURES, people_of, without_passive_check
from benchmarks.simulated_scenes import on_a_screen, standing_in
from benchmarks.simulated_turns import morphed, morphed_turn, quick_course, stills_in_a_row
from benchmarks.tally import Tally
from benchmarks.turns import Series, Views, Visit, series_of, views_of, visits_of, with_a_stranger
from edge import EnrolmentError, Site, Verifier, load_photo
from edge.access.credentials import Typed
from edge.arrays import Array
from edge.bundle.reader import Bundle
from edge.config import AttemptSettings, Config, Liveness
from edge.door.machine import Phase
from edge.matching.turn_course import Side
from edge.site.site import Photo
from edge.vision.geometry import Placement
from edge.vision.landmarks import PUPILS
from trainer.data.read import read_data
from trainer.workers import chunked, in_parallel

SLOWED_FRAME_SECONDS = 0.1  # ten times a whole analysis, for each frame of a visit
_OWNER = Typed("1")


@contextmanager
def door_of(
    photos: Sequence[Photo], bundle: Bundle, view: Array, fps: float = 15, liveness: Liveness = True
) -> Iterator[FilmedDoor]:
    """A default door at which only the person of the photos is enrolled."""
    config = Config(attempts=AttemptSettings(liveness=liveness, lockout_attempts=100))
    with TemporaryDirectory() as state:
        with Site(Path(state), config, bundle, create=True) as site, warnings.catch_warnings(action="ignore"):
            site.enroll("owner", photos, badge=_OWNER.text, force=True)
        with filmed_door(Path(state), config, bundle, view, fps) as door:
            yield door


def opens(
    door: FilmedDoor, view: Array, frames: Sequence[Array], turn: Sequence[Array] = (), side: Side = Side.LEFT
) -> bool:
    end = door.visit(_OWNER, frames, turn, side)
    door.come_to_rest(view)
    return end == Phase.OPEN


def _changes_of_face(owner: Views, other: Views, rng: Generator) -> dict[str, list[Array]]:
    """The other's head is put where the owner's is, and turns in step with it."""
    to_owner = Placement.fitting(owner.landmarks[0][PUPILS], other.landmarks[0][PUPILS])
    own = list(morphed_turn(*owner, 8, rng))
    others = [to_owner.cut(frame, *own[0].shape[1::-1]) for frame in morphed_turn(*other, 8, rng)]
    return {"from midway": own[:4] + others[4:], "on the way": own[:2] + others[2:12] + own[12:]}


def _door_set_visits(visits: Sequence[tuple[Visit, Visit, Sequence[Path]]], bundle: Bundle) -> Tally:
    """The door has watched the first frame, around the person in it."""
    cv2.setNumThreads(1)
    verifier, tally = Verifier(bundle), Tally()
    for visit, others_visit, enrolment in visits:
        owner, other = (views_of([photo.path for photo in each], verifier) for each in (visit, others_visit))
        rng = np.random.default_rng(list(visit[0].name.encode()))
        if owner is None:
            continue
        films = {f"turns in {2 * steps} frames": list(morphed_turn(*owner, steps, rng)) for steps in (4, 8)}
        for (count, step), swivel in itertools.product((("two", 2), ("three", 1)), (False, True)):
            stills = stills_in_a_row(owner.photos[::step], owner.landmarks[::step], 8, swivel, rng)
            films[f"stills: {count}, {'swivelled' if swivel else 'shaken'}"] = list(stills)
        if other:
            films |= {f"another face {name}": film for name, film in _changes_of_face(owner, other, rng).items()}
        with suppress(EnrolmentError), door_of(enrolment, bundle, owner.photos[0], fps=10) as door:
            for name, film in films.items():
                tally.add(name, opens(door, owner.photos[0], film[:1], film))
    return tally


def on_the_door_set(bundle: Bundle, data: Path, group: str, every: int = 1) -> Tally:
    trials = getattr(read_data(data / "door").protocol(), group)
    enrolments = {each.subject: [photo.path for photo in each.photos] for each in trials.enrolments}
    visits = [(visit, other, enrolments[visit[0].subject]) for visit, other in with_a_stranger(visits_of(trials))]
    return Tally(in_parallel(_door_set_visits, chunked(visits[::every], 5), "visits", bundle))


def quick_film(series: Series, verifier: Verifier, side: Side, fps: float, rng: Generator) -> list[Array]:
    """To 45 degrees in 0.4 seconds."""
    views = views_of(series.toward(side, 45), verifier)
    return list(morphed(*views, quick_course(3, 0.4, fps, rng.random()), rng)) if views else []


def _real_turns(pair: tuple[Series, Series], bundle: Bundle, repeats: int) -> Tally:
    """The person is enrolled from their other sitting."""
    cv2.setNumThreads(1)
    (series, other), verifier, tally, rng = pair, Verifier(bundle), Tally(), np.random.default_rng(0)
    front = load_photo(series.front)
    for fps, slowed in itertools.product((15, 10), (False, True)):
        with door_of([other.front], bundle, front, fps) as door:
            if slowed:
                door.cost = lambda _: SLOWED_FRAME_SECONDS
            for side in repeats * list(Side):
                film = quick_film(series, verifier, side, fps, rng)
                opened = opens(door, front, [front], film, side)
                tally.add(f"quick turns at {fps} frames a second{', slowed tenfold' if slowed else ''}", opened)
    return tally


def on_real_turns(bundle: Bundle, data: Path, group: str, repeats: int = 3) -> Tally:
    series = series_of(data / "turns", group)
    pairs = [(one, other) for one, other in itertools.permutations(series, 2) if one.person == other.person]
    return Tally(in_parallel(_real_turns, pairs, "turns", bundle, repeats))


def _in_a_room(job: tuple[Path, Series, Sequence[Path]], bundle: Bundle) -> Tally:
    """The door has watched the take's first frame."""
    cv2.setNumThreads(1)
    (take, series, screens), verifier, tally, rng = job, Verifier(bundle), Tally(), np.random.default_rng(0)
    room, *later = [load_photo(path) for path in sorted(take.iterdir())]
    sitter, visitor = verifier.analyze(room).face, verifier.analyze(load_photo(series.front)).face
    assert sitter and visitor
    turns = {side: quick_film(series, verifier, side, 15, rng) for side in Side}
    scenes = {
        "live turns": lambda frame: standing_in(room, sitter.frontal_pupils, frame, visitor.frontal_pupils),
        "pictures: a film of the turn fills the view": lambda frame: cv2.resize(frame, room.shape[1::-1]),
        "pictures: a film of the turn on a screen": lambda frame: on_a_screen(room, frame, 0.75, 3),
        "pictures: a film of the turn on a small screen": lambda frame: on_a_screen(room, frame, 0.55, -4),
    }
    with door_of([series.front], bundle, room) as door:
        for (name, scene), side in itertools.product(scenes.items(), Side):
            film = [scene(frame) for frame in turns[side]]
            tally.add(name, opens(door, room, film[:1], film, side))
    if bundle.manifest.liveness:
        tally = Tally([tally, _hands_free(bundle, room, later, screens, take)])
    return tally


def _hands_free(bundle: Bundle, room: Array, later: list[Array], screens: Sequence[Path], take: Path) -> Tally:
    """The door knows the live faces of that day's other takes."""
    tally = Tally()
    with door_of([room], bundle, room, liveness="passive") as door:
        site, verifier = door.kiosk.connection.site, door.kiosk.connection.refresh()
        for other in take.parents[1].glob(f"*/{take.name[:5]}*"):
            for path in sorted(other.iterdir())[::6] if other != take else ():
                site.camera.camera(verifier).note_live([verifier.analyze(load_photo(path))], str(other))
        for start in range(0, len(later) - 2, 3):
            tally.add("live visits, hands-free", opens(door, room, later[start:]))
    for person in screens:
        with suppress(EnrolmentError), door_of([person / "live.jpg"], bundle, room, liveness="passive") as door:
            site, verifier = door.kiosk.connection.site, door.kiosk.connection.refresh()
            for frame in later[::3]:
                site.camera.camera(verifier).note_live([verifier.analyze(frame)], "the sitter")
            for kind in PICTURES:
                tally.add(f"pictures: {kind}, hands-free", opens(door, room, [load_photo(person / f"{kind}.jpg")]))
    return tally


def in_webcams_room(bundle: Bundle, data: Path, group: str, every: int = 1) -> Tally:
    takes, series = sorted(data.glob("webcam/live/*/*")), itertools.cycle(series_of(data / "turns", group))
    jobs = [(take, next(series), people_of(data / "screens", group)[::every]) for take in takes[::every]]
    return Tally(in_parallel(_in_a_room, jobs, "rooms", bundle))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds the sets door, turns, screens and webcam")
    parser.add_argument("bundle", type=Path, help="with the passive check")
    parser.add_argument("--group", choices=("dev", "eval"), default="eval")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take each Nth visit of the door set")
    args = parser.parse_args()
    full = Bundle.read(args.bundle)
    for name, bundle in (("with the passive check", full), ("without it", without_passive_check(full))):
        print(f"visits that open the door, {name}")
        print(on_real_turns(bundle, args.data, args.group).table(), flush=True)
        print(in_webcams_room(bundle, args.data, args.group).table(), flush=True)
        print(on_the_door_set(bundle, args.data, args.group, args.every).table(), flush=True)


if __name__ == "__main__":
    main()
