"""The real loop against libosdp's other end, over a pseudo-terminal. No real reader or panel is involved."""

import io
import itertools
import os
import time
import tty
from contextlib import ExitStack, suppress

import osdp
import pytest
from osdp import Capability, LEDColor, LibFlag, commands, events

from edge.access.card_formats import encode
from edge.access.credentials import BadgeRead, Typed
from edge.access.person import Person
from edge.bundle.reader import STARTER
from edge.config import OsdpReaderSettings
from edge.devices.osdp_keys import key_file, read_key, store_key
from edge.devices.osdp_link import QUIET, running
from edge.devices.osdp_pairing import pair_reader
from edge.devices.osdp_refused_lights import RefusedLights
from edge.door.doorway import DoorStatus
from edge.door.handover import card_for
from edge.door.machine import Failure, Phase
from edge.store.log_filter import Filter
from edge.store.log_words import in_words

KEY, OTHER_KEY = bytes(range(100, 116)), bytes(range(1, 17))
ENFORCED = [LibFlag.EnforceSecure]
LIVE = {"camera": {"source": 0}, "attempts": {"liveness": False}}
ADA = encode("0:1001", "26-bit")


class Wire(osdp.Channel):
    """The far end of a pseudo-terminal, with a record of all that passed."""

    def __init__(self, stack):
        self.stack, (self.far, near) = stack, os.openpty()
        for end in (self.far, near):
            stack.callback(os.close, end)
        tty.setraw(near)
        os.set_blocking(self.far, False)
        self.port, self.traffic = os.ttyname(near), b""

    def read(self, max_bytes):
        with suppress(BlockingIOError):
            self.traffic += (data := os.read(self.far, max_bytes))
            return data
        return b""

    def write(self, buf):
        self.traffic += buf
        return os.write(self.far, buf)

    def flush(self):
        pass

    def reader(self, key=KEY, flags=ENFORCED):
        def obey(command):
            reader.obeyed.append(command)
            if isinstance(command, commands.Status):
                return commands.Status(type=command.type, report=bytes(2))
            return None

        parts = osdp.PDCapabilities([(Capability.LEDControl, 4, 1), (Capability.AudibleControl, 2, 1)])
        reader = osdp.PeripheralDevice(osdp.PDInfo(0, self, key, flags=flags), parts, QUIET, obey)
        reader.obeyed = []
        self.stack.enter_context(running(reader))
        return reader

    def panel(self, key=KEY, flags=ENFORCED):
        def hear(address, event):
            panel.heard.append(event)
            if isinstance(event, events.CardRead) and panel.light:
                panel.lights.append(panel.light)
            return 0

        panel = osdp.ControlPanel([osdp.PDInfo(0, self, key, flags=flags)], QUIET, hear)
        panel.heard, panel.lights, panel.light = [], [], flash(LEDColor.Green)
        self.stack.enter_context(running(panel))
        return panel


@pytest.fixture
def wires():
    with ExitStack() as stack:
        yield lambda: Wire(stack)


@pytest.fixture
def wire(wires):
    return wires()


@pytest.fixture(autouse=True)
def paired(office, monkeypatch):
    monkeypatch.setattr("edge.devices.osdp_link._OFFLINE_SECONDS", 0.7)
    monkeypatch.setattr("edge.devices.osdp_link._REOPEN_SECONDS", 0.1)
    monkeypatch.setattr("edge.devices.osdp_reader._TAMPER_SECONDS", 0)
    for peer in ("reader", "panel"):
        store_key(key_file(office.folder.path, peer), KEY)


@pytest.fixture
def panel_door(wire, start, office):
    office.installer.install_built(STARTER.read_bytes())
    return lambda panel=(), **more: start(**LIVE, panel={"port": wire.port, **dict(panel)}, **more)


def flash(colour):
    return commands.LED(temporary=commands.TemporaryLEDParams(on_color=colour, on_count=1, timer_count=10))


def card(bits):
    size = (len(bits) + 7) // 8
    return events.CardRead(data=int(bits.ljust(8 * size, "0"), 2).to_bytes(size), bits=len(bits))


