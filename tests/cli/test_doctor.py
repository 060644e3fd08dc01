import os
import socket
from contextlib import contextmanager
from datetime import date, timedelta

import pytest
from gpiozero.pins.mock import MockFactory

from edge.config import load_config
from edge.devices.cameras import StillCamera
from edge.devices.gpio_chip import HeaderChip
from edge.devices.live_feed import LiveFeed
from edge.door.machine import Phase
from edge.door.service import assemble, only_kiosk
from tests.serving import serving


@pytest.fixture
def settings(tmp_path):
    (path := tmp_path / "kiosk.toml").write_text("screen.enabled = false\nattempts.liveness = false\n")
    return path


@pytest.fixture
def doctor(cli, settings, monkeypatch):
    monkeypatch.setattr("edge.cli.doctor.records.check_bundle", lambda *_: "not tried")
    return lambda: cli("doctor", "--config", settings)


@pytest.fixture
def no_camera(monkeypatch):
    monkeypatch.setattr("edge.cli.doctor.hardware.check_camera", lambda *_: "not tried")


def add(settings, text):
    settings.write_text(f"{settings.read_text()}{text}\n")


@contextmanager
def door(settings, state, camera):
    config = load_config(settings)
    with assemble(config, state, feed=LiveFeed(lambda _: camera, config.camera, patience=0.3)) as kiosk:
        yield kiosk


def test_the_running_door_is_asked_about_its_camera_and_its_settings(doctor, settings, office, photo, eventually):
    camera = StillCamera(photo(5, 1))
    with door(settings, office.folder.path, camera) as kiosk, serving(kiosk):
        result = doctor()
        assert result.status == 0 and "ok    service the door is in service" in result.out
        assert "ok    camera  frames of 92x112" in result.out
        add(settings, "camera.rotate = 90")
        assert "note  service the door is in service, with other settings" in doctor().out
        camera.read = lambda: 0 * camera.picture
        eventually(lambda: kiosk.state.phase == Phase.OUT_OF_SERVICE)
        result = doctor()
    assert result.status == 1 and "FAIL  camera  it sends only black" in result.out
    assert "FAIL  service the door is out of service: camera" in result.out
    assert not (office.folder.path / "door.sock").exists()


def test_the_running_door_is_asked_about_its_pins(doctor, settings, office, photo, eventually, monkeypatch):
    factory = MockFactory()
    monkeypatch.setattr("edge.devices.pins.lgpio_factory", lambda: factory)
    monkeypatch.setattr("edge.cli.doctor.hardware.find_header_chip", lambda: HeaderChip(0, "none"))
    add(settings, "lock = {relay = 17, exit_button = 27, contact = 22}")
    with door(settings, office.folder.path, StillCamera(photo(5, 1))) as kiosk, serving(kiosk):
        said = doctor().out
        assert "ok    lock    relay on GPIO 17 is off; the door reads as open" in said
        assert "FAIL  service the door is out of service: no bundle" in said
        factory.pin(27).drive_low()
        eventually(lambda: kiosk.doorway.is_exit_pressed)
        assert "FAIL  lock    the exit button reads as pressed" in doctor().out


def test_a_door_whose_loop_hangs_fails_also_in_a_deep_folder(facelatch, settings, photo, tmp_path, monkeypatch):
    monkeypatch.setattr("edge.cli.doctor.records.check_bundle", lambda *_: "not tried")
    monkeypatch.setattr("edge.cli.doctor.running._START_SECONDS", 0)
    monkeypatch.setattr("edge.door.condition._HUNG_SECONDS", 0)
    with door(settings, state := tmp_path / ("deep" * 30), StillCamera(photo(5, 1))):
        result = facelatch("doctor", "--config", settings, "--state", state)
    assert result.status == 1 and "FAIL  service the door is running, and has hung" in result.out


def test_a_door_that_does_not_answer_fails(doctor, office, monkeypatch):
    monkeypatch.setattr("edge.door.enquiry._ANSWER_SECONDS", 0.05)
    monkeypatch.chdir(office.folder.path)
    with only_kiosk(office.folder.path), socket.socket(socket.AF_UNIX) as stopped:
        stopped.bind("door.sock")
        stopped.listen()
        result = doctor()
    assert result.status == 1 and "FAIL  service a door is running, and does not answer" in result.out


@pytest.mark.parametrize(
    "rule",
    [
        ("people", "expire", "ada", "2999-01-01"),
        ("people", "set", "guest", "--badge-only-until", str(date.today() + timedelta(1))),
        ("people", "invite", "guest"),
        ("door", "hold-open", "days"),
    ],
)
def test_an_unset_clock_fails_only_where_a_rule_is_about_time(doctor, no_camera, cli, settings, tmp_path, rule):
    add(settings, f'clock_set_file = "{tmp_path}/never"')
    assert cli("people", "add", "guest", "--badge", "7").status == 0
    assert cli("schedule", "set", "days", "Mon-Fri 08:00-18:00").status == 0
    result = doctor()
    assert result.status == 0 and "note  clock" in result.out
    assert (ruled := cli(*rule)).status == 0, ruled.err
    result = doctor()
    assert result.status == 1 and "FAIL  clock" in result.out


def test_an_office_wants_no_camera_and_runs_no_door(doctor, settings, cli):
    add(settings, 'role = "office"')
    result = doctor()
    assert result.status == 0 and "ok    store" in result.out
    assert not {"camera", "lock", "display"} & {line.split()[1] for line in result.out.splitlines()}
    assert "facelatch serve" in cli("run", "--config", settings).err


@pytest.mark.parametrize(
    ("enabled", "active", "verdict"),
    [
        ("enabled", "active", "ok  "),
        ("enabled", "activating", "FAIL"),
        ("enabled", "failed", "FAIL"),
        ("enabled", "inactive", "note"),
        ("", "inactive", "ok  "),
    ],
)
def test_the_installed_units_are_looked_at(
    doctor, no_camera, settings, office, tmp_path, monkeypatch, enabled, active, verdict
):
    add(settings, f'state = "{office.folder.path}"')
    (program := tmp_path / "systemctl").write_text(
        f"#!/bin/sh\nprintf 'ActiveState={active}\\nSubState=x\\nUnitFileState={enabled}\\n'"
    )
    program.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    monkeypatch.setattr("edge.config.INSTALLED", settings)
    monkeypatch.setattr("edge.cli.doctor.running._SYSTEMD", tmp_path)
    said = doctor().out
    assert f"{verdict}  service" in said and f"{verdict}  display" in said
