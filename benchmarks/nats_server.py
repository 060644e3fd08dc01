"""A NATS server of one's own on loopback, for the benchmark and the tests."""

import os
import shutil
import socket
import subprocess
import time
from pathlib import Path

PROGRAM = shutil.which("nats-server", path=f"{os.environ['PATH']}:/usr/sbin")


class NatsServer:
    def __init__(self, folder: Path, *options: str | Path) -> None:
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port: int = free.getsockname()[1]
        self.folder, self.url = folder, f"nats://127.0.0.1:{self.port}"
        self._options = options or ("--jetstream", "--store_dir", folder)
        self.start()

    def start(self) -> None:
        assert PROGRAM
        command = [PROGRAM, *map(str, self._options), "--addr", "127.0.0.1", "--port", str(self.port)]
        self._process = subprocess.Popen(command, stderr=subprocess.DEVNULL)
        while self._process.poll() is None:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", self.port)) == 0:
                    return
            time.sleep(0.01)
        raise RuntimeError("nats-server does not start")

    def close(self) -> None:
        """As a power cut would."""
        self._process.kill()
        self._process.wait()
