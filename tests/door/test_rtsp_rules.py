"""A network camera's address, password and dates, without a real server."""

import base64
import itertools
import socket
import string
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from urllib.parse import unquote, urlsplit

import cv2
import numpy as np
import pytest

from edge.config import CameraSettings, Config, LockSettings
from edge.devices.cameras import StillCamera
from edge.devices.live_feed import LiveFeed
from edge.devices.rtsp import CAMERA_DELAY, RtspCamera
from edge.devices.rtsp_address import RtspAddress
from edge.door.service import drives_relay
from edge.errors import DeviceError

SOURCE = "rtsp://door@127.0.0.1/porch"


@pytest.mark.parametrize("source", [SOURCE, "RTSP://127.0.0.1/porch", "rtspS://127.0.0.1"])
def test_a_stream_is_a_live_camera(source):
    assert drives_relay(Config(camera=CameraSettings(source), lock=LockSettings(relay=17)))


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("rtsp://door:s3cret@127.0.0.1/porch", "holds a password"),
        ("RTSPS://door:12/s3cret#@127.0.0.1/porch", "holds a password"),
        ("rtsp://door%3As3cret@127.0.0.1/porch", "holds a password"),
        ("rtsp://127.0.0.1/porch?user=door&Password=s3cret", "holds a password"),
        ("rtsp://door:s3cret/porch", "not of the form"),
        ("rtsp:/door:s3cret@127.0.0.1", "not of the form"),
        ("rtsp://[s3cret/porch", "not of the form"),
        ("http://door:s3cret@127.0.0.1/porch", "must start with rtsp://"),
    ],
)
def test_a_bad_address_is_refused_and_not_repeated(refuses, tmp_path, source, cause):
    message = refuses("run", "--source", source, "--state", tmp_path)
    assert cause in message and "s3cret" not in message


def test_the_url_keeps_the_address_and_every_character_of_the_password(tmp_path):
    password = " a:@/?#%41+é "
    (tmp_path / "password").write_text(f"{password}\r\n", encoding="utf-8-sig")
    settings = CameraSettings("RTSPS://me%40home@[::1]/Live?channel=1", password_file=str(tmp_path / "password"))
    url = urlsplit(RtspAddress.of(settings).url_with_password())
    assert (unquote(url.username), unquote(url.password)) == ("me@home", password)
    assert (url.hostname, url.port, url.path, url.query) == ("::1", 322, "/Live", "channel=1")


def credentials_sent_to(listener):
    """Asks for them, and refuses them."""
    with listener.accept()[0] as connection, connection.makefile("rb") as lines:
        connection.sendall(b'RTSP/1.0 401 Unauthorized\r\nCSeq: 1\r\nWWW-Authenticate: Basic realm="porch"\r\n\r\n')
        return next(base64.b64decode(line.split()[-1]) for line in lines if line.startswith(b"Authorization"))


def test_any_password_reaches_the_server_as_it_is(tmp_path, monkeypatch):
    monkeypatch.setenv("OPENCV_FFMPEG_CAPTURE_OPTIONS", "")  # so that the camera's own are undone afterwards
    password = f" {string.punctuation}%41é ".encode()
    (tmp_path / "password").write_bytes(password)
    with socket.create_server(("127.0.0.1", 0)) as listener, ThreadPoolExecutor() as pool:
        listener.settimeout(20)
        sent, source = pool.submit(credentials_sent_to, listener), f"rtsp://door@127.0.0.1:{listener.getsockname()[1]}"
        with pytest.raises(DeviceError, match="refuses"):
            RtspCamera(CameraSettings(source, password_file=str(tmp_path / "password")))
    assert sent.result() == b"door:" + password


@pytest.mark.parametrize(
    ("source", "content", "cause"),
    [
        (SOURCE, None, "No such file"),
        (SOURCE, "\n", "one line"),
        (SOURCE, "door\ns3cret", "one line"),
        (SOURCE, "s3cret" * 30, "too long"),
        ("rtsp://127.0.0.1/porch", "s3cret", "needs a user"),
    ],
)
def test_a_password_that_cannot_be_used_is_explained(tmp_path, source, content, cause):
    if content:
        (tmp_path / "s3cret").write_text(content)
    with pytest.raises(DeviceError, match=cause) as raised:
        RtspAddress.of(CameraSettings(source, password_file=str(tmp_path / "s3cret"))).url_with_password()
    assert "s3cret" not in str(raised.value) and raised.value.__cause__ is None


