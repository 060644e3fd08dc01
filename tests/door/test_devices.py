import socket
import sys
import threading
import time
from contextlib import closing, contextmanager
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import MagicMock, patch

import cv2
import evdev
import numpy as np
import pytest
from gpiozero.pins.mock import MockFactory

from edge.access.credentials import BadgeRead, Typed
from edge.config import AttemptSettings, CameraSettings, Config, LockSettings, ReaderSettings
from edge.devices.cameras import PiCamera, StillCamera, UsbCamera
from edge.devices.feeds import STARTING, oriented
from edge.devices.gpio_chip import load_lgpio
from edge.devices.live_feed import LiveFeed
from edge.devices.pins import GpioPins
from edge.devices.readers import Inbox, UsbReader, lines_of
from edge.door.doorway import Doorway
from edge.door.machine import Phase
from edge.door.service import assemble
from edge.errors import DeviceError
from edge.store.log_filter import Filter
from edge.web.kiosk.prompts import read_language, view_of
from tests.serving import serving


class MoodyCamera:
    def __init__(self, picture):
        self.picture, self.mood = picture, "well"
        self.random, self.reads, self.closes, self.bias = np.random.default_rng(0), 0, 0, 0

    def open(self, settings):
        if self.mood == "gone":
            raise IndexError("no camera")
        return self

    def read(self):
        while self.mood == "hung":
            time.sleep(0.01)
        time.sleep(0.01)
        self.open(None)
        self.reads += 1
        noise = self.random.integers(0, 2, self.picture.shape, np.uint8)
        return {
            "black": self.picture * 0,
            "green": np.full_like(self.picture, (0, 135 + self.reads % 99, 0)),
            "frozen": self.picture,
            "looping": self.picture ^ self.reads % 4,
            "dark": noise,
        }.get(self.mood, self.picture ^ noise)

    skip = read

    def steer(self, stops):
        self.bias += stops

    def close(self):
        self.closes += 1


@contextmanager
def running(office, camera):
    config = Config(attempts=AttemptSettings(liveness=False))
    with (
        assemble(config, office.folder.path, feed=LiveFeed(camera.open, config.camera, patience=0.4)) as kiosk,
        serving(kiosk),
    ):
        yield kiosk


@pytest.mark.parametrize(
    ("mood", "report"),
    [
        ("hung", "stopped sending"),
        ("gone", "no camera"),
        ("black", "only black"),
        ("green", "flat colour"),
        ("frozen", "repeats"),
        ("looping", "repeats"),
    ],
)
def test_a_failing_camera_is_locked_reported_and_recovered(office, photo, eventually, mood, report):
    camera = MoodyCamera(photo(5, 1))
    with running(office, camera) as kiosk:
        pins = kiosk.doorway._pins
        eventually(lambda: kiosk.state.phase == Phase.IDLE)
        camera.mood = mood
        eventually(lambda: any(report in str(each.entry.detail) for each in office.store.log.read(Filter(kind="door"))))
        kiosk.inbox.put(Typed("1001"))
        eventually(kiosk.inbox._given.empty)
        assert kiosk.state.phase == Phase.OUT_OF_SERVICE and not pins.history
        camera.mood = "well"
        eventually(lambda: kiosk.state.phase == Phase.IDLE)
        kiosk.inbox.put(Typed("1001"))
        eventually(lambda: pins.unlocked)
    assert not pins.unlocked


def test_a_frozen_face_is_never_judged_and_the_camera_is_reopened(office, photo, eventually):
    camera = MoodyCamera(photo(5, 1))
    with running(office, camera) as kiosk:
        eventually(lambda: kiosk.state.phase == Phase.IDLE)
        camera.mood = "frozen"
        eventually(lambda: kiosk.feed.next(0) and np.array_equal(kiosk.feed.latest.pixels, camera.picture))
        kiosk.inbox.put(Typed("1001"))
        eventually(lambda: camera.closes >= 2)
        assert kiosk.state.phase == Phase.OUT_OF_SERVICE and not kiosk.doorway._pins.history
        assert [each.entry.outcome for each in office.store.log.read(Filter(kind="door"))].count("in service") == 1


