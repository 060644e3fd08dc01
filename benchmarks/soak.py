"""Memory, the store's size and the time over a million mixed attempts through the door's loop, on a simulated clock.

Each of the few pictures is analysed once, or this would take hours. All after that is real.
"""

import argparse
import gc
import itertools
import random
import statistics
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psutil

from edge import Sample, Verifier, load_photo
from edge.access.credentials import BadgeRead, Given, Ring, Typed
from edge.arrays import Array
from edge.bundle.reader import Bundle
from edge.config import CameraSettings, Config, DoorbellSettings
from edge.devices.replay import Replay
from edge.door.kiosk import Kiosk
from edge.door.machine import Phase
from edge.door.service import assemble
from edge.site.changes import Changes
from edge.site.site import Site
from edge.store.audit import DAY
from trainer.data.orl import write_orl

_MEMBERS, _SECONDS_APART, _REPORTS = 20, 45, 20
_WAITING = (Phase.OPEN, Phase.DENIED, Phase.LOCKED_OUT, Phase.ADVISING, Phase.DELAYED)


def _enrol(site: Site, faces: list[Array]) -> None:
    """One in five keeps office hours, and the last is disabled."""
    site.schedules.set("office", "Mon-Fri 08:00-18:00")
    for number, face in enumerate(faces[:_MEMBERS]):
        site.enroll(f"member {number}", face, badge=str(1000 + number), force=True)
        changes = Changes(schedule=None if number % 5 else "office", disabled=number == _MEMBERS - 1)
        site.roster.update(f"member {number}", changes)


def _visitors(faces: list[Array]) -> Iterator[tuple[Given, Array]]:
    rng, wall = random.Random(0), np.full_like(faces[0], 128)
    while True:
        member, stranger = rng.randrange(_MEMBERS), rng.choice(faces[_MEMBERS:])
        kinds: list[tuple[Given, Array]] = [
            (BadgeRead(str(1000 + member)), faces[member]),
            (Typed(f"member {member}"), faces[member]),
            (Ring("the doorbell"), rng.choice([faces[member], stranger])),
            (BadgeRead(str(1000 + member)), stranger),
            (BadgeRead(str(rng.getrandbits(40))), stranger),
            (Typed(str(1000 + member)), wall),
        ]
        yield rng.choices(kinds, [76, 10, 5, 4, 4, 1])[0]


def _analyse_once(verifier: Verifier) -> None:
    analyze, samples = verifier.analyze, dict[int, Sample]()

    def remembered(frame: Array, *, for_liveness: bool = False) -> Sample:
        if id(frame) not in samples:
            samples[id(frame)] = analyze(frame)
        return samples[id(frame)]

    verifier.analyze = remembered  # type: ignore[method-assign]


def _see_through(kiosk: Kiosk, feed: Replay) -> None:
    kiosk.step(0)
    while kiosk.state.phase != Phase.IDLE:
        assert not kiosk.state.faults or kiosk.state.starting, kiosk.state.faults
        if kiosk.state.phase in _WAITING:
            feed.wait(kiosk.state.deadline - feed.now())
        kiosk.step(0)


def _report(kiosk: Kiosk, attempts: int, seconds: list[float]) -> None:
    gc.collect()
    site, resident = kiosk.connection.site, psutil.Process().memory_info().rss / 2**20
    size, entries = site.folder.database.stat().st_size / 2**20, site.store.log.newest - site.store.log.floor
    print(
        f"{attempts:9,} attempts, day {kiosk.feed.now() / DAY:3.0f}: {resident:5.1f} MB resident, a store of "
        f"{size:5.1f} MB and {entries:,} entries, {1000 * statistics.median(seconds):.2f} ms an attempt",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bundle", type=Path)
    parser.add_argument("--attempts", type=int, default=1_000_000)
    args = parser.parse_args()
    bundle, config = Bundle.read(args.bundle), Config(camera=CameraSettings("recording"), doorbell=DoorbellSettings(25))
    with TemporaryDirectory() as name:
        orl, state = write_orl(Path(name, "orl")), Path(name, "state")
        faces = [load_photo(orl / f"s{person}/1.pgm") for person in range(10, 40)]
        with Site(state, config, bundle, create=True) as site:
            _enrol(site, faces)
        in_view = faces[0]
        feed, began = Replay((in_view for _ in itertools.count()), 1.0), time.time()
        with assemble(config, state, bundle, feed) as kiosk:
            kiosk.connection.wall = lambda: began + feed.now()
            _see_through(kiosk, feed)
            _analyse_once(kiosk.connection.refresh())
            visitors, seconds = _visitors(faces), []
            for number in range(1, args.attempts + 1):
                given, in_view = next(visitors)
                feed.wait(number * _SECONDS_APART - feed.now())
                kiosk.inbox.put(given)
                started = time.process_time()
                _see_through(kiosk, feed)
                seconds.append(time.process_time() - started)
                if number % (args.attempts // _REPORTS) == 0:
                    _report(kiosk, number, seconds)
                    seconds.clear()
            print(f"the log verifies, with {kiosk.connection.site.store.log.verify().entries:,} entries")


if __name__ == "__main__":
    main()
