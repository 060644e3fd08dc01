"""A site on loopback, with a real server and real processes: how fast a change spreads, and what doors cost."""

import argparse
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from benchmarks.door import populate
from benchmarks.door import running as running_door
from benchmarks.nats_server import NatsServer
from edge.access.events import Event, Kind
from edge.access.modes import Mode
from edge.bundle.reader import Bundle
from edge.config import Config
from edge.site.door_list import list_doors
from edge.site.sharing import joining
from edge.site.sharing.overview import standing_of
from edge.site.sharing.server_address import Server
from edge.site.site import Site

_PEOPLE, _CHANGES = 10_000, 10
_FACELATCH = sys.executable, "-c", "from edge.cli.main import start; raise SystemExit(start())"


def _sync(state: Path) -> str:
    """The whole process of `site sync`."""
    began = time.monotonic()
    with subprocess.Popen([*_FACELATCH, "site", "sync", "--state", state], stdout=subprocess.DEVNULL) as process:
        peak = 0
        while os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT) is None:
            lines = Path(f"/proc/{process.pid}/status").read_text().splitlines()
            peak = max([peak, *(int(line.split()[1]) for line in lines if line.startswith("VmHWM"))])
            time.sleep(0.02)
    assert process.returncode == 0
    return f"{time.monotonic() - began:.1f} s, {peak / 1024:.0f} MB"


@contextmanager
def running(*arguments: str | Path) -> Iterator[psutil.Popen]:
    with psutil.Popen([*_FACELATCH, *arguments], stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.kill()


def wait(condition: Callable[[], object]) -> None:
    while not condition():
        time.sleep(0.02)


def all_have_the_latest(owner: Site) -> bool:
    standing = standing_of(owner.store)
    return standing is not None and all(door.has_latest for door in standing.doors)


def agree(person: str, *sites: Site) -> bool:
    return all(site.store.people.get(person) == sites[0].store.people.get(person) for site in sites[1:])


def _spread(owner: Site, doors: list[Site], process: psutil.Popen, people: Iterator[str]) -> None:
    """From before the change is written until it is in every door's store."""
    wait(partial(all_have_the_latest, owner))
    seconds: dict[str, list[float]] = {"disable": [], "erase": []}
    used = sum(process.cpu_times()[:2])
    for _ in range(_CHANGES // 2):
        person = next(people)
        for name, change in (("disable", owner.disable), ("erase", owner.erase)):
            began = time.monotonic()
            change(person)
            wait(partial(agree, person, owner, *doors))
            seconds[name].append(time.monotonic() - began)
            wait(partial(all_have_the_latest, owner))
    cost = (sum(process.cpu_times()[:2]) - used) / _CHANGES
    times = ", ".join(f"{name} {_summary(each)}" for name, each in seconds.items())
    memory = process.memory_info().rss / 2**20
    print(
        f"{len(doors)} doors: {times}; the owner spends {1000 * cost:.0f} ms a change, in {memory:.0f} MB", flush=True
    )


def _lock_down(owner: Site, doors: list[Site]) -> None:
    """From before it is written until every door's loop has logged that it obeys, and until the owner knows so."""
    obeyed, confirmed = [], []
    for _ in range(_CHANGES):
        logged, began = [door.store.log.newest for door in doors], time.monotonic()
        owner.modes.lock_down()
        for door, newest in zip(doors, logged, strict=True):
            wait(partial(_has_logged, door, Event.LOCKDOWN, newest))
        obeyed.append(time.monotonic() - began)
        wait(lambda: all(each.mode == Mode.LOCKDOWN for each in list_doors(owner)))
        confirmed.append(time.monotonic() - began)
        owner.modes.release()
        for door, newest in zip(doors, logged, strict=True):
            wait(partial(_has_logged, door, Event.LOCKDOWN_ENDED, newest))
        wait(lambda: all(each.mode == Mode.NORMAL for each in list_doors(owner)))
    print(f"  a lockdown is obeyed after {_summary(obeyed)}, and confirmed after {_summary(confirmed)}", flush=True)


def _has_logged(door: Site, event: Event, after: int) -> bool:
    return any((each.entry.kind, each.entry.outcome) == (Kind.DOOR, event) for each in door.store.log.after(after, 100))


def _summary(seconds: list[float]) -> str:
    return f"{statistics.median(seconds):.2f} s (at most {max(seconds):.2f})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bundle", type=Path)
    parser.add_argument("photo", type=Path)
    parser.add_argument("--doors", type=int, nargs="+", default=[1, 3, 20], help="default: %(default)s")
    args = parser.parse_args()
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(TemporaryDirectory()))
        server = Server(stack.enter_context(closing(NatsServer(scratch / "server"))).url)
        with Site(scratch / "owner", Config(), create=True) as empty:
            empty.installer.install_built(args.bundle.read_bytes())
        populate(scratch / "owner", Bundle.read(args.bundle), args.photo, _PEOPLE)
        owner = stack.enter_context(Site(scratch / "owner", Config()))
        people = iter([each.id for each in owner.store.people.everyone()])
        joining.found(owner, "office", server)
        print(f"the owner publishes {_PEOPLE} people and the bundle: {_sync(owner.folder.path)}", flush=True)
        process = stack.enter_context(running("serve", "--port", "0", "--state", owner.folder.path))
        doors: list[Site] = []
        for count in args.doors:
            while len(doors) < count:
                joining.invite(owner, name := f"door {len(doors)}", server, invitation := scratch / f"{name}.json")
                doors.append(door := stack.enter_context(Site(scratch / name, Config(), create=True)))
                joining.join(door, joining.read_invitation(invitation))
                time.sleep(1)
                taken = _sync(door.folder.path)
                assert door.store.people.count() == owner.store.people.count()
                if len(doors) == 1:
                    print(f"a new door takes them: {taken}", flush=True)
                stack.enter_context(running_door(args.photo, door.folder.path))
            _spread(owner, doors, process, people)
            _lock_down(owner, doors)


if __name__ == "__main__":
    main()
