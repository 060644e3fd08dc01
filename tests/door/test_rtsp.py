"""Network cameras, against a real RTSP server on loopback."""

import os
import shutil
import subprocess
import sys
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import pytest
from msgspec.structs import replace

from benchmarks.rtsp_server import PROGRAMS, RtspServer
from edge.access.credentials import Typed
from edge.config import AttemptSettings, Config
from edge.devices.sources import open_feed
from edge.door.machine import Phase
from edge.door.service import assemble
from edge.store.log_filter import Filter
from tests.serving import serving
from trainer.demo_door import Visitor


@pytest.fixture
def start_server(tmp_path, photo, monkeypatch):
    """It shows ada, swaying or perfectly still."""
    if missing := [name for name in PROGRAMS if not shutil.which(name)]:
        pytest.skip(f"needs {' and '.join(missing)}")
    monkeypatch.setenv("OPENCV_FFMPEG_CAPTURE_OPTIONS", "")  # so that the camera's own are undone afterwards
    picture = Visitor(photo(5, 1)).picture
    with ExitStack() as stack:

        def start(still=False, tls=None):
            def scene(number):
                left = 0 if still else number % 50
                return picture[:, left : left + 416]

            encoding = "-g 3 -qp 0" if still else "-g 3 -crf 18"  # frequent key frames shorten each opening
            server = stack.enter_context(closing(RtspServer(tmp_path, scene, encoding, tls)))
            server.start()
            return server

        yield start


@contextmanager
def running(office, camera):
    config = Config(camera=camera, attempts=AttemptSettings(liveness=False))
    with assemble(config, office.folder.path) as kiosk, serving(kiosk):
        yield kiosk


def config_file(folder, camera):
    (folder / "kiosk.toml").write_text(f"[camera]\nsource='{camera.source}'\npassword_file='{camera.password_file}'")
    return folder / "kiosk.toml"


@pytest.mark.slow
def test_a_visit_succeeds_after_a_frozen_and_a_restarted_server(start_server, office, eventually):
    server = start_server()
    with running(office, server.settings) as kiosk:
        pins = kiosk.doorway._pins
        eventually(lambda: kiosk.state.phase == Phase.IDLE)
        server.freeze()
        eventually(lambda: "camera: it has stopped sending frames" in kiosk.state.faults)
        kiosk.inbox.put(Typed("1001"))
        eventually(kiosk.inbox._given.empty)
        server.thaw()
        eventually(lambda: kiosk.state.phase == Phase.IDLE)
        server.close()
        eventually(lambda: any("cannot reach 127.0.0.1" in fault for fault in kiosk.state.faults))
        server.start()
        eventually(lambda: kiosk.state.phase == Phase.IDLE)
        assert not pins.history
        kiosk.inbox.put(Typed("1001"))
        eventually(lambda: pins.unlocked)
    details = [str(each.entry.detail) for each in office.store.log.read(Filter(kind="door"))]
    assert any("cannot reach" in each for each in details) and not any("s3cret" in each for each in details)


def test_a_still_scene_is_no_fault_and_is_captured_once(start_server, certificate, eventually):
    camera = start_server(still=True, tls=(certificate.crt, certificate.key)).settings
    with closing(open_feed(replace(camera, source=camera.source.replace("rtsps", "RtspS")), patience=0.7)) as feed:
        first = eventually(lambda: feed.latest)
        eventually(lambda: feed.next(first.time) or feed.now() > first.time + 2)
        eventually(lambda: feed.fault() is None)
        assert feed.latest is first and feed.count > 1


def test_a_wrong_password_is_named_and_never_shown(start_server, office, tmp_path):
    camera = start_server().settings
    Path(camera.password_file).write_text("n0t-this-one")
    program = "import sys; from edge.cli.main import main; sys.exit(main(sys.argv[1:]))"
    arguments = "run", "--claim", "1001", "--config", config_file(tmp_path, camera), "--state", office.folder.path
    tracing = {"OPENCV_FFMPEG_LOGLEVEL": "56", "OPENCV_LOG_LEVEL": "DEBUG", "OPENCV_VIDEOIO_DEBUG": "1"}
    result = subprocess.run(
        [sys.executable, "-c", program, *arguments], env=os.environ | tracing, capture_output=True, text=True
    )
    assert result.returncode == 2 and "refuses the user name or the password" in result.stderr
    said = result.stdout + result.stderr + str(office.store.log.read(Filter(kind="door")))
    assert "n0t-this-one" not in said and "Authorization" not in said


def test_doctor_and_enrolment_use_the_stream(start_server, cli, tmp_path, monkeypatch):
    monkeypatch.setattr("edge.door.guided.PHOTOS", 1)
    config = config_file(tmp_path, start_server().settings)
    assert "ok    camera  frames of 416x360" in cli("doctor", "--config", config).out
    assert "added 1 photo to ada" in cli("enroll", "ada", "--add", "--camera", "--config", config).out
