from contextlib import closing
from types import SimpleNamespace

import pytest

from edge.config import CameraSettings, Config, LockSettings
from edge.devices.live_feed import LiveFeed
from edge.devices.pins import SimulatedPins
from edge.devices.watchdog import Watchdog
from edge.door.doorway import Doorway
from edge.door.service import assemble
from edge.errors import DeviceError
from tests.serving import serving


@pytest.fixture
def systemd(monkeypatch):
    """Its timer as service.c keeps it: each of the three messages starts it afresh."""
    systemd = SimpleNamespace(now=100.0, timeout=60.0, kills_at=None, heard=0)

    def hear(message):
        fields = dict(line.split("=") for line in message.splitlines())
        systemd.timeout = int(fields.get("WATCHDOG_USEC", 1e6 * systemd.timeout)) / 1e6
        systemd.kills_at = systemd.now + systemd.timeout if systemd.timeout else None
        systemd.heard += 1

    monkeypatch.setenv("WATCHDOG_USEC", "60000000")
    monkeypatch.setattr("edge.devices.watchdog.notify", hear)
    return systemd


@pytest.fixture
def doorway(systemd):
    doorway = Doorway(SimulatedPins(lambda: systemd.now), LockSettings(), lambda: systemd.now)
    doorway.watchdog = Watchdog(lambda: systemd.now)
    doorway.watchdog.ready()
    with closing(doorway):
        yield doorway


def test_a_process_that_hangs_with_the_lock_open_dies_two_seconds_after_the_pulse(systemd, doorway):
    deadlines = []
    doorway._pins.drive = lambda unlocked: deadlines.append((unlocked, systemd.kills_at))
    doorway.admit(104)
    systemd.now = 103
    doorway.watchdog.note_progress()
    assert systemd.kills_at == 106
    systemd.now = 104
    doorway.poll()
    assert deadlines == [(True, 106), (False, 106)] and systemd.kills_at == 163


def test_exits_do_not_put_off_the_restart_of_a_hung_loop(systemd, doorway):
    for systemd.now, doorway._pins.pressed in [(130, False), (130, True), (130, True)]:
        doorway.poll()
    assert systemd.kills_at == 136
    systemd.now = 135
    doorway.poll()
    assert systemd.kills_at == 160


def test_a_door_that_is_held_open_lives_on_and_says_so_twice_a_second(systemd, doorway):
    for tenth in range(1000):
        systemd.now = 100 + tenth / 10
        doorway.hold(systemd.now + 3)
        if tenth % 10 == 0:
            doorway.watchdog.note_progress()
        assert 4 < systemd.kills_at - systemd.now < 5.01
    assert systemd.heard < 310


def test_a_relay_that_cannot_be_driven_off_is_let_go_of_by_the_kill(systemd, doorway):
    doorway.admit(104)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(doorway._pins, "drive", lambda _: 1 / 0)
        for systemd.now in (104, 105, 107):
            doorway.poll()
            doorway.watchdog.note_progress()
            assert systemd.kills_at == pytest.approx(max(106, systemd.now))


def test_a_unit_without_a_watchdog_is_given_none(systemd, monkeypatch):
    monkeypatch.delenv("WATCHDOG_USEC")
    Watchdog().expect_locked_in(4)
    assert not systemd.heard


def test_a_network_camera_that_is_away_does_not_restart_the_service(systemd, office, eventually):
    def refuse(_):
        raise DeviceError("it refuses the password")

    config = Config(camera=CameraSettings("rtsp://127.0.0.1/door"))
    with assemble(config, office.folder.path, feed=LiveFeed(refuse, config.camera)) as kiosk, serving(kiosk):
        eventually(lambda: systemd.heard > 2)  # the first two say that it is ready
        assert kiosk.feed.count == 0