def cards(panel):
    return [each for each in panel.heard if isinstance(each, events.CardRead)]


def eventually(condition, door=None):
    """The loop turns meanwhile, and the recording's clock stands still."""
    deadline = time.monotonic() + 15
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)
        if door:
            door.kiosk.step(0)


def connected(door):
    eventually(lambda: not door.kiosk.status.reader_faults)
    return door


def verdict(door, panel=None):
    """Sees a visit that has begun to its end, while the panel answers in real time."""
    door.until(Phase.ASKING_PANEL, Phase.OPEN, Phase.DENIED, Phase.OUT_OF_SERVICE)

    def answered():
        while panel and panel.lights:
            panel.submit_command(0, panel.lights.pop())
        return door.kiosk.state.phase != Phase.ASKING_PANEL

    eventually(answered, door)
    return door.kiosk.state.failure or door.kiosk.state.phase


def present(door, reader, event, scene):
    door.until(Phase.IDLE)
    door.scene = itertools.repeat(scene)
    assert reader.submit_event(event)
    eventually(lambda: door.kiosk.state.phase != Phase.IDLE, door)


def logged(office, kind="door"):
    entries = [each.entry for each in reversed(office.store.log.read(Filter(kind=kind)))]
    return [(each.person, each.outcome) for each in entries if each.outcome != "in service"]


def test_a_reader_gives_cards_and_keys_and_shows_the_verdict(wire, start, office, photo):
    reader = wire.reader()
    door = connected(start(**LIVE, osdp_reader={"port": wire.port, "serial_numbers": True}))

    def shows(colour, beeps):
        light, buzzer = [None, None, *reader.obeyed][-2:]
        return isinstance(buzzer, commands.Buzzer) and (light.temporary.on_color, buzzer.rep_count) == (colour, beeps)

    present(door, reader, card(ADA), photo(5, 1))
    assert verdict(door) == Phase.OPEN and door.pins.unlocked
    eventually(lambda: shows(LEDColor.Green, 1))
    present(door, reader, card(f"{0x1002:032b}"), photo(9, 1))
    assert verdict(door) == Phase.DENIED
    eventually(lambda: shows(LEDColor.Red, 3))
    present(door, reader, events.KeyPress(data=b"7\x7f1003\r"), photo(21, 1))
    assert verdict(door) == Phase.OPEN
    assert logged(office, "attempt") == [("ada", "accept"), ("bo", "reject"), ("cy", "accept")]
    assert card(ADA).data not in wire.traffic and b"1003" not in wire.traffic

    reader.submit_event(card(ADA[:-1] + "10"[int(ADA[-1])]))
    eventually(lambda: door.kiosk.status.reader_faults)
    assert door.kiosk.inbox.take() is None


def test_a_card_goes_from_the_reader_to_the_panel_only_after_the_face(wires, wire, panel_door, office, photo):
    outside = wires()
    reader, door = outside.reader(), panel_door(osdp_reader={"port": outside.port, "formats": ["35-bit"]})
    panel, bits = wire.panel(), encode("0:1001", "35-bit")
    connected(door)
    present(door, reader, card(bits), photo(9, 1))
    assert verdict(door, panel) == Phase.DENIED
    present(door, reader, card(bits), photo(5, 1))
    assert not cards(panel) and verdict(door, panel) == Phase.OPEN
    assert cards(panel) == [card(bits)] and card(bits).data not in wire.traffic
    assert logged(office)[-1] == ("ada", "panel granted")

    for tampered in (1, 0):
        status = events.Status(type=osdp.StatusReportType.Local, report=bytes([tampered, 0]))
        reader.submit_event(status)
        eventually(lambda status=status: panel.heard[-1] == status, door)
        told = [each.alarm for each in door.notices if isinstance(each, DoorStatus)][-1]
        assert told == door.kiosk.status.door.alarm == ("reader tamper" if tampered else None)
    assert logged(office)[-2:] == [(None, "reader tamper"), (None, "alarm cleared")]


