"""A network camera's address, password and dates, without a real server."""

import base64
import hashlib
import http.client
import itertools
import socket
import socketserver
import string
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from urllib.parse import unquote, urlsplit
from urllib.request import parse_http_list, parse_keqv_list

import cv2
import numpy as np
import pytest

from edge.access.credentials import Typed
from edge.config import AttemptSettings, CameraSettings, Config, LockSettings
from edge.devices import rtsp
from edge.devices.cameras import StillCamera
from edge.devices.live_feed import LiveFeed
from edge.devices.rtsp import CAMERA_DELAY, RtspCamera
from edge.devices.rtsp_address import RtspAddress
from edge.devices.sources import open_feed
from edge.door.machine import Phase
from edge.door.service import assemble, drives_relay
from edge.errors import DeviceError
from edge.store.log_filter import Filter
from tests.serving import serving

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

    A key frame comes every `key_seconds`. After a lost frame, the picture stays as it was until the next of those.
    """

    def __init__(self, arrival_of, timestamp_of, opened_at, lost, key_seconds):
        self._key_seconds = key_seconds
        self._lost, self._damaged = lost, False
        self._arrival_of, self._timestamp_of, self.now = arrival_of, timestamp_of, opened_at
        self._exposures = (number / 20 for number in itertools.count())

    def grab(self):
        while self._lost(time := next(self._exposures)):
            self._damaged = True
        self._time, self._damaged = time, self._damaged and time % self._key_seconds != 0
        if not self._damaged:
            self.exposed_at = time
        self.now = max(self.now + 0.005, self._arrival_of(time))
        return True

    def get(self, name):
        return {
            cv2.CAP_PROP_POS_MSEC: 1000 * self._timestamp_of(self._time),
            cv2.CAP_PROP_FRAME_TYPE: ord("I" if self._time % self._key_seconds == 0 else "P"),
        }[name]


@pytest.fixture
def frames(monkeypatch):
    """The age of each frame that the camera stops at, and how much later it is dated than it was exposed."""

    def watch(
        arrival_of=lambda time: time,
        timestamp_of=lambda time: time,
        opened_at=0,
        lost=lambda _: False,
        seconds=10,
        key_seconds=1,
    ):
        video, seen = ScriptedVideo(arrival_of, timestamp_of, opened_at, lost, key_seconds), []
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


@pytest.mark.parametrize("speed", [0.8, 21 / 25, 0.99, 1, 1.2])
def test_a_camera_of_any_speed_is_seen_through_stalls_without_waiting_for_a_key_frame(frames, speed):
    jitter = np.random.default_rng(0)

    def arrival_of(time):
        start, seconds = (10.5, 0.3) if time < 20 else (20.5, 1.5)
        return max(time, start + seconds if time >= start else 0) + jitter.uniform(0, 0.03)

    ages, date_errors = frames(arrival_of, lambda time: time * speed, seconds=40, key_seconds=100)
    assert len(ages) >= 20 * (40 - 2.1 - 0.3 - 1.5) and ages.max() < 0.25 and date_errors.max() < 0.1


def test_a_camera_that_pauses_and_stamps_no_gap_is_still_seen(frames):
    ages, date_errors = frames(lambda time: time + 0.3 * (time > 10), seconds=30, key_seconds=100)
    opening, pause, burst = 1.7, 0.3, 0.2
    assert len(ages) >= 20 * (30 - opening - pause - burst) and date_errors[-1] == pytest.approx(0.3, abs=0.01)


@pytest.mark.parametrize("start", [2.5, 10])
@pytest.mark.parametrize("speed", [0.8, 1, 1.2])
def test_a_network_that_jams_for_a_while_makes_no_frame_seem_newer_than_it_is(frames, speed, start):
    def arrival_of(time):
        return time + np.interp(time - start, [0, 4, 7, 12], [0, 0.8, 0.8, 0])

    _, date_errors = frames(arrival_of, lambda time: time * speed, seconds=30)
    assert date_errors.max() < CAMERA_DELAY


def test_a_slow_camera_that_speeds_up_behind_a_backlog_is_not_dated_late(frames):
    def arrival_of(time):
        return time + np.interp(time, [9.95, 10, 14, 15], [0, 1.2, 0.9, 0]) + 0.2 * (10 < time < 14) * np.sin(5 * time)

    _, date_errors = frames(arrival_of, lambda time: 0.8 * min(time, 10) + max(time - 10, 0), seconds=20)
    assert date_errors.max() < CAMERA_DELAY


def test_a_decoder_that_never_waits_is_not_taken_for_a_slow_camera(frames, monkeypatch):
    monkeypatch.setattr("edge.devices.rtsp.thread_time", lambda: rtsp.monotonic())
    with pytest.raises(DeviceError, match="do not come on time"):
        frames(lambda time: 1.1 * time)


class Porch(socketserver.StreamRequestHandler):
    """A camera's sign-in, by RFC 7616. It counts the wrong passwords, and has no video to give."""

    def handle(self):
        while request := self.rfile.readline().decode().split():
            headers = http.client.parse_headers(self.rfile)
            status = self.status(request[0], headers["Authorization"])
            offers = [f'Digest realm="porch", nonce="a,b", algorithm={each}, qop="auth"' for each in self.server.hashes]
            lines = [f"RTSP/1.0 {status} So", f"CSeq: {headers['CSeq']}"]
            lines += [f"WWW-Authenticate: {each}" for each in offers if status == 401]
            self.wfile.write("\r\n".join([*lines, "", ""]).encode())

    def status(self, method, authorization):
        if not authorization:
            return 401
        given = parse_keqv_list(parse_http_list(authorization.removeprefix("Digest ")))

        def hashed(*parts):
            return hashlib.new(given["algorithm"].replace("-", ""), ":".join(parts).encode()).hexdigest()

        nonces = "a,b", given["nc"], given["cnonce"], "auth"
        if given["response"] != hashed(hashed("door", "porch", "s3cret"), *nonces, hashed(method, given["uri"])):
            self.server.failures += 1
            return 401
        return 200 if given["uri"].endswith("/porch") else 404


