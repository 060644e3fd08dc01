"""What an installer and a visitor do at the booted machine, and what they can see of it."""

import csv
import re
import subprocess
from pathlib import Path
from typing import NamedTuple

from tests.booted.films import films, sittings
from tests.booted.machine import Machine, until

PROJECT = Path(__file__).resolve().parents[2]
SHARED, GUEST = PROJECT.parent / "shared", Path(__file__).with_name("guest")
CONFIG, RELAY, ADA = "/etc/facelatch/kiosk.toml", 17, "1001"
_SOURCES = "edge", "export", "trainer", "firmware_config", "pyproject.toml", "README.md", "LICENSE"


class Change(NamedTuple):
    """Of the relay's line, as the guest's kernel saw it."""

    seconds: float
    unlocked: bool


class Door:
    def __init__(self, machine: Machine) -> None:
        self.machine, self.run = machine, machine.run
        self.is_a_pi = machine.architecture == "arm64"

    def install(self, options: str = "", commit: str | None = None) -> str:
        """The working tree, unless a commit is named."""
        pack = ["git", "archive", commit] if commit else ["tar", "--create", "--exclude=__pycache__"]
        source = subprocess.run([*pack, *_SOURCES], cwd=PROJECT, capture_output=True, check=True).stdout
        self.run("rm -rf facelatch; mkdir facelatch; tar -x -C facelatch", source)
        self.machine.write("/etc/apt/sources.list", "deb [trusted=yes] file:/supply/debs ./\n")
        # Compiling every module, and not only those that are imported, takes long under emulation.
        self.machine.write("/etc/pip.conf", "[global]\nno-index = true\nfind-links = /supply/wheels\ncompile = false\n")
        return self.run(f"DEBIAN_FRONTEND=noninteractive facelatch/firmware_config/install.sh {options}")

    def set_up(self) -> None:
        for model in SHARED.glob("models/*"):
            if re.search("yunet|sface|MiniFASNet", model.name):
                self.machine.write(f"models/{model.name}", model.read_bytes())
        self.run("facelatch setup --models models")

    def enrol(self) -> None:
        self.machine.write("ada.jpg", sittings(SHARED)[1].front.read_bytes())
        self.run(f"facelatch enroll ada ada.jpg --badge {ADA} --consent test")

    def wire(self) -> None:
        """Names the camera, the reader and the relay. Every other setting stays as it was installed."""
        self.machine.write("films.npz", films(SHARED))
        self.machine.write("camera.py", (GUEST / "camera.py").read_bytes())
        self.machine.write("/etc/systemd/system/camera.service", (GUEST / "camera.service").read_bytes())
        self.run("systemctl enable camera")
        without_a_gpu = "[Service]\nEnvironment=WLR_RENDERER=pixman\n"  # or cage crashes on qemu's display
        self.machine.write("/etc/systemd/system/facelatch-screen.service.d/qemu.conf", without_a_gpu)
        reader = self.run("ls /dev/input/by-id/usb-*-kbd").strip()
        settings = {"source": '"/dev/video0"', "badge_readers": f'["{reader}"]'}
        if self.is_a_pi:
            settings["relay"] = str(RELAY)
        text = self.run(f"cat {CONFIG}")
        for name, value in settings.items():
            text = re.sub(rf"^(# )?{name} = .*", f"{name} = {value}", text, count=1, flags=re.MULTILINE)
        self.machine.write(CONFIG, text)

    def unit(self, name: str, detail: str) -> str:
        return self.run(f"systemctl show --value --property {detail} {name}").strip()

    def await_service(self, after: str = "") -> None:
        """Until the door is in service, in another run than `after`."""

        def is_ready() -> bool:
            if (run := self.unit("facelatch", "InvocationID")) in (after, ""):
                return False
            said = self.run(f"journalctl --output cat _SYSTEMD_INVOCATION_ID={run}")
            return re.findall("^(ready|out of service)", said, re.MULTILINE)[-1:] == ["ready"]

        until(is_ready, "the door is in service")

    def wait(self, seconds: float) -> None:
        """By the guest's clock."""
        self.run(f"sleep {seconds}")

    def show_badge(self, number: str) -> None:
        self.machine.monitor(*(f"sendkey {key} 20" for key in (*number, "ret")))

    def relay(self) -> list[Change]:
        """Since the machine was switched on."""
        found = re.findall(rf"\[ *([\d.]+)\] header: GPIO {RELAY} is (\d)", self.machine.console)
        return [Change(float(seconds), level == "1") for seconds, level in found]

    def log(self, kind: str) -> list[dict[str, str]]:
        """The newest entry first."""
        return list(csv.DictReader(self.run(f"facelatch log export --kind {kind}").splitlines()))

    def doctor(self) -> tuple[int, str]:
        result = self.machine.attempt("facelatch doctor")
        return result.returncode, (result.stdout + result.stderr).decode()
