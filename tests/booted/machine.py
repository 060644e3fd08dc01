"""A machine in qemu, with no way out to any network."""

import os
import socket
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

_BOARDS = {
    "arm64": ("qemu-system-aarch64 -M virt -cpu cortex-a72 -dtb pi.dtb", "ttyAMA0"),
    "amd64": ("qemu-system-x86_64 -M q35 -cpu Nehalem -vga none", "ttyS0"),
}
_DEVICES = "virtio-rng-pci", "virtio-gpu-pci", "i6300esb", "qemu-xhci", "usb-kbd", "virtio-net-pci,netdev=net,romfile="
_KERNEL_OPTIONS = (
    "printk.time=1 panic=1 mitigations=off kpti=0 norandmaps"  # the last three spare the emulator much work
)
_SSH = (
    "ssh -q -F none -i key -o BatchMode=yes -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null "
    "-o ConnectTimeout=60 -o ControlMaster=auto -o ControlPath=ssh.sock -o ControlPersist=yes"
)


T = TypeVar("T")


def until(condition: Callable[[], T], what: str, seconds: float = 900) -> T:
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"it never happened: {what}"
        time.sleep(0.5)
    return result


class Machine:
    """Its files are in the current folder, since a socket's path must be short."""

    def __init__(self, architecture: str, disk: Path) -> None:
        self.architecture, self.disk, self._console = architecture, disk, disk.with_suffix(".log")
        self._qemu: subprocess.Popen[bytes] | None = None
        self._port = 0

    def switch_on(self, *, counted: bool = False) -> None:
        """On a `counted` clock each instruction takes a nanosecond, however slow or busy the host is."""
        with socket.create_server(("127.0.0.1", 0)) as listener:
            self._port = listener.getsockname()[1]
        board, console = _BOARDS[self.architecture]
        command = ["nice", *board.split(), "-accel", "tcg", "-smp", "1", "-m", "2048", "-display", "none", "-no-reboot"]
        command += ["-kernel", "vmlinuz", "-initrd", "initrd", "-append", f"console={console} {_KERNEL_OPTIONS}"]
        command += ["-drive", f"file={self.disk},format=raw,if=virtio"]
        command += ["-drive", "file=supply.img,format=raw,if=virtio,readonly=on"]
        command += ["-netdev", f"user,id=net,restrict=on,hostfwd=tcp:127.0.0.1:{self._port}-:22"]
        command += ["-serial", f"file:{self._console}", "-monitor", "unix:monitor.sock,server,nowait"]
        command += [word for device in _DEVICES for word in ("-device", device)]
        if counted:
            command += ["-icount", "shift=0"]
        self._qemu = subprocess.Popen(command, stdin=subprocess.DEVNULL)

    def boot(self, *, counted: bool = False) -> None:
        self.switch_on(counted=counted)
        until(self._answers, "the machine boots")

    def _answers(self) -> bool:
        assert self._qemu and self._qemu.poll() is None, f"qemu has ended: see {self._console}"
        return self.attempt("true").returncode == 0

    def wait_until_off(self) -> None:
        assert self._qemu
        self._qemu.wait(3600)

    def shut_down(self) -> None:
        self.attempt("systemctl poweroff")
        self.wait_until_off()

    def cut_power(self) -> None:
        """What the guest has not yet handed to its disk is lost."""
        if self._qemu:
            self._qemu.kill()
            self._qemu.wait()
        Path("ssh.sock").unlink(missing_ok=True)

    def attempt(self, command: str, given: bytes = b"") -> subprocess.CompletedProcess[bytes]:
        ssh = [*_SSH.split(), "-p", str(self._port), "root@127.0.0.1", command]
        return subprocess.run(ssh, input=given, capture_output=True, timeout=3600)

    def run(self, command: str, given: bytes = b"") -> str:
        result = self.attempt(f"set -e; {command}", given)
        assert result.returncode == 0, f"{command}: {os.fsdecode(result.stdout[-3000:] + result.stderr[-3000:])}"
        return result.stdout.decode()

    def write(self, path: str, content: str | bytes) -> None:
        self.run(f"install -D -m 644 /dev/stdin {path}", content.encode() if isinstance(content, str) else content)

    @property
    def console(self) -> str:
        return self._console.read_text(errors="replace")

    def monitor(self, *commands: str) -> None:
        with socket.socket(socket.AF_UNIX) as monitor:
            monitor.connect("monitor.sock")
            for line in (*(f"{command}\n" for command in commands), ""):
                heard = b""
                while not heard.endswith(b"(qemu) "):
                    heard += monitor.recv(4096)
                monitor.sendall(line.encode())
