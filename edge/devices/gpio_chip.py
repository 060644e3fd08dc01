"""Finds the GPIO chip that owns a Pi's header. Its number changes with the model and the kernel."""

import sys
from contextlib import chdir, suppress
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from edge.errors import DeviceError

DEVICES = Path("/dev")
MODULES = Path("/sys/module")
# The chip's label on a Pi 5, a Pi 4 and the older ones, and the kernel module that drives it.
_DRIVERS = {"pinctrl-rp1": "pinctrl_rp1", "pinctrl-bcm2711": "pinctrl_bcm2835", "pinctrl-bcm2835": "pinctrl_bcm2835"}
_NOT_FOUND = f"no GPIO chip that this user can open is labelled {' or '.join(_DRIVERS)}"


class HeaderChip(NamedTuple):
    number: int
    driver: str

    def keeps_outputs(self) -> bool:
        """Whether a dead process's output stays at its level. dtparam=strict_gpiod changes this driver alone."""
        setting = MODULES / self.driver / "parameters/persist_gpio_outputs"
        return setting.exists() and setting.read_text().strip() != "N"


def load_lgpio() -> Any:
    """Its import makes a pipe in the current folder, which it keeps open and never removes."""
    if lgpio := sys.modules.get("lgpio"):
        return lgpio
    try:
        with TemporaryDirectory() as folder, chdir(folder):
            return import_module("lgpio")
    except ImportError as error:
        raise DeviceError(f"the GPIO library is missing: {error}") from error


def find_header_chip() -> HeaderChip:
    lgpio = load_lgpio()
    for path in _chips():
        number = int(path.name.removeprefix("gpiochip"))
        with suppress(lgpio.error):  # another chip may be closed to this user
            handle = lgpio.gpiochip_open(number)
            try:
                _status, _lines, _name, label = lgpio.gpio_get_chip_info(handle)
            finally:
                lgpio.gpiochip_close(handle)
            if label in _DRIVERS:
                return HeaderChip(number, _DRIVERS[label])
    raise DeviceError(_NOT_FOUND)


def find_header_path() -> str:
    """The same chip, for a door that has gpiod and may lack lgpio."""
    import gpiod

    for path in _chips():
        with suppress(OSError), gpiod.Chip(str(path)) as chip:
            if chip.get_info().label in _DRIVERS:
                return str(path)
    raise DeviceError(_NOT_FOUND)


def _chips() -> list[Path]:
    return sorted(DEVICES.glob("gpiochip[0-9]*"))