def test_a_very_dark_porch_is_no_fault_and_a_claim_gets_the_white_screen(office, photo, eventually):
    camera, notices = MoodyCamera(photo(5, 1)), []
    camera.mood = "dark"
    with running(office, camera) as kiosk:
        eventually(lambda: kiosk.state.phase == Phase.IDLE)
        kiosk.listeners.append(notices.append)
        kiosk.inbox.put(Typed("1001"))
        state = eventually(lambda: kiosk.state.hint and kiosk.state)
        assert view_of(state, None, read_language("en")).light and not camera.closes
        assert not any(getattr(each, "faults", ()) for each in notices)


def test_the_exposure_bias_lasts_for_one_visit(photo, eventually, monkeypatch):
    monkeypatch.setattr("edge.devices.live_feed._VISIT_GAP_SECONDS", 0.3)
    camera = MoodyCamera(photo(5, 1))
    with closing(LiveFeed(camera.open, CameraSettings())) as feed:
        for bias in (2, 3):
            feed.next(0)
            feed.steer(2)
            eventually(lambda bias=bias: feed.next(0) and camera.bias == bias)
        eventually(lambda: camera.bias == 0)


def test_a_camera_that_never_starts_is_reported(eventually, monkeypatch):
    monkeypatch.setattr("edge.devices.live_feed._START_SECONDS", 0.3)
    released = threading.Event()
    with closing(LiveFeed(lambda _: released.wait(), CameraSettings())) as feed:
        eventually(lambda: feed.fault() == "camera: it does not start")
        released.set()


def test_doctor_waits_for_a_slow_camera(facelatch, photo, tmp_path, monkeypatch):
    def slowly(_):
        time.sleep(2.1)
        return StillCamera(photo(5, 1))

    monkeypatch.setattr("edge.devices.sources.open_camera", slowly)
    assert "ok    camera  frames of 92x112" in facelatch("doctor", "--state", tmp_path).out


def test_no_frame_from_before_the_claim_is_judged(office, photo, eventually):
    camera = MoodyCamera(photo(5, 1))
    with running(office, camera) as kiosk:
        eventually(lambda: kiosk.state.phase == Phase.IDLE)
        camera.picture = photo(9, 1)  # ada has just left, and the feed's newest frame is still of her
        kiosk.inbox.put(Typed("1001"))
        eventually(lambda: office.store.log.read(Filter(kind="attempt")))
        assert not kiosk.doorway._pins.history


def test_the_watchdog_is_fed_only_while_frames_advance(office, photo, eventually, monkeypatch, tmp_path):
    camera = MoodyCamera(photo(5, 1))
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(f"\0{tmp_path.name}{time.time_ns()}")
        monkeypatch.setenv("NOTIFY_SOCKET", "@" + systemd.getsockname()[1:].decode())
        systemd.settimeout(10)
        with running(office, camera):
            assert [systemd.recv(99), systemd.recv(99)] == [b"READY=1", b"WATCHDOG=1"]
            camera.mood = "hung"
            systemd.settimeout(1.5)
            with pytest.raises(TimeoutError):
                for _ in range(2):  # one frame may have been on its way
                    systemd.recv(99)
            camera.mood = "well"


def test_two_kiosks_do_not_share_a_door(office, photo):
    with (
        running(office, MoodyCamera(photo(5, 1))),
        pytest.raises(DeviceError, match="already running"),
        assemble(Config(), office.folder.path),
    ):
        pass


