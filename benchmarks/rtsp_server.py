"""A stand-in for a network camera, for the benchmark and the tests: MediaMTX on loopback, fed H.264 by ffmpeg."""

import base64
import hashlib
import itertools
import json
import signal
import socket
import subprocess
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path

from edge.arrays import Array
from edge.config import CameraSettings

PROGRAMS = ("mediamtx", "ffmpeg")
PASSWORD = ' s3cret@/?#%41+&\\"é '  # MediaMTX refuses one with a colon
RATE = 15  # frames a second, with a key frame each second unless `encoding` has its own -g
_START_SECONDS = 20


class RtspServer:
    """`scene` draws the frame of each number. With `tls`, a certificate and its key, `settings` names rtsps.

    It stamps RATE frames a second, and delivers `speed` times as many.
    """

    def __init__(
        self,
        folder: Path,
        scene: Callable[[int], Array],
        encoding: str = "-crf 18",
        tls: tuple[Path, Path] | None = None,
        speed: float = 1.0,
    ) -> None:
        self.scene = scene
        self._folder = folder
        self._encoding = encoding
        self._speed = speed
        self._running = ExitStack()
        with socket.create_server(("127.0.0.1", 0)) as plain, socket.create_server(("127.0.0.1", 0)) as secure:
            self._port, tls_port = plain.getsockname()[1], secure.getsockname()[1]
        digest = base64.b64encode(hashlib.sha256(PASSWORD.encode()).digest()).decode()
        config = {
            **dict.fromkeys(("rtmp", "hls", "webrtc", "srt"), False),
            "rtspAddress": f"127.0.0.1:{self._port}",
            "rtspTransports": ["tcp"],
            "authInternalUsers": [
                {"user": "any", "permissions": [{"action": "publish"}]},
                {"user": "door", "pass": f"sha256:{digest}", "permissions": [{"action": "read"}]},
            ],
            "paths": {"porch": {}},
        }
        if tls:
            config |= {"rtspEncryption": "optional", "rtspsAddress": f"127.0.0.1:{tls_port}"}
            config |= {"rtspServerCert": str(tls[0]), "rtspServerKey": str(tls[1])}
        (folder / "mediamtx.yml").write_text(json.dumps(config))
        (folder / "password").write_text(PASSWORD + "\n", encoding="utf-8")
        source = f"rtsps://door@127.0.0.1:{tls_port}/porch" if tls else f"rtsp://door@127.0.0.1:{self._port}/porch"
        self.settings = CameraSettings(source, password_file=str(folder / "password"))

    def start(self) -> None:
        with (self._folder / "mediamtx.log").open("w") as log:
            self._server = subprocess.Popen(["mediamtx", "mediamtx.yml"], cwd=self._folder, stdout=log, stderr=log)
        self._running.callback(_end, self._server)
        self._await("[RTSP]")
        height, width = self.scene(0).shape[:2]
        command = (
            f"ffmpeg -loglevel quiet -probesize 32 -f rawvideo -pix_fmt bgr24 -s {width}x{height} -r {RATE} -i - "
            f"-c:v libx264 -preset superfast -tune zerolatency -pix_fmt yuv420p -g {RATE} {self._encoding} "
            f"-f rtsp -rtsp_transport tcp rtsp://127.0.0.1:{self._port}/porch"
        )
        encoder = subprocess.Popen(command.split(), stdin=subprocess.PIPE)
        filming = threading.Thread(target=self._film, args=(encoder,))
        filming.start()
        self._running.callback(filming.join)
        self._running.callback(_end, encoder)
        self._await("is publishing")

    def freeze(self) -> None:
        """The connections stay open, and the encoder's frames pile up until `thaw`."""
        self._server.send_signal(signal.SIGSTOP)

    def thaw(self) -> None:
        self._server.send_signal(signal.SIGCONT)

    def close(self) -> None:
        self._running.close()

    def _await(self, words: str) -> None:
        deadline = time.monotonic() + _START_SECONDS
        while words not in (log := (self._folder / "mediamtx.log").read_text()):
            if time.monotonic() > deadline or self._server.poll() is not None:
                raise RuntimeError(f"the RTSP server did not start: {log}")
            time.sleep(0.02)

    def exposed_at(self, number: int) -> float:
        """A frame that waits for the encoder is as old as if it had been drawn on time."""
        return self._began + number / (RATE * self._speed)

    def _film(self, encoder: "subprocess.Popen[bytes]") -> None:
        assert encoder.stdin
        self._began = time.monotonic()
        with suppress(BrokenPipeError), encoder.stdin:
            for number in itertools.count():
                time.sleep(max(self.exposed_at(number) - time.monotonic(), 0))
                encoder.stdin.write(self.scene(number).tobytes())
                encoder.stdin.flush()


def _end(process: "subprocess.Popen[bytes]") -> None:
    process.kill()
    process.wait()
