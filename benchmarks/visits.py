"""Whole visits through the door's own loop, store and log, beside OpenCV's one frame. One thread."""

import argparse
import itertools
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.filmed_door import FilmedDoor, filmed_door
from benchmarks.peers import OpenCv
from benchmarks.simulated_turns import morphed_turn
from benchmarks.turns import views_of, visits_of
from edge import EnrolmentError, Site, Verifier, load_photo
from edge.access.credentials import Typed
from edge.arrays import Array
from edge.bundle.reader import Bundle
from edge.config import AttemptSettings, Config, Liveness
from edge.door.machine import Phase
from edge.matching.timing import Times, decide
from edge.matching.turn_course import Side
from edge.store.learnt import Lesson
from trainer.data.model import Trials
from trainer.data.read import read_data

_PEER, _VISIT = "OpenCV's frame", "a hands-free visit that opens the door"
_DECISION, _TURN = "a decision", "a frame of the head turn"
_VISIT_TARGET, _TURN_TARGET = 3, 0.5
_KNOWN_VISITS = 20  # that the door has seen before the timed ones
_UNDER_WAY = (Phase.LOOKING, Phase.GRANTING)


@contextmanager
def door_at(state: Path, bundle: Bundle, liveness: Liveness, view: Array) -> Iterator[FilmedDoor]:
    config = Config(attempts=AttemptSettings(liveness=liveness, lockout_attempts=100))
    with filmed_door(state, config, bundle, view, fps=10) as door:
        door.kiosk.choose_side = lambda: Side.LEFT
        yield door


def claim(door: FilmedDoor, badge: str) -> None:
    """Until the door opens or asks for something."""
    door.kiosk.inbox.put(Typed(badge))
    door.step()
    while door.kiosk.state.phase in _UNDER_WAY:
        door.step()


def arrive(door: FilmedDoor, frame: Array) -> None:
    """The door set has no picture of its empty wall, so the door learns it afresh around each visitor."""
    site, verifier = door.kiosk.connection.site, door.kiosk.connection.refresh()
    site.store.learnt.forget(Lesson.BACKDROP)
    site.camera.camera(verifier).watch(frame)
    door.feed.show([frame])


def enrolled(state: Path, bundle: Bundle, trials: Trials) -> dict[str, str]:
    """Each subject's badge."""
    badges = {}
    with Site(state, Config(), bundle, create=True) as site, warnings.catch_warnings(action="ignore"):
        for number, each in enumerate(trials.enrolments, 1):
            with suppress(EnrolmentError):
                site.enroll(f"member {number}", each.photos[0].path, badge=str(number))
                badges[each.subject] = str(number)
    return badges


def hands_free(door: FilmedDoor, peer: OpenCv, arrivals: Iterable[tuple[str, Array]]) -> Times:
    """From the claim to the open lock, with the checks against pictures and the log's entry."""
    times, site, verifier = Times(), door.kiosk.connection.site, door.kiosk.connection.refresh()
    for number, (badge, frame) in enumerate(arrivals):
        if number < _KNOWN_VISITS:
            site.camera.note_live(verifier, site.roster.need(badge).id, [verifier.analyze(frame)])
            continue
        arrive(door, frame)
        times.of(_PEER, peer.encode, frame)
        times.of("any visit, until it opens or asks", claim, door, badge)
        if door.kiosk.state.phase == Phase.OPEN:
            times.setdefault(_VISIT, []).append(times["any visit, until it opens or asks"][-1])
        door.come_to_rest(frame)
    return times


def head_turns(door: FilmedDoor, plain: Verifier, films: Iterable[tuple[str, list[Array]]]) -> Times:
    """Each frame from the prompt to the verdict, and a plain decision on the same frame."""
    times = Times()
    for badge, film in films:
        plain.enroll("visitor", [plain.analyze(film[0])])
        arrive(door, film[0])
        claim(door, badge)
        for frame in itertools.takewhile(lambda _: door.kiosk.state.phase == Phase.TURNING, film):
            door.feed.show([frame])
            times.of(_TURN, door.step)
            times.of(_DECISION, decide, plain, "visitor", frame)
        door.come_to_rest(film[0])
    return times


def _films(trials: Trials, badges: dict[str, str], verifier: Verifier) -> Iterator[tuple[str, list[Array]]]:
    """Of 16 frames from camera a to c."""
    for visit in visits_of(trials):
        views = views_of([each.path for each in visit], verifier) if visit[0].subject in badges else None
        if views and verifier.analyze(views.photos[0]).enrolment_fault is None:
            yield badges[visit[0].subject], list(morphed_turn(*views, 8, np.random.default_rng(0)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("door", type=Path, help="the door set")
    parser.add_argument("bundle", type=Path, help="with the passive check")
    parser.add_argument("--models", type=Path, required=True, metavar="DIR", help="for the OpenCV peer")
    parser.add_argument("--group", choices=("dev", "eval"), default="eval")
    parser.add_argument("--visits", type=int, default=150)
    args = parser.parse_args()
    cv2.setNumThreads(1)
    threadpool_limits(1)
    bundle, trials = Bundle.read(args.bundle), getattr(read_data(args.door).protocol(), args.group)
    with TemporaryDirectory() as name:
        badges, plain = enrolled(state := Path(name), bundle, trials), Verifier(bundle)
        probes = [trials.probes[i] for i in np.random.default_rng(0).permutation(len(trials.probes))]
        arrivals = ((badges[each.subject], load_photo(each.path)) for each in probes if each.subject in badges)
        view = load_photo(probes[0].path)
        with door_at(state, bundle, "passive", view) as door:
            visits = hands_free(door, OpenCv(args.models), itertools.islice(arrivals, args.visits))
        with door_at(state, bundle, True, view) as door:
            turns = head_turns(door, plain, itertools.islice(_films(trials, badges, plain), args.visits // 3))
    print(Times(visits | turns).table())
    speed, share = visits.median(_PEER) / visits.median(_VISIT), np.mean(turns[_TURN]) / np.mean(turns[_DECISION])
    print(f"{len(visits[_VISIT])} visits: {speed:.2f} times as fast as {_PEER} (target: at least {_VISIT_TARGET})")
    print(f"{len(turns[_TURN])} frames of turns: {share:.2f} decisions on average (target: at most {_TURN_TARGET})")


if __name__ == "__main__":
    main()
