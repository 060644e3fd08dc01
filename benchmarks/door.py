"""What a running door costs: with many people, a long log, a preview, an empty doorway, and 10,000 attempts."""

import argparse
import gc
import itertools
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psutil
from websockets.sync.client import connect
from websockets.typing import Origin

from benchmarks.rounds import filling, interleaved
from edge import load_photo
from edge.access.person import Person
from edge.bundle.reader import Bundle
from edge.bundle.signing import make_keys, read_private_key
from edge.config import CameraSettings, Config
from edge.devices.replay import Replay
from edge.door.service import assemble, play, until_terminated
from edge.matching.gallery import Enrolled
from edge.matching.timing import Times, decide
from edge.site.site import Site
from edge.store.audit import Entry
from edge.store.person_table import new_id
from export.archive import write_bundle

PASSWORD = "a benchmark's password"
_KEPT = 6  # numbers at the end of a template, which say what the person wore and how common their face is


def populate(state: Path, bundle: Bundle, photo: Path, people: int, entries: int = 0) -> None:
    """One real person, and made-up templates for the rest, who keep a copy of the same photo."""
    rng = np.random.default_rng(0)
    with Site(state, Config(), bundle, create=True) as site, site.store.db.transaction():
        verifier, store = site.models.verifier(), site.store
        sample = verifier.analyze(load_photo(photo))
        assert sample.face
        template = verifier.matcher.make_template([sample])
        for number in range(1, people):
            person = store.people.put(Person(new_id(), f"p{number}", face="made up"))
            made_up = np.concatenate([rng.permutation(template[:-_KEPT]) / 2, template[-_KEPT:]])
            store.faces.enroll(person.id, Enrolled(bundle.model, made_up, [sample.face.region], None))
        site.enroll("visitor", photo, badge="1")
        site.preferences.set_password(PASSWORD)
        for number in range(entries):
            store.log.append(Entry("attempt", f"p{number % people}", "accept", None, 7.0, 1.0, 1, bundle.name))


def many_people(bundle: Bundle, photo: Path, scratch: Path) -> None:
    frame, states = filling(load_photo(photo), 640, 480), {f"{n} people": scratch / str(n) for n in (10, 10_000)}
    populate(states["10 people"], bundle, photo, 10)
    populate(states["10000 people"], bundle, photo, 10_000, entries=1_000_000)

    def start(state: Path, _: int) -> None:
        with Site(state, Config(), bundle) as site:
            decision(site)(0)

    def decision(site: Site) -> Callable[[int], object]:
        verifier, visitor = site.models.verifier(), site.roster.need("visitor").id
        return lambda _: decide(verifier, visitor, frame)

    times = interleaved({f"start-up, {name}": partial(start, state) for name, state in states.items()}, 9)
    with ExitStack() as stack:
        sites = {name: stack.enter_context(Site(state, Config(), bundle)) for name, state in states.items()}
        times |= interleaved({f"decision, {name}": decision(site) for name, site in sites.items()}, 200)
        for name, site in sites.items():
            for kind in ("first", "next", "next", "next"):  # the first may find the templates out of the disk's cache
                times.of(f"{kind} enrolment, {name}", site.enroll, "visitor", frame)
        times.of("log verify, a million entries", sites["10000 people"].store.log.verify)
    print(times.table(), flush=True)


def install(bundle: Bundle, state: Path) -> None:
    times = Times()
    with Site(state, Config()) as site:
        site.installer.trust(make_keys(key := state / "signing"))
        write_bundle(bundle, state / "new.bundle", read_private_key(key))
        site.store.db.query("DELETE FROM templates")
        # Forced, because everybody has the same photo, and so passes as everybody else.
        times.of("bundle install, 10000 people", partial(site.installer.install, force=True), state / "new.bundle")
    print(times.table(), flush=True)


@contextmanager
def running(bundle: Path, photo: Path, state: Path) -> Iterator[tuple[psutil.Popen, str]]:
    command = sys.executable, "-m", "benchmarks.measured_service", bundle, photo, state
    one_thread = os.environ | {"OPENBLAS_NUM_THREADS": "1"}  # as the facelatch command sets it
    with psutil.Popen(command, env=one_thread, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process, process.stdout.readline().strip()
        finally:
            process.terminate()


def live(bundle: Path, photo: Path, state: Path) -> None:
    """The kiosk prints each decision's time, and the moment at which it was made."""
    times = Times()
    with running(bundle, photo, state) as (process, url):

        def claim() -> None:
            time.sleep(0.25)
            print("1", file=process.stdin, flush=True)

        def decided(name: str) -> float:
            milliseconds, moment = map(float, process.stdout.readline().split())
            times.setdefault(name, []).append(milliseconds)
            return moment

        def load(seconds: float) -> float:
            before = sum(process.cpu_times()[:2])
            time.sleep(seconds)
            return float(sum(process.cpu_times()[:2]) - before) / seconds

        for _ in range(4):
            for _ in range(8):
                claim()
                decided("decision, no screen")
            time.sleep(0.5)  # or the screen's first message is the last visit's welcome
            with connect(url.replace("http", "ws") + "/live", origin=Origin(url), proxy=None, max_queue=None) as screen:
                for _ in range(8):
                    claim()
                    next(message for message in screen if isinstance(message, str) and '"open"' in message)
                    arrived = time.monotonic()
                    moment = decided("decision, with the preview")
                    times.setdefault("decision to the screen's socket", []).append(1000 * (arrived - moment))
        with connect(url.replace("http", "ws") + "/live", origin=Origin(url), proxy=None, max_queue=None):
            time.sleep(1.5)
            idle = load(8)
            print("1 turn", file=process.stdin, flush=True)
            time.sleep(0.5)
            busy = load(4)
        memory = process.memory_info().rss / 2**20
    print(times.table())
    print(
        f"with a screen: {idle:.1%} of a core when empty, {busy:.1%} following a head; {memory:.0f} MB resident",
        flush=True,
    )


def soak(bundle: Bundle, photo: Path, state: Path) -> None:
    feed, sizes = Replay(itertools.repeat(load_photo(photo)), 0.1), []
    with assemble(Config(camera=CameraSettings("recording")), state, bundle, feed) as kiosk, until_terminated() as stop:
        for start in range(0, 10_000, 500):
            play(kiosk, ("1" if number % 20 else str(10 + number) for number in range(start, start + 500)), stop)
            gc.collect()
            sizes.append(psutil.Process().memory_info().rss / 2**20)
        logged = kiosk.connection.site.store.db.value("SELECT count(*) FROM log WHERE kind = 'attempt'")
    print(f"{logged} attempts: from {min(sizes):.1f} to {max(sizes):.1f} MB, read after each 500")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bundle", type=Path)
    parser.add_argument("photo", type=Path)
    parser.add_argument("parts", nargs="*", default=["people", "live", "install", "soak"], help="default: %(default)s")
    args = parser.parse_args()
    bundle = Bundle.read(args.bundle)
    with TemporaryDirectory() as name:
        scratch = Path(name)
        if "soak" in args.parts:
            populate(scratch / "soak", bundle, args.photo, 10)
            soak(bundle, args.photo, scratch / "soak")
        if set(args.parts) - {"soak"}:
            many_people(bundle, args.photo, scratch)
        if "live" in args.parts:
            live(args.bundle, args.photo, scratch / "10000")
        if "install" in args.parts:
            install(bundle, scratch / "10000")


if __name__ == "__main__":
    main()
