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

from benchmarks.liveness import visits_of
from benchmarks.peers import OpenCv
from benchmarks.pictures import FRAME_SECONDS, views_of
from benchmarks.simulated_turns import morphed_turn
from edge import EnrolmentError, Site, Verifier, load_photo
from edge.access.credentials import Typed
from edge.arrays import Array
from edge.bundle.reader import Bundle
from edge.config import AttemptSettings, CameraSettings, Config, Liveness
from edge.devices.replay import Replay
from edge.door.kiosk import Kiosk
from edge.door.machine import Phase
from edge.door.service import assemble
from edge.matching.head_turn import Side
from edge.matching.timing import Times, decide
from trainer.data.model import Trials
from trainer.data.read import read_data

_PEER, _VISIT = "OpenCV's frame", "a hands-free visit that opens the door"
_DECISION, _TURN = "a decision", "a frame of the head turn"
_VISIT_TARGET, _TURN_TARGET = 3, 0.5
_UNDER_WAY = (Phase.LOOKING, Phase.GRANTING)


class Door:
    """A kiosk whose camera shows what it is given, and then the last of that for ever."""

    def __init__(self, kiosk: Kiosk, feed: Replay, shown: list[Array]) -> None:
        self.kiosk, self._feed, self._shown = kiosk, feed, shown

    def show(self, frame: Array) -> None:
        self._shown[:] = [frame]

    def claim(self, badge: str) -> None:
        """Until the door opens or asks for something."""
        self.kiosk.inbox.put(Typed(badge))
        self.kiosk.step(0)
        while self.kiosk.state.phase in _UNDER_WAY:
            self.kiosk.step(0)

    def come_to_rest(self) -> None:
        while self.kiosk.state.phase != Phase.IDLE:
            self._feed.wait(1)
            self.kiosk.step(0)
        self._feed.wait(600)  # so that failures slow no later visit
        self.kiosk.step(0)


@contextmanager
def door_at(state: Path, bundle: Bundle, liveness: Liveness) -> Iterator[Door]:
    shown = [np.zeros((480, 640, 3), np.uint8)]
    feed = Replay((shown[0] for _ in itertools.count()), FRAME_SECONDS)
    config = Config(camera=CameraSettings("film"), attempts=AttemptSettings(liveness=liveness, lockout_attempts=100))
    with assemble(config, state, bundle, feed) as kiosk:
        kiosk.choose_side = lambda: Side.LEFT
        door = Door(kiosk, feed, shown)
        door.come_to_rest()
        yield door


def enrolled(state: Path, bundle: Bundle, trials: Trials) -> dict[str, str]:
    """Each subject's badge."""
    badges = {}
    with Site(state, Config(), bundle, create=True) as site, warnings.catch_warnings(action="ignore"):
        for number, each in enumerate(trials.enrolments, 1):
            with suppress(EnrolmentError):
                site.enroll(f"member {number}", each.photos[0].path, badge=str(number))
                badges[each.subject] = str(number)
    return badges


def hands_free(door: Door, peer: OpenCv, arrivals: Iterable[tuple[str, Array]]) -> Times:
    """From the claim to the open lock, with the passive check and the log's entry."""
    times = Times()
    for badge, frame in arrivals:
        door.show(frame)
        times.of(_PEER, peer.encode, frame)
        times.of("any visit, until it opens or asks", door.claim, badge)
        if door.kiosk.state.phase == Phase.OPEN:
            times.setdefault(_VISIT, []).append(times["any visit, until it opens or asks"][-1])
        door.come_to_rest()
    return times


def head_turns(door: Door, plain: Verifier, films: Iterable[tuple[str, list[Array]]]) -> Times:
    """Each frame from the prompt to the verdict, and a plain decision on the same frame."""
    times = Times()
    for badge, film in films:
        plain.enroll("visitor", [plain.analyze(film[0])])
        door.show(film[0])
        door.claim(badge)
        for frame in itertools.takewhile(lambda _: door.kiosk.state.phase == Phase.TURNING, film):
            door.show(frame)
            times.of(_TURN, door.kiosk.step, 0)
            times.of(_DECISION, decide, plain, "visitor", frame)
        door.come_to_rest()
    return times


def _films(trials: Trials, badges: dict[str, str], verifier: Verifier) -> Iterator[tuple[str, list[Array]]]:
    """Of 16 frames from camera a to c."""
    for visit in visits_of(trials):
        views = views_of(visit, verifier) if visit[0].subject in badges else None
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
        with door_at(state, bundle, "passive") as door:
            visits = hands_free(door, OpenCv(args.models), itertools.islice(arrivals, args.visits))
        with door_at(state, bundle, True) as door:
            turns = head_turns(door, plain, itertools.islice(_films(trials, badges, plain), args.visits // 3))
    print(Times(visits | turns).table())
    speed, share = visits.median(_PEER) / visits.median(_VISIT), np.mean(turns[_TURN]) / np.mean(turns[_DECISION])
    print(f"{len(visits[_VISIT])} visits: {speed:.2f} times as fast as {_PEER} (target: at least {_VISIT_TARGET})")
    print(f"{len(turns[_TURN])} frames of turns: {share:.2f} decisions on average (target: at most {_TURN_TARGET})")


if __name__ == "__main__":
    main()
