"""A whole door on this computer: the starter models, ORL's people, and a simulated lock."""

import os
import secrets
import sys
import threading
import warnings
import webbrowser
from contextlib import closing
from pathlib import Path

import cv2

from edge.arrays import Array
from edge.cli.console import Console
from edge.config import AttemptSettings, CameraSettings, Config, ScreenSettings
from edge.devices.cameras import StillCamera
from edge.devices.live_feed import LiveFeed
from edge.door.kiosk import Notice
from edge.door.machine import Phase, State
from edge.door.service import assemble, serve, until_terminated
from edge.errors import EnrolmentWarning
from edge.site.site import Site
from edge.vision.photos import load_photo
from edge.web.host import Host
from edge.web.server import Server
from trainer.data.orl import write_orl
from trainer.data.read import read_data


class Visitor(StillCamera):
    """A camera that shows one ORL photo. Every second visit, it is blurred until the door asks again."""

    def __init__(self, photo: Array) -> None:
        large = cv2.resize(photo, None, fx=2.5, fy=2.5, interpolation=cv2.INTER_CUBIC)
        self._sharp = cv2.copyMakeBorder(large, 30, 50, 125, 125, cv2.BORDER_CONSTANT, value=(45, 45, 45))
        self._blurred, self._visits = cv2.GaussianBlur(self._sharp, (0, 0), 8), 0
        super().__init__(self._sharp)

    def __call__(self, notice: Notice) -> None:
        if isinstance(notice, State):
            first = notice.phase == Phase.LOOKING and not notice.captures
            self._visits += first
            self.picture = self._blurred if first and self._visits % 2 == 0 else self._sharp


def open_door(out: Path, camera: str | None, port: int) -> None:
    protocol, password = read_data(write_orl(out / "orl")).protocol(), secrets.token_urlsafe(9)
    with (
        Site(out / "kiosk", Config(), create=True) as site,
        warnings.catch_warnings(action="ignore", category=EnrolmentWarning),
    ):
        for each in (*protocol.dev.enrolments, *protocol.eval.enrolments):
            site.enroll(each.name, [photo.path for photo in each.photos], badge=each.name.removeprefix("s"), force=True)
        site.administrators.set_password(password)
    probe, other = protocol.eval.probes[0], protocol.eval.enrolments[1].name
    visitor, settings = Visitor(load_photo(probe.path)), CameraSettings(camera or 0)
    config = Config(camera=settings, attempts=AttemptSettings(liveness=bool(camera)), screen=ScreenSettings(port=port))
    feed = None if camera else LiveFeed(lambda _: visitor, settings)
    with (
        assemble(config, out / "kiosk", feed=feed) as kiosk,
        closing(Server(Host.of(kiosk))) as server,
        until_terminated() as stop,
    ):
        address = server.listen_locally()
        kiosk.listeners += [visitor, Console()]
        print(f"kiosk screen: {address}/\nadmin pages:  {address}/admin\npassword:     {password}")
        if camera:
            print("Enrol yourself on the admin pages, then type your number on the screen.")
        else:
            print(f"The camera shows a photo of {probe.subject} from ORL (AT&T Laboratories Cambridge).")
            print(f"Type {probe.subject[1:]} to be let in, again for a recapture, and {other[1:]} to be refused.")
        print("The lock is simulated. Ctrl-C stops it.", flush=True)
        if sys.platform != "linux" or os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"):
            threading.Thread(
                target=lambda: [webbrowser.open(address + path) for path in ("/admin", "/")], daemon=True
            ).start()
        serve(kiosk, stop)
