"""Checks of the machine and of what is wired to it."""

import os
import time
from contextlib import closing
from pathlib import Path

from edge.cli.doctor.running import running_door
from edge.cli.doctor.verdicts import Advice, Failure
from edge.config import Config
from edge.devices.bell_button import BellButton
from edge.devices.feeds import STARTING
from edge.devices.gpio_chip import find_header_chip
from edge.devices.live_feed import LiveFeed
from edge.devices.pins import GpioPins
from edge.devices.readers import CONNECTING, NOT_SECURE, Alarm, Device, Inbox
from edge.devices.sources import open_feed
from edge.devices.speaker import play
from edge.devices.speech import Utterance, render
from edge.devices.tones import Tone
from edge.devices.wired import open_osdp_reader, open_panel, open_wiegand_reader
from edge.door.doorbell import why_not_naming, why_not_unlocking
from edge.door.enquiry import Condition
from edge.door.service import drives_lock
from edge.errors import DeviceError, FacelatchError
from edge.site.site import Site
from edge.web.kiosk.prompts import read_language

_READER_SECONDS = 5  # a reader gets this long to connect
_PANEL_SECONDS = 30  # a panel is slow to retry a lost reader
_GPIO_SECONDS = 1
_SWAPS = Path("/proc/swaps")
_CONTROLLERS = Path("/sys/fs/cgroup/cgroup.controllers")


def check_swap(config: Config, state: Path) -> str:
    if not _SWAPS.exists() or len(_SWAPS.read_text().splitlines()) <= 1:  # its first line is a heading
        return "none"
    if _CONTROLLERS.exists() and "memory" in _CONTROLLERS.read_text().split():
        return "the memory cgroup is on, so the service can keep faces out of it"
    cause = "faces can reach the swap, because the memory cgroup is off"
    if drives_lock(config):
        raise DeviceError(f"{cause}: cgroup_enable=memory is not in effect")
    raise Advice(cause)


def check_camera(config: Config, state: Path) -> str:
    if door := _ask_about("camera", state):
        if door.frame_size is None:
            raise DeviceError("it has sent no frame yet")
        return f"frames of {door.frame_size[0]}x{door.frame_size[1]}"
    with closing(open_feed(config.camera, patience=1.5)) as feed:
        while feed.fault() == STARTING:
            time.sleep(0.05)
        start = feed.now()
        frame = feed.latest
        while feed.fault() is None and feed.now() < start + 2:
            frame = feed.next(frame.time if frame else start) or frame
        if frame is None or (feed.fault() and isinstance(feed, LiveFeed)):
            raise DeviceError(str(feed.fault()).removeprefix("camera: "))
    return f"frames of {frame.pixels.shape[1]}x{frame.pixels.shape[0]}"


def check_lock(config: Config, state: Path) -> str:
    if config.lock.relay is None and config.panel:
        return "the panel holds it"
    if config.lock.relay is None:
        raise Advice("simulated: set lock.relay in the config to drive a real one")
    if find_header_chip().keeps_outputs():
        raise DeviceError("a crash would leave the relay on: dtparam=strict_gpiod is not in effect")
    if door := _ask_about("lock", state):
        is_on = door.is_unlocked
        is_pressed = door.is_exit_pressed
        is_open = door.is_open
    else:
        with closing(GpioPins(config.lock)) as pins:
            is_on = False
            is_pressed = pins.exit_pressed()
            is_open = pins.door_open()
    if is_pressed:
        raise DeviceError("the exit button reads as pressed; it must be a normally open switch to ground")
    relay = f"relay on GPIO {config.lock.relay} is {'on' if is_on else 'off'}"
    return f"{relay}; the door reads as {'open' if is_open else 'closed'}"


def check_readers(config: Config, state: Path) -> str:
    paths = *(each.path for each in config.claims.readers), *config.claims.keypads
    if missing := [path for path in paths if not os.access(path, os.R_OK)]:
        raise DeviceError(f"cannot read {missing[0]}")
    if not paths:
        return "none on USB" if config.osdp_reader or config.wiegand else "none; claims are typed"
    _ask_about("readers", state)
    return f"{len(paths)} found"


def check_osdp(config: Config, state: Path) -> str:
    if (settings := config.osdp_reader) is None:
        return "off"
    if door := _ask_about("osdp", state):
        alarm = Alarm.TAMPER if door.has_reader_tamper else None
    else:
        with closing(open_osdp_reader(settings, state, Inbox(time.monotonic), config.claims.roster_notation)) as reader:
            _await_connection(reader, _READER_SECONDS)
            time.sleep(0.5)  # the reader needs that long to give its status
            alarm = reader.alarm
    if alarm:
        raise Failure(alarm, "close the reader's case, and see that it sits on its mount")
    return f"a secure channel to the reader at address {settings.address} on {settings.port}"


def check_wiegand(config: Config, state: Path) -> str:
    if (settings := config.wiegand) is None:
        return "off"
    if not _ask_about("wiegand", state):
        with closing(open_wiegand_reader(settings, Inbox(time.monotonic))) as reader:
            _await_connection(reader, _GPIO_SECONDS)
    return f"listening on GPIO {settings.d0} and {settings.d1}; only a card shows that a reader is there"


def check_panel(config: Config, state: Path) -> str:
    if (settings := config.panel) is None:
        return "off"
    if not _ask_about("panel", state):
        with closing(open_panel(settings, state)) as panel:
            _await_connection(panel, _PANEL_SECONDS)
    return f"a secure channel to the panel, as address {settings.address} on {settings.port}"


def check_bell(config: Config, state: Path) -> str:
    if config.doorbell is None:
        return "off"
    with Site(state, config) as site:
        verifier = site.models.verifier()
        if problem := why_not_naming(verifier):
            raise FacelatchError(problem)
    if problem := why_not_unlocking(config, verifier):
        raise FacelatchError(problem)
    if config.doorbell.button:
        if door := running_door(state):
            is_pressed = door.is_bell_pressed
        else:
            with closing(BellButton(config.doorbell.button, Inbox(time.monotonic))) as button:
                is_pressed = button.is_pressed
        if is_pressed:
            raise DeviceError("the button reads as pressed; it must be a normally open switch to ground")
    return "a known face alone unlocks" if config.doorbell.unlock else "it says who has come, and unlocks nothing"


def check_sound(config: Config, state: Path) -> str:
    if not config.sound.enabled:
        return "off; a blind visitor needs sound.enabled"
    greeting, _ = read_language(config.screen.language).prompts["idle"]
    play(render(Utterance(Tone.TRY_AGAIN, greeting), config.screen.language, config.sound), config.sound.device)
    return f'played two beeps and "{greeting}" on the device {config.sound.device}'


def _ask_about(part: str, state: Path) -> Condition | None:
    """A running door holds its devices, so it is asked, and its problem with that part is raised."""
    door = running_door(state)
    if door and part in door.problems:
        raise DeviceError(door.problems[part].removeprefix(f"{part}: "))
    return door


def _await_connection(device: Device, seconds: float) -> None:
    """Only for what time can mend: a missing port or key fails at once."""
    deadline = time.monotonic() + seconds
    while problem := device.problem:
        if time.monotonic() >= deadline or not problem.endswith((CONNECTING, NOT_SECURE)):
            raise DeviceError(problem)
        time.sleep(0.05)
