"""Follows docs/rollout.md at a site of an office and two doors, with a real server and in real Chromium."""

import re
import shlex
import time
from contextlib import ExitStack, closing
from pathlib import Path
from types import SimpleNamespace

import msgspec
import numpy as np
import pytest
from playwright.sync_api import expect

from benchmarks.filmed_door import filmed_door
from benchmarks.nats_server import PROGRAM, NatsServer
from benchmarks.simulated_turns import morphed, quick_course
from benchmarks.turns import series_of, views_of
from edge import Site, load_photo
from edge.access.credentials import BadgeRead
from edge.config import Config
from edge.devices.cameras import StillCamera
from edge.devices.live_feed import LiveFeed
from edge.door.machine import Phase
from edge.door.office_sittings import OfficeSittings
from edge.door.service import assemble
from edge.matching.turn_course import Side
from edge.site.sharing import joining, server_address
from edge.site.sharing.background import keeping_in_step
from edge.site.sharing.overview import standing_of
from edge.store.log_filter import Filter
from edge.web.host import Host
from edge.web.server import Server, serve_pages
from tests.serving import serving

pytestmark = pytest.mark.slow

PAGE = (Path(__file__).parents[2] / "docs/rollout.md").read_text()
FPS = 10


@pytest.fixture(scope="module")
def series(shared):
    return series_of(shared / "data/turns", "eval")[-1]


@pytest.fixture
def gym(facelatch, recommended, series, tmp_path, monkeypatch, free_port, eventually):
    """The office and the front door run, with the default checks. The back door keeps in step."""
    if not PROGRAM:
        pytest.skip("needs Debian's nats-server")
    monkeypatch.chdir(tmp_path)

    def run(machine, *arguments):
        result = facelatch(*arguments, "--state", machine)
        assert result.status == 0, result
        return result.out

    with ExitStack() as stack:
        office = stack.enter_context(Site.open("office"))
        nats = stack.enter_context(closing(NatsServer(tmp_path / "nats")))
        joining.found(office, "office", server_address.Server(nats.url))
        office.installer.install_built(recommended.read_bytes())
        office.administrators.set_password(password := "correct horse battery")
        for door in ("front", "back"):
            run("office", "site", "invite", door, "--out", f"{door}.invitation")
            run(door, "site", "join", f"{door}.invitation")
        config = msgspec.convert({"screen": {"port": free_port}, "lock": {"seconds": 1, "remote_unlock": True}}, Config)
        camera = StillCamera(load_photo(series.front))
        kiosk = stack.enter_context(assemble(config, Path("front"), feed=LiveFeed(lambda _: camera, config.camera)))
        kiosk.choose_side = lambda: Side.LEFT
        screen = stack.enter_context(serve_pages(kiosk))[0]
        for machine, sittings in (("office", None), ("front", OfficeSittings(kiosk)), ("back", None)):
            stack.enter_context(keeping_in_step(Path(machine), Config(), tuple, sittings))
        pages = stack.enter_context(
            closing(Server(Host(Path("office"), msgspec.convert({"screen": {"port": 0}}, Config))))
        )

        def in_step():
            eventually(lambda: all(door.has_latest for door in standing_of(office.store).doors))

        in_step()
        stack.enter_context(serving(kiosk))
        eventually(lambda: kiosk.status.learning and kiosk.status.learning.doorway_known)
        desk = SimpleNamespace(url=pages.listen_locally(), password=password)
        yield SimpleNamespace(
            run=run, office=office, kiosk=kiosk, camera=camera, screen=screen, desk=desk, in_step=in_step
        )


def test_from_an_export_without_photos_to_a_member_who_enrols_at_one_door_and_comes_in_at_another(gym, series, tab):
    rows = (f"{4000 + number},Member,Number {number},{70_000 + number},m{number}@example.org" for number in range(300))
    Path("members.csv").write_text("\n".join(["ID,First Name,Last Name,Card Number,Email", *rows]))
    for line in re.findall(r"```sh\n(.*?)```", PAGE, re.DOTALL)[0].splitlines():
        command, _, target = line.partition(" > ")
        Path(target or "said.txt").write_text(gym.run("office", *shlex.split(command)[1:]))
    (code,) = re.findall(r",70123,(\d{8}),", Path("codes.csv").read_text())
    gym.in_step()
    views = views_of(series.toward(Side.LEFT, 45), gym.office.models.verifier())
    turn = list(morphed(*views, quick_course(3, 0.8, FPS, 0), np.random.default_rng(0)))
    headline, began = (screen := tab(gym.screen)).locator("h1"), gym.office.store.log.newest
    expect(headline).to_have_text("Hello")

    gym.kiosk.inbox.put(BadgeRead("70123"))
    for words in ("Welcome", "Type your code"):
        expect(headline).to_have_text(words)
    for key in (*code, "Enter"):
        screen.locator(f"button[value='{key}']").click()
    screen.get_by_role("button", name="Yes").click()
    expect(headline).to_have_text("Turn your head left", timeout=20_000)
    for gym.camera.picture in turn:
        time.sleep(1 / FPS)
    expect(headline).to_have_text("You are enrolled", timeout=20_000)

    gym.in_step()
    changes = gym.office.store.log.read(Filter(kind="person"), limit=3)
    assert [each.entry.outcome for each in changes if each.id > began] == ["consent recorded", "enrolled"]
    with filmed_door(Path("back"), Config(), None, views.photos[0], FPS) as back:
        assert back.visit(BadgeRead("70123"), views.photos[:1], turn) == Phase.OPEN
        (visit,) = back.kiosk.connection.site.store.log.read(Filter(kind="attempt"))
        assert visit.entry.score > 4 and visit.entry.detail is None


def test_the_office_takes_photos_at_a_door_that_follows(gym, signed_in):
    page = signed_in(gym.desk, "/enrol")
    page.get_by_label("Name").fill("Ada")
    page.get_by_label("This person agrees").check()
    page.get_by_label("Camera at").select_option("back")
    page.get_by_role("button", name="Take photos at the door").click()
    expect(page.get_by_role("alert")).to_contain_text("has no camera")
    page.get_by_label("Camera at").select_option("front")
    page.get_by_role("button", name="Take photos at the door").click()
    expect(page.get_by_role("img")).to_have_count(5, timeout=20_000)
    assert gym.office.people() == []
    page.get_by_role("button", name="Yes, keep these photos").click()
    expect(page.get_by_role("status")).to_contain_text("Ada is enrolled from 5 of 5 photos")
    with Site.open("front") as front:
        assert front.store.db.value("SELECT count(*) FROM photos") == 0


def test_the_office_unlocks_a_door_and_sees_its_lockdown_confirmed(gym, signed_in, tab):
    page, screen = signed_in(gym.desk, "/doors"), tab(gym.screen)
    page.get_by_role("button", name="Unlock front").click()
    expect(page.get_by_role("status")).to_have_text("front has unlocked.")
    page.get_by_role("button", name="Unlock back").click()
    expect(page.get_by_role("alert")).to_contain_text("It stays locked", timeout=15_000)
    page.get_by_role("button", name="Lock every door down").click()
    expect(page.get_by_text("lockdown, confirmed")).to_have_count(2, timeout=15_000)
    expect(screen.locator("h1")).to_have_text("Closed")
    page.get_by_role("button", name="End the lockdown of front").click()
    expect(screen.locator("h1")).to_have_text("Hello", timeout=15_000)