def test_the_panels_answers_are_shown_and_logged(wire, panel_door, office, photo):
    office.enroll("eve", photo(9, 1), badge="300:1")
    office.roster.set_pin("bo", "246810")
    door, panel = panel_door({"answer_seconds": 0.6}), wire.panel()
    connected(door)
    resting_red = commands.LED(permanent=commands.PermanentLEDParams(on_color=LEDColor.Red, on_count=1))
    for panel.light, failure in ((flash(LEDColor.Red), Failure.PANEL_DENIED), (resting_red, Failure.PANEL_SILENT)):
        door.show("ada", photo(5, 1))
        assert verdict(door, panel) == failure
    door.show("eve", photo(9, 1))
    assert verdict(door, panel) == Failure.NO_CARD and not door.history

    panel.light = commands.LED(permanent=commands.PermanentLEDParams(on_color=LEDColor.Green, on_count=1))
    door.show("1002", badge=True)
    door.show("246810")
    assert verdict(door, panel) == Phase.OPEN
    assert cards(panel) == [card(ADA), card(ADA), card(encode("0:1002", "26-bit"))]
    assert [each for each in logged(office) if each[0]] == [
        ("ada", "panel denied"),
        ("ada", "panel did not answer"),
        ("eve", "card not sent"),
        ("bo", "panel granted"),
    ]
    visits = list(in_words(office.store.db, office.store.log.read(Filter(kind="attempt"))))
    assert [each.result for each in visits] == ["let in", "turned away", "accept", "turned away"]
    assert all("passed to the panel" in each.logged.entry.detail for each in visits)


def without_times(colour):
    """The standard forbids it, and so libosdp's class does."""
    half = commands.PermanentLEDParams(on_color=colour, on_count=1)
    object.__setattr__(half, "on_count", 0)
    return half


def test_a_light_is_read_by_the_colour_that_it_shows(wire, panel_door, photo):
    def timed(permanent=None, **half):
        return commands.LED(temporary=commands.TemporaryLEDParams(timer_count=10, **half), permanent=permanent)

    green, red = LEDColor.Green, LEDColor.Red
    door = panel_door({"answer_seconds": 3})
    panel = wire.panel()
    connected(door)
    for panel.light, expected in (
        (timed(without_times(red), on_color=green, on_count=1), Phase.OPEN),
        (timed(without_times(red), on_color=red, on_count=1), Failure.PANEL_DENIED),
        (timed(off_color=green, on_count=1, off_count=1), Phase.OPEN),
        (timed(on_color=red, off_color=green, off_count=1), Phase.OPEN),
        (timed(on_color=green, off_color=red, off_count=1), Failure.PANEL_DENIED),
        (timed(on_color=red, off_color=green, on_count=1, off_count=1), Failure.PANEL_DENIED),
        (commands.LED(permanent=without_times(green)), Phase.OPEN),
    ):
        door.until(Phase.IDLE)
        door.show("ada", photo(5, 1))
        assert verdict(door, panel) == expected


def test_a_refused_light_counts_only_once_and_with_its_own_mac(wire, panel_door, monkeypatch):
    exchanges, follow = [], RefusedLights.follow

    def recording(self, received, reply):
        exchanges.append((received, reply, lights := follow(self, received, reply)))
        return lights

    monkeypatch.setattr(RefusedLights, "follow", recording)
    door = panel_door()
    panel = wire.panel()
    connected(door)
    eventually(lambda: panel.submit_command(0, commands.LED(permanent=without_times(LEDColor.Green))))
    eventually(lambda: any(lights for _, _, lights in exchanges))
    *before, (received, reply, _) = exchanges[: 1 + [bool(each[2]) for each in exchanges].index(True)]

    def heard(*commands_received, key=KEY):
        tap = RefusedLights(0, lambda: key)
        for each in before:
            follow(tap, *each[:2])
        return [len(follow(tap, each, reply)) for each in commands_received]

    altered = received[:-8] + bytes([received[-8] ^ 1]) + received[-7:]
    assert heard(received, received) == [1, 0]
    assert heard(altered) == heard(received, key=OTHER_KEY) == [0]


