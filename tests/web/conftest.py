import shutil
from contextlib import contextmanager
from types import SimpleNamespace

import msgspec
import pytest
from playwright.sync_api import expect, sync_playwright

from edge.config import Config
from edge.devices.cameras import StillCamera
from edge.devices.live_feed import LiveFeed
from edge.door import machine
from edge.door.service import assemble
from edge.web.server import serve_pages
from tests.serving import serving
from trainer.demo_door import Visitor

PASSWORD = "correct horse battery"


@pytest.fixture
def open_site(office, photo, eventually, free_port, monkeypatch):
    """The whole service on loopback, with a camera whose picture the test chooses."""
    office.administrators.set_password(PASSWORD)
    monkeypatch.setattr(machine, "MESSAGE_SECONDS", 1)
    site = SimpleNamespace(password=PASSWORD)

    site.camera = camera = StillCamera(None)

    def look(person, number=1, spoil=lambda picture: picture):
        camera.picture = spoil(Visitor(photo(person, number)).picture)

    @contextmanager
    def opened(view=None, **settings):
        camera.picture = camera.picture if view is None else view
        attempts = {"liveness": False, "look_seconds": 0.3, "hint_seconds": 1, "lockout_attempts": 2}
        base = {"screen": {"port": free_port}, "attempts": attempts, "lock": {"seconds": 1}}
        config = msgspec.convert(base | settings, Config)
        feed = LiveFeed(lambda _: camera, config.camera)
        with assemble(config, office.folder.path, feed=feed) as site.kiosk, serve_pages(site.kiosk) as site.addresses:
            site.url = site.addresses[0]
            with serving(site.kiosk):
                eventually(lambda: not site.kiosk.state.faults)
                yield site

    site.look = look
    look(5)
    return opened


@pytest.fixture
def site(open_site):
    with open_site() as site:
        yield site


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium")):
        pytest.skip("needs chromium")
    expect.set_options(timeout=15_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def tab(browser):
    problems = []

    def opened(url, **options):
        page = browser.new_context(**{"viewport": {"width": 800, "height": 480}} | options).new_page()
        page.set_default_timeout(15_000)
        page.on("pageerror", lambda error: problems.append(error))
        page.on("request", lambda r: r.url.startswith(("http://127.0.0.1", "blob:", "data:")) or problems.append(r.url))
        page.on(
            "dialog", lambda dialog: dialog.accept() if dialog.type == "confirm" else problems.append(dialog.message)
        )
        page.goto(url)
        return page

    yield opened
    for context in browser.contexts:
        context.close()
    assert not problems


@pytest.fixture
def signed_in(tab):
    """Opens an admin page in a browser of its own, through the sign-in page."""

    def opened(site, path="", **options):
        page = tab(f"{site.url}/admin{path}", **{"viewport": {"width": 1280, "height": 800}} | options)
        page.get_by_label("Password").fill(site.password)
        page.keyboard.press("Enter")
        page.wait_for_url(f"{site.url}/admin{path}")
        return page

    return opened
