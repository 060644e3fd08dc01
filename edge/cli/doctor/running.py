"""Checks of what is running: the door itself, and the units that the installer has set up."""

import subprocess
import time
from contextlib import suppress
from pathlib import Path

from edge.cli.doctor.verdicts import Advice, Failure
from edge.config import Config, load_config
from edge.door.enquiry import Condition, ask, checksum_of
from edge.door.service import only_kiosk
from edge.errors import DeviceError

RESTART = "sudo systemctl restart facelatch; journalctl -u facelatch says more"
_SYSTEMD = Path("/run/systemd/system")  # exists where systemd has booted the machine
_START_SECONDS = 12


def running_door(state: Path) -> Condition | None:
    """Gives None if no door runs, so that its devices can be tried. One that is starting is waited for."""
    with suppress(DeviceError):
        with suppress(FileNotFoundError), only_kiosk(state):
            pass
        return None
    deadline = time.monotonic() + _START_SECONDS
    try:
        while (door := ask(state)).is_starting and time.monotonic() < deadline:
            time.sleep(0.1)
    except DeviceError as error:
        raise Failure(str(error), RESTART) from error
    return door


def check_service(config: Config, state: Path) -> str:
    if config.role == "office" or (door := running_door(state)) is None:
        return _check_unit("facelatch", state) or "none is installed for this folder"
    if door.is_hung:
        raise Failure("the door is running, and has hung", RESTART)
    has_other_settings = door.settings != checksum_of(config)
    if door.faults:
        remedy = RESTART if has_other_settings else "mend that, and the door comes back by itself"
        raise Failure(f"the door is out of service: {'; '.join(door.faults)}", remedy)
    if has_other_settings:
        raise Advice("the door is in service, with other settings than these: sudo systemctl restart facelatch")
    return "the door is in service"


def check_display(config: Config, state: Path) -> str:
    return _check_unit("facelatch-screen", state) or "off; install.sh --screen starts the kiosk screen at boot"


def _check_unit(name: str, state: Path) -> str | None:
    """Gives None unless it is enabled, and `state` is the installed folder."""
    if not _SYSTEMD.exists() or (installed := load_config(None).state) is None:
        return None
    if Path(installed).resolve() != state.resolve():
        return None
    command = ["systemctl", "show", "--property=UnitFileState,ActiveState,SubState", f"{name}.service"]
    shown = subprocess.run(command, capture_output=True, text=True)
    if shown.returncode:
        raise DeviceError(f"systemd cannot be asked about {name}.service: {' '.join(shown.stderr.split())}")
    unit = dict(line.split("=", 1) for line in shown.stdout.splitlines())
    if unit["ActiveState"] == "active":
        return f"{name}.service is running"
    if unit["UnitFileState"] != "enabled":
        return None
    if unit["ActiveState"] == "inactive":
        raise Advice(f"{name}.service is stopped: sudo systemctl start {name}")
    raise DeviceError(f"{name}.service has not come up: it is {unit['ActiveState']} ({unit['SubState']})")
