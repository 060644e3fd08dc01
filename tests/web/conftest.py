import threading
from contextlib import contextmanager
from types import SimpleNamespace

import msgspec
import pytest

from edge.config import Config
from edge.devices.cameras import StillCamera
from edge.devices.live_feed import LiveFeed
from edge.door import machine
from edge.door.service import assemble, serve
from edge.web.server import serve_pages
from trainer.demo_door import Visitor

PASSWORD = "correct horse battery"


@pytest.fixture
def open_site(office, photo, eventually, free_port, monkeypatch):
    """The whole service on loopback, with a camera whose picture the test chooses."""
    office.preferences.set_password(PASSWORD)
    monkeypatch.setattr(machine, "MESSAGE_SECONDS", 1)
    site = SimpleNamespace(password=PASSWORD)

    camera = StillCamera(None)

    def look(person, number=1, spoil=lambda picture: picture):
        camera.picture = spoil(Visitor(photo(person, number)).picture)

    @contextmanager
    def opened(**settings):
        attempts = {"liveness": False, "look_seconds": 0.3, "hint_seconds": 1, "lockout_attempts": 2}
        base = {"screen": {"port": free_port}, "attempts": attempts, "lock": {"seconds": 1}}
        config, stop = msgspec.convert(base | settings, Config), threading.Event()
        feed = LiveFeed(lambda _: camera, config.camera)
        with assemble(config, office.folder.path, feed=feed) as site.kiosk, serve_pages(site.kiosk) as site.addresses:
            site.url = site.addresses[0]
            (thread := threading.Thread(target=serve, args=(site.kiosk, stop))).start()
            try:
                eventually(lambda: not site.kiosk.state.faults)
                yield site
            finally:
                stop.set()
                thread.join()

    site.look = look
    look(5)
    return opened


@pytest.fixture
def site(open_site):
    with open_site() as site:
        yield site
