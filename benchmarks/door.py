"""What a running door costs: with many people, a long log, a preview and an empty doorway."""

import argparse
import os
import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import httpx2
import numpy as np
import psutil
from websockets.sync.client import ClientConnection, connect
from websockets.typing import Origin

from benchmarks.rounds import filling, interleaved
from edge import load_photo
from edge.access.entries import Entry
from edge.access.events import Event, Kind
from edge.access.person import Person
from edge.bundle.reader import Bundle
from edge.config import Config
from edge.matching.gallery import Enrolled
from edge.matching.timing import Times, decide
from edge.site.site import Site
from edge.store.person_table import new_id
from edge.web.api import API
from export.archive import bundle_bytes

PASSWORD = "a benchmark's password"
_MOST_MEGABYTES = 300
_MOST_IDLE = 0.03
_PAGES = "", "/people", "/enrol", "/import", "/schedules", "/log", "/health", "/reliability", "/tokens"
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
        site.administrators.set_password(PASSWORD)
        for number in range(entries):
            store.log.append(Entry(Kind.ATTEMPT, f"p{number % people}", Event.ACCEPT, None, 7.0, 1.0, 1, bundle.name))


def installed(state: Path, bundle: Bundle, photo: Path, people: int, entries: int = 0) -> Path:
    """A populated door whose own bundle it is."""
    with Site(state, Config(), create=True) as site:
        site.installer.install_built(bundle_bytes(bundle))
    populate(state, bundle, photo, people, entries)
    return state


def many_people(bundle: Bundle, photo: Path, states: dict[str, Path]) -> None:
    frame = filling(load_photo(photo), 640, 480)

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
            times.of(f"log verify, {name}", site.store.log.verify)
    print(times.table(), flush=True)


@contextmanager
def running(photo: Path, state: Path) -> Iterator[tuple[psutil.Popen, str]]:
    command = sys.executable, "-m", "benchmarks.measured_service", photo, state
    one_thread = os.environ | {"OPENBLAS_NUM_THREADS": "1"}  # as the facelatch command sets it
    with psutil.Popen(command, env=one_thread, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process, process.stdout.readline().strip()
        finally:
            process.terminate()


def _use_pages_and_api(url: str, photo: Path, state: Path) -> None:
    """Each page, and the calls that load the models, a few times over."""
    with Site(state, Config()) as site:
        bearer, visitor = {"authorization": f"Bearer {site.tokens.add('benchmark')}"}, site.roster.need("visitor").id
    files = {"photos": ("photo.jpg", photo.read_bytes())}
    with httpx2.Client(base_url=url, trust_env=False, follow_redirects=True, timeout=60) as web:
        web.post("/admin/sign-in", data={"password": PASSWORD}).raise_for_status()
        for _ in range(3):
            for page in (*_PAGES, f"/person?id={visitor}"):
                web.get(f"/admin{page}").raise_for_status()
            hidden = re.findall(
                r'name="(csrf|id|revision)" value="([^"]*)"', web.get(f"/admin/enrol?id={visitor}").text
            )
            form = dict(hidden) | {"source": "upload", "consent": "yes"}
            assert "is enrolled" in web.post("/admin/enrol", data=form, files=files).text
            for path in ("/openapi.json", "/health", "/people", "/log"):
                web.get(API + path, headers=bearer).raise_for_status()
            web.put(f"{API}/people/visitor/photos", files=files, headers=bearer | {"if-match": "*"}).raise_for_status()
            web.post(f"{API}/people/visitor/verify", files=files, headers=bearer).raise_for_status()


def _screen(url: str) -> ClientConnection:
    return connect(url.replace("http", "ws") + "/live", origin=Origin(url), proxy=None, max_queue=None)


def _load(process: psutil.Popen, seconds: float) -> float:
    """As a share of one core."""
    before = sum(process.cpu_times()[:2])
    time.sleep(seconds)
    return float(sum(process.cpu_times()[:2]) - before) / seconds


def _load_of_an_empty_doorway(state: Path) -> float:
    """A texture stands for it. The door has not seen it before."""
    texture = np.random.default_rng(0).integers(40, 200, (60, 80, 3), np.uint8)
    cv2.imwrite(picture := state.with_name("doorway.png"), cv2.resize(texture, (640, 480)))
    with running(picture, state) as (process, url), _screen(url):
        time.sleep(1.5)
        return _load(process, 20)


def live(photo: Path, state: Path) -> None:
    """The kiosk prints each decision's time, and the moment at which it was made."""
    times = Times()
    with running(photo, state) as (process, url):

        def claim() -> None:
            time.sleep(0.25)
            print("1", file=process.stdin, flush=True)

        def decided(name: str) -> float:
            milliseconds, moment = map(float, process.stdout.readline().split())
            times.setdefault(name, []).append(milliseconds)
            return moment

        _use_pages_and_api(url, photo, state)
        for _ in range(4):
            for _ in range(8):
                claim()
                decided("decision, no screen")
            time.sleep(0.5)  # or the screen's first message is the last visit's welcome
            with _screen(url) as screen:
                for _ in range(8):
                    claim()
                    next(message for message in screen if isinstance(message, str) and '"open"' in message)
                    arrived = time.monotonic()
                    moment = decided("decision, with the preview")
                    times.setdefault("decision to the screen's socket", []).append(1000 * (arrived - moment))
        with _screen(url):
            time.sleep(1.5)
            waiting, at_rest = _load(process, 10), process.memory_info().rss / 2**20
            print("1 turn", file=process.stdin, flush=True)
            time.sleep(0.5)
            busy = _load(process, 4)
        turning = process.memory_info().rss / 2**20
    print(times.table())
    print(
        f"resident, after its pages and API were used: {at_rest:.0f} MB at rest, and {turning:.0f} MB in a head turn "
        f"(target: at most {_MOST_MEGABYTES})"
    )
    idle = _load_of_an_empty_doorway(state)
    print(f"somebody who stands there without a claim, with a screen: {waiting:.1%} of a core")
    print(f"an empty doorway, with a screen: {idle:.1%} of a core (target: at most {_MOST_IDLE:.0%})")
    print(f"following a head, with a screen: {busy:.1%} of a core", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bundle", type=Path)
    parser.add_argument("photo", type=Path)
    parser.add_argument("parts", nargs="*", default=["people", "live"], help="default: %(default)s")
    parser.add_argument("--people", type=int, default=10_000, help="at the large door; default: %(default)s")
    args = parser.parse_args()
    bundle = Bundle.read(args.bundle)
    with TemporaryDirectory() as name:
        scratch = Path(name)
        entries = 100 * args.people if "people" in args.parts else 0
        large = installed(scratch / "large", bundle, args.photo, args.people, entries)
        if "people" in args.parts:
            small = installed(scratch / "small", bundle, args.photo, 10)
            many_people(bundle, args.photo, {"10 people": small, f"{args.people} people": large})
        if "live" in args.parts:
            live(args.photo, large)


if __name__ == "__main__":
    main()