@pytest.fixture
def porch(tmp_path, monkeypatch):
    monkeypatch.setenv("OPENCV_FFMPEG_CAPTURE_OPTIONS", "")  # so that the camera's own are undone afterwards
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Porch) as server, ThreadPoolExecutor() as pool:
        server.hashes, server.failures, server.password = ["MD5"], 0, tmp_path / "password"
        server.password.write_text("s3cret")
        address = f"rtsp://door@127.0.0.1:{server.server_address[1]}"
        server.settings = lambda path: CameraSettings(address + path, password_file=str(server.password))
        pool.submit(server.serve_forever, 0.01)
        yield server
        server.shutdown()


@pytest.mark.parametrize("hashes", [["SHA-256"], ["MD5", "SHA-256"]])
def test_a_camera_that_offers_sha_256_is_not_said_to_refuse_the_password(porch, hashes):
    porch.hashes = hashes
    with pytest.raises(DeviceError, match="takes the password, but offers SHA-256 digests"):
        RtspCamera(porch.settings("/porch"))
    assert porch.failures == 0


def test_a_wrong_password_is_not_tried_again_until_its_file_is_saved(porch, eventually):
    porch.password.write_text("wrong")
    with closing(open_feed(porch.settings("/garden"), patience=0.03)) as feed:
        eventually(lambda: "refuses the user name or the password" in feed.fault())
        time.sleep(0.3)  # in which it would try thirty times
        assert porch.failures == 2
        porch.password.write_text("s3cret")
        eventually(lambda: "has no stream at that path" in feed.fault())


def test_a_frozen_stream_is_the_cameras_fault_and_not_the_visitors(office, photo, eventually):
    frozen = photo(9, 1)
    camera = StillCamera(None)
    camera.exposed_at, camera.read = 0.0, lambda: camera.skip() or frozen
    config = Config(camera=CameraSettings("visit.avi"), attempts=AttemptSettings(lockout_attempts=1))
    feed = LiveFeed(lambda _: camera, config.camera, patience=0.5)
    with assemble(config, office.folder.path, feed=feed) as kiosk, serving(kiosk):
        for claims in (1, 2):
            eventually(lambda: kiosk.state.phase == Phase.IDLE)
            kiosk.inbox.put(Typed("1001"))
            eventually(lambda claims=claims: len(office.store.log.read(Filter(kind="attempt"))) == claims)
    assert [each.entry.detail for each in office.store.log.read(Filter(kind="attempt"))] == ["interrupted"] * 2
    assert "camera: it repeats the same picture" in str(office.store.log.read(Filter(kind="door")))


def test_a_blank_stream_is_still_a_fault(eventually):
    camera = StillCamera(None)
    camera.exposed_at, camera.read = 0.0, lambda: camera.skip() or np.zeros((32, 32, 3), np.uint8)
    with closing(LiveFeed(lambda _: camera, CameraSettings(), patience=0.1)) as feed:
        eventually(lambda: "only black" in feed.fault())
        assert feed.latest is None
