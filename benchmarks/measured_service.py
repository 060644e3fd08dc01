"""The process that `benchmarks.door` measures: the whole service, on a still picture at 30 frames a second.

It takes claims on standard input. One that ends in `turn` is asked for a head turn, which keeps the door busy.
"""

import sys
import threading
import time
from pathlib import Path

from msgspec.structs import replace

from edge import Decision, load_photo
from edge.access.credentials import Typed
from edge.config import AttemptSettings, Config, LockSettings, ScreenSettings
from edge.devices.cameras import StillCamera
from edge.devices.live_feed import LiveFeed
from edge.door.kiosk import Kiosk, Notice
from edge.door.service import assemble, until_terminated
from edge.site.alerts.alerter import alerting
from edge.site.sharing.background import keeping_in_step
from edge.web.server import serve_pages


def _take_claims(kiosk: Kiosk) -> None:
    for line in sys.stdin:
        kiosk.config = replace(kiosk.config, attempts=AttemptSettings(liveness="turn" in line))
        kiosk.inbox.put(Typed(line.split()[0]))


def main() -> None:
    photo, state = map(Path, sys.argv[1:])
    config, picture = Config(lock=LockSettings(seconds=0.1), screen=ScreenSettings(port=0)), load_photo(photo)
    feed = LiveFeed(lambda _: StillCamera(picture), config.camera)
    with (
        assemble(config, state, None, feed) as kiosk,
        keeping_in_step(state, config),
        alerting(state, config),
        serve_pages(kiosk) as urls,
        until_terminated() as stop,
    ):

        def report(notice: Notice) -> None:
            if isinstance(notice, Decision):
                print(1000 * kiosk.decision_seconds, time.monotonic(), flush=True)

        kiosk.listeners.append(report)
        while kiosk.state.faults:
            kiosk.step()
        threading.Thread(target=_take_claims, args=(kiosk,), daemon=True).start()
        print(urls[0], flush=True)
        while not stop.is_set():
            kiosk.step()


if __name__ == "__main__":
    main()