def test_the_pi_camera_is_set_up_once_with_a_timeout_and_flushed_before_it_stops(monkeypatch):
    library = MagicMock()
    monkeypatch.setitem(sys.modules, "picamera2", library)
    device = library.Picamera2.return_value
    device.camera_configuration.return_value, device.camera_controls = (
        {"main": {"format": "RGB888"}},
        {"ExposureValue": 0},
    )
    with closing(PiCamera(CameraSettings())) as camera:
        camera.read()
        camera.steer(9)
    device.create_preview_configuration.assert_called_once_with({"size": (640, 480), "format": "RGB888"}, queue=False)
    device.captured_request.assert_called_once_with(wait=2.0)
    device.set_controls.assert_called_once_with({"ExposureValue": 3.0})
    assert [call[0] for call in device.method_calls[-3:]] == ["cancel_all_and_flush", "stop", "close"]
    device.camera_configuration.return_value = {"main": {"format": "NV12"}}
    with pytest.raises(DeviceError, match="NV12"):
        PiCamera(CameraSettings())


@pytest.mark.parametrize(
    ("error", "words"),
    [
        (IndexError("list index out of range"), "camera: no Pi camera is found"),
        (KeyError("ExposureTime"), "camera: its driver failed (KeyError: 'ExposureTime')"),
        (TimeoutError(), "camera: it does not answer"),
        (None, "camera: picamera2 cannot be loaded"),
    ],
)
def test_a_pi_cameras_fault_is_put_in_words(monkeypatch, eventually, error, words):
    monkeypatch.setitem(sys.modules, "picamera2", error and MagicMock(Picamera2=MagicMock(side_effect=error)))
    with closing(LiveFeed(PiCamera, CameraSettings())) as feed:
        assert eventually(lambda: feed.fault() != STARTING and feed.fault()).startswith(words)


def test_rotation_is_clockwise():
    assert oriented(np.array([[1, 2], [3, 4]]), CameraSettings(rotate=90)).tolist() == [[3, 1], [4, 2]]


def test_a_pi_camera_with_a_motor_keeps_focusing(monkeypatch):
    monkeypatch.setitem(sys.modules, "picamera2", library := MagicMock())
    device = library.Picamera2.return_value
    device.camera_configuration.return_value = {"main": {"format": "RGB888"}}
    device.camera_controls = {"AfMode": (0, 2, 0)}
    PiCamera(CameraSettings())
    device.set_controls.assert_called_once_with({"AfMode": 2})


def test_a_usb_camera_is_asked_for_mjpg_before_its_size(monkeypatch):
    monkeypatch.setattr(cv2, "VideoCapture", capture := MagicMock())
    UsbCamera(CameraSettings(0, size=(1280, 720)))
    assert [call.args for call in capture.return_value.set.call_args_list[:2]] == [
        (cv2.CAP_PROP_FOURCC, int.from_bytes(b"MJPG", "little")),
        (cv2.CAP_PROP_FRAME_WIDTH, 1280),
    ]


def test_a_usb_camera_s_flat_frame_is_a_picture_or_a_fault(monkeypatch):
    monkeypatch.setattr(cv2, "VideoCapture", capture := MagicMock())
    video, picture = capture.return_value, np.arange(4 * 6 * 3, dtype=np.uint8).reshape(4, 6, 3)
    video.get = {cv2.CAP_PROP_FRAME_WIDTH: 6.0, cv2.CAP_PROP_FRAME_HEIGHT: 4.0}.get
    video.retrieve.return_value = True, picture.reshape(1, -1)
    camera = UsbCamera(CameraSettings(0))
    assert np.array_equal(camera.read(), picture)
    video.retrieve.return_value = True, picture[..., :2].reshape(1, -1)
    with pytest.raises(DeviceError, match="format"):
        camera.read()


def test_a_missing_usb_camera_is_named_without_opencvs_warnings(tmp_path, capfd):
    with pytest.raises(DeviceError, match="there is no camera"):
        UsbCamera(CameraSettings(str(tmp_path / "video0")))
    assert capfd.readouterr().err == ""


