"""Whole visits through the door's own loop, store and log, beside OpenCV's one frame. One thread."""

import argparse
import itertools
import os
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.filmed_door import FilmedDoor, filmed_door
from benchmarks.kiosk_films import door_of, quick_film
from benchmarks.peers import OpenCv
from benchmarks.simulated_turns import morphed_turn
from benchmarks.turns import series_of, views_of, visits_of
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
_SLOWER, _SLOWED_TARGET = 10, 1.5
_KNOWN_VISITS = 20  # that the door has seen before the timed ones
_SETTLED = [each for each in Phase if each not in (Phase.LOOKING, Phase.GRANTING)]


@contextmanager
def door_at(state: Path, bundle: Bundle, liveness: Liveness, view: Array, threads: int = 1) -> Iterator[FilmedDoor]:
    config = Config(threads=threads, attempts=AttemptSettings(liveness=liveness, lockout_attempts=100))
    with filmed_door(state, config, bundle, view, fps=10) as door:
        door.kiosk.choose_side = lambda: Side.LEFT
        yield door


def claim(door: FilmedDoor, badge: str) -> None:
    """Until the door opens or asks for something."""
    door.kiosk.inbox.put(Typed(badge))
    door.until(*_SETTLED)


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


def slowed_visits(bundle: Bundle, turns: Path, group: str) -> list[float]:
    """Simulated seconds from the badge to the lock, with a turn of 0.4 s, where all work takes ten times as long."""
    verifier, rng, seconds = Verifier(bundle), np.random.default_rng(0), []
    for series, other in itertools.permutations(series_of(turns, group), 2):
        if series.person != other.person:
            continue
        front = load_photo(series.front)
        with door_of([other.front], bundle, front) as door:
            door.cost = lambda real: _SLOWER * real
            for side in 2 * list(Side):
                film, began = quick_film(series, verifier, side, 15, rng), door.feed.now()
                if door.visit(Typed("1"), [front], film, side) == Phase.OPEN:
                    seconds.append(door.feed.now() - began)
                door.come_to_rest(front)
    return seconds


def _films(trials: Trials, badges: dict[str, str], verifier: Verifier) -> Iterator[tuple[str, list[Array]]]:
    """Of 16 frames from camera a to c."""
    for visit in visits_of(trials):
        views = views_of([each.path for each in visit], verifier) if visit[0].subject in badges else None
        if views and verifier.analyze(views.photos[0]).enrolment_fault is None:
            yield badges[visit[0].subject], list(morphed_turn(*views, 8, np.random.default_rng(0)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("door", type=Path, help="the door set, with the set turns beside it")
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
        chosen = [each for each in probes if each.subject in badges][: args.visits]
        view, visits = load_photo(probes[0].path), {}
        for threads in (os.cpu_count() or 1, 1):
            cv2.setNumThreads(threads)
            with door_at(state, bundle, "passive", view, threads) as door:
                arrivals = ((badges[each.subject], load_photo(each.path)) for each in chosen)
                visits[threads] = hands_free(door, OpenCv(args.models), arrivals)
                door.kiosk.connection.site.attempts.forget_visits()
        with door_at(state, bundle, True, view) as door:
            turns = head_turns(door, plain, itertools.islice(_films(trials, badges, plain), args.visits // 3))
    print(Times(visits[1] | turns).table())
    for threads, times in visits.items():
        print(
            f"{len(times[_VISIT])} visits on {threads} thread(s): {times.median(_VISIT):.1f} ms, against "
            f"{times.median(_PEER):.1f} for {_PEER}: {times.median(_PEER) / times.median(_VISIT):.2f} times as fast "
            f"(target: at least {_VISIT_TARGET})"
        )
    slowed = slowed_visits(bundle, args.door.with_name("turns"), args.group)
    print(
        f"{len(slowed)} visits with a turn, slowed tenfold: {np.median(slowed):.2f} s, and at most {max(slowed):.2f} "
        f"(target: at most {_SLOWED_TARGET})"
    )
    share = np.mean(turns[_TURN]) / np.mean(turns[_DECISION])
    print(f"{len(turns[_TURN])} frames of turns: {share:.2f} decisions on average (target: at most {_TURN_TARGET})")


if __name__ == "__main__":
    main()