class ScriptedVideo:
    """OpenCV's capture and the clock, for a camera that exposes 20 frames a second from the time 0.

    Each second starts with a key frame. After a lost frame, the picture stays as it was until the next of those.
    """

    def __init__(self, arrival_of, timestamp_of, opened_at, lost):
        self._lost, self._damaged = lost, False
        self._arrival_of, self._timestamp_of, self.now = arrival_of, timestamp_of, opened_at
        self._exposures = (number / 20 for number in itertools.count())

    def grab(self):
        while self._lost(time := next(self._exposures)):
            self._damaged = True
        self._time, self._damaged = time, self._damaged and not time.is_integer()
        if not self._damaged:
            self.exposed_at = time
        self.now = max(self.now + 0.005, self._arrival_of(time))
        return True

    def get(self, name):
        return {
            cv2.CAP_PROP_POS_MSEC: 1000 * self._timestamp_of(self._time),
            cv2.CAP_PROP_FRAME_TYPE: ord("I" if self._time.is_integer() else "P"),
        }[name]


@pytest.fixture
def frames(monkeypatch):
    """The age of each frame that the camera stops at, and how much later it is dated than it was exposed."""

    def watch(
        arrival_of=lambda time: time, timestamp_of=lambda time: time, opened_at=0, lost=lambda _: False, seconds=10
    ):
        video, seen = ScriptedVideo(arrival_of, timestamp_of, opened_at, lost), []
        monkeypatch.setattr("edge.devices.rtsp._connect", lambda _: video)
        monkeypatch.setattr("edge.devices.rtsp.monotonic", lambda: video.now)
        camera = RtspCamera(CameraSettings(SOURCE))
        while video.now < seconds:
            camera.skip()
            seen.append((video.now - video.exposed_at, camera.exposed_at + CAMERA_DELAY - video.exposed_at))
        return np.array(seen).T

    return watch


def stalled(time):
    return 5.8 if 4 <= time < 5.8 else time


@pytest.mark.parametrize(
    "script",
    [
        {"opened_at": 3},
        {"arrival_of": stalled},
        {"lost": lambda time: 4.1 < time < 4.5},
        {"arrival_of": stalled, "lost": lambda time: time == 5.2},
        {"arrival_of": stalled, "timestamp_of": lambda time: time + 60 * (time > 4.5)},
        {"timestamp_of": lambda time: time * (1 - 200e-6), "seconds": 2000},
        {"timestamp_of": lambda time: time * (1 + 200e-6), "seconds": 2000},
    ],
    ids=[
        "opening backlog",
        "stall and burst",
        "gap",
        "loss in a burst",
        "clock set in a stall",
        "slow clock",
        "fast clock",
    ],
)
def test_frames_are_new_and_dated_by_their_exposure(frames, script):
    ages, date_errors = frames(**script)
    assert len(ages) > 100 and ages.max() <= 0.16 and abs(date_errors).max() < 0.01


@pytest.mark.parametrize(
    "script",
    [
        {"arrival_of": lambda time: 1.5 * time},
        {"timestamp_of": lambda time: min(time, 2)},
        {"timestamp_of": lambda time: time - 60 * (time > 2)},
    ],
    ids=["slow network", "stopped clock", "clock set back"],
)
def test_a_stream_that_stays_behind_is_a_fault(frames, script):
    with pytest.raises(DeviceError, match="do not come on time"):
        frames(**script)


def test_a_blank_stream_is_still_a_fault(eventually):
    camera = StillCamera(None)
    camera.exposed_at, camera.read = 0.0, lambda: camera.skip() or np.zeros((32, 32, 3), np.uint8)
    with closing(LiveFeed(lambda _: camera, CameraSettings(), patience=0.1)) as feed:
        eventually(lambda: "only black" in feed.fault())
        assert feed.latest is None