def test_a_reader_that_is_powered_on_late_is_paired(wire, office, monkeypatch):
    monkeypatch.setattr("edge.devices.osdp_pairing.RESTART_SECONDS", 1.5)
    controllers, create = [], osdp.ControlPanel

    def giving_up_at_first(*arguments):
        controllers.append(create(*arguments))
        if len(controllers) == 1:
            controllers[0].disable_pd(0)  # as libosdp does by itself after ten seconds without an answer
        return controllers[-1]

    monkeypatch.setattr(osdp, "ControlPanel", giving_up_at_first)
    reader = wire.reader(None, [LibFlag.InstallMode])
    pair_reader(OsdpReaderSettings(wire.port), office.folder.path, 15)
    given = [each.data for each in reader.obeyed if isinstance(each, commands.Keyset)]
    assert given[-1:] == [read_key(key_file(office.folder.path, "reader"))] and len(controllers) > 2


@pytest.mark.parametrize("cause", ["deadline", "fault"])
def test_a_card_that_was_not_fetched_never_arrives_later(wire, panel_door, office, photo, cause):
    door, panel = panel_door({"deliver_seconds": 0.2 if cause == "deadline" else 5}), wire.panel()
    connected(door)
    with panel.lock:  # it stops polling
        time.sleep(0.1)
        door.show("1001", photo(5, 1))
        door.until(Phase.ASKING_PANEL)
        if cause == "deadline":
            time.sleep(0.4)  # the door's loop hangs too
        else:
            door.feed.ended = True
            door.step()
    time.sleep(0.3)
    door.step()
    assert panel.is_sc_active(0) and not cards(panel) and not door.history
    assert ("ada", "card not delivered") in logged(office)


def test_a_key_that_the_panel_sets_over_the_secure_channel_is_kept(wire, panel_door, office):
    door, panel = panel_door(), wire.panel()
    connected(door)
    eventually(lambda: panel.is_sc_active(0))
    assert panel.submit_command(0, commands.Keyset(data=OTHER_KEY))
    eventually(lambda: read_key(key_file(office.folder.path, "panel")) == OTHER_KEY)


def test_an_accept_that_cannot_be_logged_passes_nothing(wire, panel_door, photo, monkeypatch):
    def fail(entry):
        raise OSError("the disk is full")

    door, panel = panel_door(), wire.panel()
    monkeypatch.setattr(connected(door).kiosk.connection.site.store.log, "append", fail)
    door.show("1001", photo(5, 1))
    assert verdict(door, panel) == Phase.OUT_OF_SERVICE
    time.sleep(0.3)
    assert not cards(panel)


@pytest.mark.parametrize("key", [OTHER_KEY, None], ids=["wrong key", "no key"])
def test_peers_that_would_take_plain_text_pass_nothing_and_raise_alarms(wires, wire, panel_door, office, photo, key):
    outside = wires()
    reader = outside.reader(key, [LibFlag.InstallMode])
    reader.submit_event(card(ADA))
    door, panel = panel_door(osdp_reader={"port": outside.port}), wire.panel(key, [])
    eventually(lambda: door.kiosk.status.door.alarm == "reader offline, panel offline", door)
    assert door.kiosk.inbox.take() is None and not logged(office, "attempt") and not reader.obeyed
    door.show("1001", photo(5, 1))
    assert verdict(door, panel) == Failure.PANEL_SILENT and not cards(panel) and not door.history
    assert set(logged(office)) == {(None, "reader offline"), (None, "panel offline"), ("ada", "card not delivered")}
    assert wire.traffic and outside.traffic and read_key(key_file(office.folder.path, "panel")) == KEY