@pytest.fixture
def pi(monkeypatch, tmp_path):
    """Gives a recording lgpio over chips with these numbers and labels. One without a label cannot be opened."""

    def boot(labels):
        def open_chip(number):
            if not labels.get(number):
                raise OSError("can not open gpiochip")
            return 100 + number

        lgpio = MagicMock(error=OSError, gpiochip_open=open_chip)
        lgpio.gpio_get_chip_info = lambda handle: [0, 54, f"gpiochip{handle - 100}", labels[handle - 100]]
        lgpio.gpio_get_mode.return_value = 2
        for number in labels:
            (tmp_path / f"gpiochip{number}").touch()
        monkeypatch.setitem(sys.modules, "lgpio", lgpio)
        monkeypatch.delitem(sys.modules, "gpiozero.pins.lgpio", raising=False)
        monkeypatch.setattr("gpiozero.pins.local.get_pi_revision", lambda: 0xC03114)
        monkeypatch.setattr("edge.devices.gpio_chip.DEVICES", tmp_path)
        monkeypatch.setattr("edge.devices.gpio_chip.MODULES", tmp_path)
        return lgpio

    return boot


@pytest.mark.parametrize(
    ("labels", "header"),
    [
        ({0: "pinctrl-bcm2711", 1: "raspberrypi-exp-gpio"}, 0),
        ({0: "gpio-brcmstb@107d508500", 4: "pinctrl-rp1"}, 4),
        ({10: None, 11: "gpio-brcmstb@107d508500", 15: "pinctrl-rp1"}, 15),
    ],
)
def test_the_relay_is_on_the_chip_that_owns_the_header(pi, labels, header):
    lgpio = pi(labels)
    GpioPins(LockSettings(relay=17)).close()
    lgpio.gpio_claim_output.assert_called_once_with(100 + header, 17, 0)


def test_no_other_chip_is_driven_in_the_headers_place(pi):
    lgpio = pi({0: "ftdi-cbus"})
    with pytest.raises(DeviceError, match="pinctrl-rp1"):
        GpioPins(LockSettings(relay=17))
    lgpio.gpio_claim_output.assert_not_called()


@pytest.fixture
def doctor(facelatch, tmp_path, monkeypatch):
    """What doctor says of a door with a relay."""
    monkeypatch.setattr("edge.cli.doctor.hardware.check_camera", lambda *_: "")
    (tmp_path / "kiosk.toml").write_text("lock.relay = 17")
    return lambda: facelatch("doctor", "--config", tmp_path / "kiosk.toml", "--state", tmp_path / "state").out


@pytest.mark.parametrize(("label", "driver"), [("pinctrl-rp1", "rp1"), ("pinctrl-bcm2711", "bcm2835")])
def test_doctor_asks_only_the_headers_driver_to_let_go_of_outputs(pi, doctor, tmp_path, label, driver):
    pi({0: label})
    for strict in ("rp1", "bcm2835"):
        for each in ("rp1", "bcm2835"):
            (folder := tmp_path / f"pinctrl_{each}/parameters").mkdir(parents=True, exist_ok=True)
            (folder / "persist_gpio_outputs").write_text("N\n" if each == strict else "Y\n")
        assert ("ok    lock" if strict == driver else "FAIL  lock    a crash") in doctor()


@pytest.mark.parametrize(
    ("swaps", "controllers", "verdict"),
    [("", "cpu io", "ok  "), ("/var/swap file\n", "cpu memory io", "ok  "), ("/var/swap file\n", "cpu io", "FAIL")],
)
def test_doctor_says_when_faces_can_reach_the_swap(doctor, tmp_path, monkeypatch, swaps, controllers, verdict):
    for name, text in {"_SWAPS": f"Filename Type\n{swaps}", "_CONTROLLERS": controllers}.items():
        (tmp_path / name).write_text(text)
        monkeypatch.setattr(f"edge.cli.doctor.hardware.{name}", tmp_path / name)
    assert f"{verdict}  swap" in doctor()


@pytest.mark.parametrize("active_high", [True, False])
def test_lgpio_never_sees_the_unlock_level_at_start_or_stop(pi, active_high):
    levels, lgpio = [], pi({0: "pinctrl-bcm2711"})
    lgpio.gpio_claim_output = lgpio.gpio_write = lambda handle, pin, level=0: levels.append(bool(level))
    settings = LockSettings(relay=17, active_high=active_high)
    with closing(Doorway(GpioPins(settings), settings, time.monotonic)) as doorway:
        doorway.poll()
    assert set(levels) == {not active_high}


