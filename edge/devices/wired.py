"""Opens the devices whose libraries are extras. Each is imported only by a door that has it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from edge.config import OsdpReaderSettings, PanelSettings, Radix, WiegandSettings
from edge.devices.panel import Panel
from edge.devices.readers import Inbox, Reader
from edge.errors import DeviceError


@contextmanager
def from_extra(extra: str) -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        remedy = f'run firmware_config/install.sh again, or pip install ".[{extra}]" in the facelatch folder'
        raise DeviceError(f"the {extra} extra is missing ({error}): {remedy}") from error


def open_osdp_reader(settings: OsdpReaderSettings, state: Path, inbox: Inbox, roster: Radix) -> Reader:
    with from_extra("osdp"):
        from edge.devices.osdp_reader import OsdpReader
    return OsdpReader(settings, state, inbox, roster)


def open_wiegand_reader(settings: WiegandSettings, inbox: Inbox) -> Reader:
    with from_extra("wiegand"):
        from edge.devices.wiegand_reader import WiegandReader
    return WiegandReader(settings, inbox)


def open_panel(settings: PanelSettings, state: Path) -> Panel:
    with from_extra("osdp"):
        from edge.devices.osdp_panel import OsdpPanel
    return OsdpPanel(settings, state)