def test_a_reader_that_is_plugged_in_late_clears_its_alarm_and_its_old_card_is_dropped(wire, start, office, tmp_path):
    door = start(**LIVE, osdp_reader={"port": str(tmp_path / "adapter")})
    eventually(lambda: logged(office) == [(None, "reader offline")], door)
    reader, sent = wire.reader(), []
    reader.set_event_completion_handler(lambda _, status: sent.append(status))
    reader.submit_event(card(ADA))
    (tmp_path / "adapter").symlink_to(wire.port)
    eventually(lambda: logged(office)[-1] == (None, "alarm cleared"), door)
    eventually(lambda: sent == [osdp.CompletionStatus.Ok], door)
    assert door.kiosk.inbox.take(0.1) is None and door.kiosk.state.phase == Phase.IDLE
    assert door.kiosk.status.door.alarm is None


def test_neither_the_starter_nor_a_recording_drives_a_panel(wire, start, photo):
    panel = wire.panel()
    door = start(panel={"port": wire.port})
    assert door.visit("1001", photo(5, 1)) == Phase.OPEN and door.kiosk.handover is None
    door = start(**LIVE, panel={"port": wire.port})
    assert door.visit("1001", photo(5, 1)) == Phase.OUT_OF_SERVICE and "facelatch setup" in door.kiosk.state.faults[0]
    assert not cards(panel)


def test_the_card_is_the_badge_that_was_claimed():
    ada = Person("1", "ada", badges=("4A1B", "77", "5:6"))

    def chosen(credential, in_hex=False):
        return card_for(ada, credential, "26-bit", in_hex=in_hex)

    assert chosen(Typed("ada")) == encode("0:77", "26-bit") and chosen(BadgeRead("4a1b")) is None
    assert chosen(Typed(str(5 << 16 | 6))) == chosen(Typed("ada"), in_hex=True) == encode("5:6", "26-bit")


@pytest.mark.parametrize(("peer", "table", "part"), [("reader", "osdp_reader", "osdp"), ("panel", "panel", "panel")])
def test_pairing_stores_a_private_key_that_doctor_then_uses(
    wire, cli, office, tmp_path, monkeypatch, peer, table, part
):
    for slow in ("hardware.check_camera", "records.check_bundle", "records.check_people"):
        monkeypatch.setattr(f"edge.cli.doctor.{slow}", lambda *_: "not tried")
    (config := tmp_path / "kiosk.toml").write_text(f'{table}.port = "{wire.port}"\nscreen.enabled = false')
    (stored := key_file(office.folder.path, peer)).unlink()
    assert "not paired" in cli("doctor", "--config", config).out
    with ExitStack() as wire.stack:
        if peer == "reader":
            reader = wire.reader(None, [LibFlag.InstallMode])
        else:
            wire.panel(OTHER_KEY, [])
        result = cli("pair", peer, "--config", config, "--seconds", "15")
        assert result.status == 0 and stored.stat().st_mode & 0o777 == 0o600
        key = (
            next(each.data for each in reader.obeyed if isinstance(each, commands.Keyset))
            if peer == "reader"
            else OTHER_KEY
        )
    assert read_key(stored) == key and key.hex() not in result.out + repr(office.store.log.read(Filter()))
    with ExitStack() as wire.stack:
        getattr(wire, peer)(key)
        assert f"ok    {part:8}a secure channel" in cli("doctor", "--config", config).out


def test_a_failed_pairing_keeps_the_old_key_and_a_typed_one_is_checked(wire, cli, office, tmp_path, monkeypatch):
    (config := tmp_path / "kiosk.toml").write_text(f'osdp_reader.port = "{wire.port}"')
    stored = key_file(office.folder.path, "reader")

    def pair(*options, typed=""):
        monkeypatch.setattr("sys.stdin", io.StringIO(typed))
        return cli("pair", *options, "--config", config)

    assert "install mode" in pair("reader", "--seconds", "0").err and "no [panel]" in pair("panel").err
    assert "32 hex digits" in pair("reader", "--typed", typed="abc").err
    assert "default" in pair("reader", "--typed", typed=bytes(range(0x30, 0x40)).hex()).err
    assert read_key(stored) == KEY
    assert pair("reader", "--typed", typed=OTHER_KEY.hex(" ")).status == 0 and read_key(stored) == OTHER_KEY
    stored.chmod(0o644)
    with pytest.raises(ValueError, match="chmod 600"):
        read_key(stored)
