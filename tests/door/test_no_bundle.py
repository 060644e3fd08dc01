"""The starter never drives a real lock, unless somebody chose it."""

import itertools

import pytest

from edge.bundle.reader import STARTER, Bundle
from edge.config import Config, LockSettings
from edge.devices.pins import SimulatedPins
from edge.devices.replay import Replay
from edge.door.machine import Phase
from edge.door.service import assemble
from edge.store.log_filter import Filter

RELAY = {"camera": {"source": 0}, "lock": {"relay": 17, "exit_button": 27}, "attempts": {"liveness": False}}


@pytest.fixture(autouse=True)
def no_gpio(monkeypatch):
    monkeypatch.setattr("edge.door.service.GpioPins", lambda _: SimulatedPins(lambda: 0))


def test_a_door_with_a_relay_waits_for_a_bundle_and_lets_people_out_meanwhile(start, office, photo):
    door = start(**RELAY)
    assert door.visit("1001", photo(5, 1)) == Phase.OUT_OF_SERVICE and not door.history
    assert not any(getattr(notice, "phase", None) == Phase.IDLE for notice in door.notices)
    door.pins.pressed = True
    door.wait(0.5)
    assert door.pins.unlocked
    door.wait(5)
    pressed, fault = (each.entry for each in office.store.log.read(Filter(kind="door")))
    assert (pressed.outcome, fault.outcome) == ("exit button", "out of service") and "facelatch setup" in fault.detail

    office.installer.install_built(STARTER.read_bytes())
    door.wait(1.5)
    assert door.visit("1001", photo(5, 1)) == Phase.OPEN

    office.installer.rollback()
    before = door.history
    door.show("1001", photo(5, 1))
    door.wait(3)
    assert door.kiosk.state.phase == Phase.OUT_OF_SERVICE and door.history == before


def test_a_simulated_lock_or_a_recording_runs_on_the_starter(start):
    assert start(camera={"source": 0}).kiosk.state.phase == Phase.IDLE
    assert start(lock={"relay": 17}).kiosk.state.phase == Phase.IDLE


def test_a_bundle_that_is_given_counts_as_a_choice(office, photo):
    config, feed = Config(lock=LockSettings(relay=17)), Replay(itertools.repeat(photo(5, 1)), 0.1)
    with assemble(config, office.folder.path, Bundle.read(), feed) as kiosk:
        kiosk.step(0)
        assert kiosk.state.phase == Phase.IDLE


def test_doctor_names_setup_for_no_bundle_and_for_an_old_format(facelatch, office, tmp_path, monkeypatch):
    for part in ("hardware.check_camera", "hardware.check_lock"):
        monkeypatch.setattr(f"edge.cli.doctor.{part}", lambda *_: "not tried")

    def doctor(settings):
        (tmp_path / "kiosk.toml").write_text(settings)
        result = facelatch("doctor", "--state", office.folder.path, "--config", tmp_path / "kiosk.toml")
        return result.status, result.out[result.out.index("  bundle  ") - 4 : result.out.index("ok    clock")]

    status, said = doctor("lock.relay = 17")
    assert status == 1 and said.startswith("FAIL") and said.endswith("remedy: facelatch setup\n")
    status, said = doctor("")
    assert status == 0 and said.startswith("note") and "starter" in said and "facelatch setup" in said
    office.installer.install_built(STARTER.read_bytes())
    installed = Bundle.read().manifest.format
    monkeypatch.setattr("edge.cli.doctor.records.FORMAT", installed)
    status, said = doctor("lock.relay = 17")
    assert status == 0 and said.startswith("note") and "lacks the passive check" in said and "format" not in said
    monkeypatch.setattr("edge.cli.doctor.records.FORMAT", installed + 1)
    status, said = doctor("lock.relay = 17")
    assert status == 0 and f"format-{installed} bundle" in said and "facelatch setup" in said
