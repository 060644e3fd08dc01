"""A disabling while a bundle is on its way, over links of a limited speed: on loopback, with real processes."""

import argparse
import socket
import threading
import time
from contextlib import ExitStack, closing, suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.door import populate
from benchmarks.doors import agree, all_have_the_latest, running, wait
from benchmarks.nats_server import NatsServer
from edge.bundle.reader import Bundle
from edge.config import Config
from edge.site.sharing import joining
from edge.site.sharing.server_address import Server
from edge.site.site import Site

_PACKET = 1500
_PAUSE_SECONDS = 8  # between disablings


class SlowLink:
    """Relays connections to a port on loopback, at that many bits a second each way. It adds no other delay."""

    def __init__(self, port: int, bits_a_second: float) -> None:
        self._listener, self._port, self._rate = socket.create_server(("127.0.0.1", 0)), port, bits_a_second / 8
        self.server = Server(f"nats://127.0.0.1:{self._listener.getsockname()[1]}")
        threading.Thread(target=self._accept, daemon=True).start()

    def close(self) -> None:
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self) -> None:
        with suppress(OSError):
            while True:
                near, far = self._listener.accept()[0], socket.create_connection(("127.0.0.1", self._port))
                for ends in ((near, far), (far, near)):
                    threading.Thread(target=self._relay, args=ends, daemon=True).start()

    def _relay(self, source: socket.socket, target: socket.socket) -> None:
        free_at = 0.0
        with source, suppress(OSError):
            while packet := source.recv(_PACKET):
                free_at = max(free_at, time.monotonic() - 0.01) + len(packet) / self._rate
                time.sleep(max(free_at - time.monotonic(), 0))
                target.sendall(packet)
            target.shutdown(socket.SHUT_WR)


def _measure(bundle: Path, photo: Path, people: int, megabits: float) -> str:
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(TemporaryDirectory()))
        server = stack.enter_context(closing(NatsServer(scratch / "server")))
        populate(scratch / "owner", Bundle.read(), photo, people)
        owner, door = (stack.enter_context(Site(scratch / each, Config(), create=True)) for each in ("owner", "door"))
        joining.found(owner, "office", Server(server.url))
        joining.invite(owner, "front", Server(server.url), scratch / "invitation")
        joining.join(door, joining.read_invitation(scratch / "invitation"))
        for site in (owner, door):
            stack.enter_context(running("serve", "--port", "0", "--state", site.folder.path))
        wait(partial(all_have_the_latest, owner))
        for site in (owner, door):
            joining.set_server(site, stack.enter_context(closing(SlowLink(server.port, 1e6 * megabits))).server)
        owner.installer.install_built(bundle.read_bytes(), force=True)
        began, seconds, others = time.monotonic(), list[float](), iter(owner.store.people.everyone())
        while door.store.bundles.names()[0] != owner.store.bundles.names()[0]:
            if time.monotonic() - began > _PAUSE_SECONDS * (len(seconds) + 0.25):
                start = time.monotonic()
                owner.disable(person := next(others).id)
                wait(partial(agree, person, owner, door))
                seconds.append(time.monotonic() - start)
            time.sleep(0.1)
        arrival = time.monotonic() - began
    seconds.sort()
    return (
        f"{people} people at {megabits:g} Mbit/s: the bundle is in use after {arrival:.0f} s; meanwhile {len(seconds)} "
        f"disablings took {seconds[len(seconds) // 2]:.1f} s, and at most {seconds[-1]:.1f} s"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bundle", type=Path)
    parser.add_argument("photo", type=Path)
    parser.add_argument("--people", type=int, default=300)
    parser.add_argument("--megabits", type=float, nargs="+", default=[10, 1], help="of the owner's link and the door's")
    args = parser.parse_args()
    for megabits in args.megabits:
        print(_measure(args.bundle, args.photo, args.people, megabits), flush=True)


if __name__ == "__main__":
    main()