def test_the_exit_button_gives_one_pulse_and_none_if_it_is_stuck_at_the_start():
    settings, clock = LockSettings(relay=17, exit_button=27, contact=22), SimpleNamespace(now=0)
    with closing(MockFactory()) as factory:
        pins = GpioPins(settings, factory)
        relay, button = factory.pin(17), factory.pin(27)
        button.drive_low()
        with closing(Doorway(pins, settings, lambda: clock.now)) as doorway:
            seen = []
            for clock.now, drive in enumerate([button.drive_low] * 4 + [button.drive_high] + [button.drive_low] * 8):
                drive()
                doorway.poll()
                seen.append(int(relay.state))
    assert seen == [0] * 6 + [1] * 4 + [0] * 3


def test_pins_that_cannot_be_had_are_an_error_not_a_simulation(monkeypatch):
    monkeypatch.setitem(sys.modules, "lgpio", None)
    with pytest.raises(DeviceError, match="GPIO"):
        GpioPins(LockSettings(relay=17))


def test_lgpios_pipe_is_not_left_in_the_current_folder(monkeypatch, tmp_path):
    (tmp_path / "lgpio.py").write_text("import os; os.mkfifo('.lgd-nfy0')")  # as its import does
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.chdir(tmp_path)
    with patch.dict(sys.modules):
        sys.modules.pop("lgpio", None)
        assert load_lgpio().__file__ == str(tmp_path / "lgpio.py")
    assert Path.cwd() == tmp_path and not (tmp_path / ".lgd-nfy0").exists()


def test_keys_become_lines_and_half_a_number_is_forgotten():
    keys = [
        ("KEY_9", 0),
        *((f"KEY_{key}", 9) for key in ("KP1", "LEFTSHIFT", "A", "7", "BACKSPACE", "NUMERIC_2", "KPENTER")),
    ]
    assert list(lines_of(keys)) == ["1A2"]


def test_a_reader_is_grabbed_and_found_again_after_it_was_unplugged(monkeypatch, eventually):
    def events():
        for code in (evdev.ecodes.KEY_4, evdev.ecodes.KEY_2, evdev.ecodes.KEY_ENTER):
            yield from (evdev.InputEvent(0, 0, evdev.ecodes.EV_KEY, code, value) for value in (1, 2, 0))

    device = MagicMock(read_loop=events)
    monkeypatch.setattr(evdev, "InputDevice", MagicMock(side_effect=[OSError(19, "No such device"), device, OSError()]))
    inbox = Inbox(time.monotonic)
    with closing(UsbReader(ReaderSettings("/dev/input/reader"), BadgeRead, inbox)):
        assert eventually(inbox.take) == BadgeRead("42")
    device.grab.assert_called_once()


@pytest.mark.parametrize(
    ("kind", "typed", "line"),
    [(Typed, "9 LEFTSHIFT+8 3 8 RIGHTSHIFT+3", "38"), (BadgeRead, "LEFTSHIFT+3 LEFTSHIFT+8 ENTER", "38")],
)
def test_shift_makes_hash_and_star_on_a_keypad_and_keeps_a_badges_digits(monkeypatch, eventually, kind, typed, line):
    def events():
        for chord in typed.split():
            codes = [evdev.ecodes.ecodes[f"KEY_{key}"] for key in chord.split("+")]
            for value in (1, 2, 0):  # down, held, up
                yield from (evdev.InputEvent(0, 0, evdev.ecodes.EV_KEY, code, value) for code in codes)

    monkeypatch.setattr(evdev, "InputDevice", lambda _: MagicMock(read_loop=events))
    inbox = Inbox(time.monotonic)
    with closing(UsbReader(ReaderSettings("/dev/input/keypad"), kind, inbox)):
        assert eventually(inbox.take) == kind(line)
