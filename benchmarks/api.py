"""Times the API's main calls over loopback, with 10 and with 10,000 people."""

import argparse
import statistics
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx2

from benchmarks.door import populate
from edge.bundle.reader import Bundle
from edge.config import Config, ScreenSettings
from edge.site.site import Site
from edge.web.api import API
from edge.web.host import Host
from edge.web.server import Server

_SIZES, _ENTRIES_EACH, _ROUNDS = (10, 10_000), 10, 25
_ANY = {"if-match": "*"}

Call = Callable[[httpx2.Client, int], httpx2.Response]


def _calls(photo: bytes) -> dict[str, Call]:
    """In the order of a round, which leaves as many people as it found."""
    files, form = {"photos": photo}, {"consent": "a benchmark"}
    return {
        "health": lambda api, _: api.get("/health"),
        "read a person": lambda api, _: api.get("/people/visitor"),
        "check a person": lambda api, _: api.get("/people/visitor/check"),
        "list 100 people": lambda api, _: api.get("/people"),
        "list from the 9,900th": lambda api, _: api.get("/people?offset=9900"),
        "search": lambda api, _: api.get("/people?q=visit"),
        "100 log entries": lambda api, _: api.get("/log"),
        "add a person": lambda api, n: api.post("/people", json={"name": "new", "badges": [f"9{n}"]}),
        "edit a person": lambda api, _: api.patch("/people/new", json={"disabled": True}, headers=_ANY),
        "erase a person": lambda api, _: api.delete("/people/new"),
        "enrol a photo": lambda api, _: api.put("/people/visitor/photos", files=files, data=form, headers=_ANY),
        "verify after an enrolment": lambda api, _: api.post("/people/visitor/verify", files=files),
        "verify": lambda api, _: api.post("/people/visitor/verify", files=files),
    }


@contextmanager
def _served(bundle: Bundle, photo: Path, people: int) -> Iterator[httpx2.Client]:
    with TemporaryDirectory() as name:
        host = Host(Path(name), Config(screen=ScreenSettings(port=0)), bundle)
        populate(host.state, bundle, photo, people, people * _ENTRIES_EACH)
        with Site(host.state, host.config) as site:
            headers = {"authorization": f"Bearer {site.tokens.add('benchmark')}"}
        with (
            closing(Server(host)) as server,
            httpx2.Client(base_url=server.listen_locally() + API, headers=headers, trust_env=False, timeout=60) as api,
        ):
            yield api


def _milliseconds(call: Call, api: httpx2.Client, number: int) -> float:
    began = time.perf_counter()
    call(api, number).raise_for_status()
    return 1000 * (time.perf_counter() - began)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photo", type=Path)
    parser.add_argument("--bundle", type=Path, help="default: the starter")
    args = parser.parse_args()
    bundle, calls = Bundle.read(args.bundle), _calls(args.photo.read_bytes())
    times: dict[str, list[list[float]]] = {name: [[] for _ in _SIZES] for name in calls}
    with ExitStack() as stack:
        clients = [stack.enter_context(_served(bundle, args.photo, people)) for people in _SIZES]
        for number in range(_ROUNDS):
            for name, call in calls.items():
                for api, measured in zip(clients, times[name], strict=True):
                    measured.append(_milliseconds(call, api, number))
    print(f"{f'median ms of {_ROUNDS}':28}", *(f"{people:>7,} people" for people in _SIZES))
    for name, by_size in times.items():
        print(f"{name:28}", *(f"{statistics.median(each):14.1f}" for each in by_size))


if __name__ == "__main__":
    main()
