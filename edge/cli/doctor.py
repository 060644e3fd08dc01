"""facelatch doctor"""

import argparse
import os
import shutil
import time
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path

from edge.bundle.manifest import FORMAT
from edge.bundle.reader import Bundle
from edge.cli.log import describe_check
from edge.cli.options import add_state_options, config_of, state_of
from edge.config import Config
from edge.devices.bell_button import BellButton
from edge.devices.feeds import STARTING
from edge.devices.gpio_chip import find_header_chip
from edge.devices.live_feed import LiveFeed
from edge.devices.pins import GpioPins
from edge.devices.readers import CONNECTING, NOT_SECURE, Device, Inbox
from edge.devices.sources import open_feed
from edge.devices.speaker import play
from edge.devices.speech import Utterance, render
from edge.devices.tones import Tone
from edge.devices.wired import open_osdp_reader, open_panel, open_wiegand_reader
from edge.door.doorbell import why_not_naming, why_not_unlocking
from edge.door.liveness import ADD_PASSIVE_MODELS, missing_models
from edge.door.service import drives_lock, only_kiosk
from edge.errors import DeviceError, FacelatchError, NoStoreError
from edge.matching.selftest import self_test
from edge.site.checkup import check_people
from edge.site.sharing.background import NEEDS_NATS
from edge.site.sharing.membership import membership_of
from edge.site.sharing.overview import standing_of
from edge.site.site import Site
from edge.store.bundle_table import STARTER
from edge.web.kiosk.prompts import read_language
from edge.web.listening import LOOPBACK, check_certificate, check_port

_MOST_FINDINGS = 20
_READER_SECONDS, _PANEL_SECONDS, _GPIO_SECONDS = 5, 30, 1  # to connect; a panel is slow to retry a lost reader
_LEAST_FREE = 200 * 2**20
_SWAPS, _CONTROLLERS = Path("/proc/swaps"), Path("/sys/fs/cgroup/cgroup.controllers")


class Advice(Exception):
    """The part works, and could be better."""


class Failure(FacelatchError):
    """A failure that needs another remedy than the part's usual one."""

    def __init__(self, cause: str, remedy: str) -> None:
        super().__init__(cause)
        self.remedy = remedy


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Exit status: 0 if no part fails, and 1 otherwise. It never unlocks the door."
    add_state_options(parser)


def run(args: argparse.Namespace) -> int:
    config, state = config_of(args), state_of(args)
    checks: tuple[tuple[str, Callable[[Config, Path], str], str], ...] = (
        ("store", _store, "free some space, mend the modes, or restore a backup with facelatch people restore"),
        ("people", _people, "restore a backup, which mends only what is damaged, or enrol them again"),
        ("log", _log, "export it, find out who could write to the state folder, then facelatch log mark-breaks"),
        ("bundle", _bundle, "facelatch bundle rollback, or facelatch setup"),
        ("clock", _clock, "connect the door to a time server; until then people with any rule about time are refused"),
        ("swap", _swap, "run firmware_config/install.sh again and reboot, or turn the swap off"),
        ("camera", _camera, "check its cable and its lens cap, and [camera] in the config"),
        ("lock", _lock, "run firmware_config/install.sh again and reboot; check the pins in the config"),
        ("readers", _readers, "plug it in, and take its path from /dev/input/by-id"),
        ("osdp", _osdp, "check the reader's power, its A and B wires and [osdp_reader]; then facelatch pair reader"),
        ("wiegand", _wiegand, "check the pins in [wiegand], and that this user is in the group gpio"),
        ("panel", _panel, "check the A and B wires and [panel], and that the panel polls; then facelatch pair panel"),
        ("bell", _bell, "mend [doorbell] or its wiring; docs/doorbell.md has the limits"),
        ("screen", _screen, "mend screen.language, or choose another screen.port"),
        ("remote", _remote, "mend the certificate, key, address or port of remote_admin"),
        ("sound", _sound, "install espeak-ng and alsa-utils; take sound.device from aplay -L, and check sound.voice"),
        ("site", _site, "check the server and the owner; facelatch site server changes the address or the password"),
        ("mqtt", _mqtt, "check the broker's address, certificate and password"),
    )
    failed = False
    for name, check, remedy in checks:
        try:
            print(f"ok    {name:8}{check(config, state)}")
        except (Advice, NoStoreError) as advice:
            print(f"note  {name:8}{advice}")
        except (FacelatchError, OSError) as error:
            failed = True
            print(f"FAIL  {name:8}{error}\n{'':14}remedy: {error.remedy if isinstance(error, Failure) else remedy}")
    return int(failed)


def _store(config: Config, state: Path) -> str:
    with Site(state, config) as site:
        if (verdict := site.store.db.value("PRAGMA quick_check")) != "ok":
            raise FacelatchError(f"{site.folder.database} is damaged: {verdict}")
    if exposed := [path for path in (site.folder.database, site.folder.key) if path.stat().st_mode & 0o077]:
        raise FacelatchError(f"other users can read {exposed[0]}: chmod 600 it")
    if shutil.disk_usage(state).free < _LEAST_FREE:
        raise FacelatchError("the disk is nearly full, and a door that cannot log does not open")
    if copies := site.folder.set_asides():
        raise Advice(f"a restore has set aside {', '.join(map(str, copies))}: delete that when you are sure")
    return f"in {state}"


def _people(config: Config, state: Path) -> str:
    with Site(state, config) as site:
        findings, count = check_people(site.store), len(site.people())
    if findings:
        shown = [each.text for each in sorted(findings, key=lambda each: not each.grave)]
        more = f"; and {len(shown) - _MOST_FINDINGS} more" if len(shown) > _MOST_FINDINGS else ""
        raise (FacelatchError if any(each.grave for each in findings) else Advice)(
            "; ".join(shown[:_MOST_FINDINGS]) + more
        )
    return f"the records, photos and templates of {count} people are sound"


def _log(config: Config, state: Path) -> str:
    with Site(state, config) as site:
        checked = site.store.log.verify()
    if checked.breaks:
        raise Advice(describe_check(checked))
    return f"{checked.entries} entries are intact"


def _bundle(config: Config, state: Path) -> str:
    try:
        with Site(state, config) as site:
            installed, bundle = site.store.bundles.names()[0] != STARTER, site.store.bundles.current()
    except NoStoreError:
        installed, bundle = False, Bundle.read()
    if not installed and drives_lock(config):
        raise Failure("none is installed, so this door with a relay or a panel stays out of service", "facelatch setup")
    self_test(bundle)
    if missing := missing_models(config.attempts.liveness, bundle):
        raise Failure(missing, ADD_PASSIVE_MODELS)
    if not installed:
        raise Advice("the starter models pass their self-test, and are weak: facelatch setup installs better ones")
    if bundle.manifest.format < FORMAT:
        raise Advice(
            f"{bundle.name} passes its self-test, and is a format-{bundle.manifest.format} bundle, which turns many "
            "people away on another day: facelatch setup installs the recommended one"
        )
    if bundle.manifest.liveness is None:
        raise Advice(f"{bundle.name} passes its self-test, and lacks the passive check: {ADD_PASSIVE_MODELS}")
    return f"{bundle.name} passes its self-test"


def _clock(config: Config, state: Path) -> str:
    with Site(state, config) as site:
        if not site.clock.now().trusted:
            raise FacelatchError(f"it reads {time.strftime('%Y-%m-%d %H:%M')}, and has not been set or has gone back")
    return time.strftime("%Y-%m-%d %H:%M")


def _swap(config: Config, state: Path) -> str:
    if not _SWAPS.exists() or len(_SWAPS.read_text().splitlines()) <= 1:  # its first line is a heading
        return "none"
    if _CONTROLLERS.exists() and "memory" in _CONTROLLERS.read_text().split():
        return "the memory cgroup is on, so the service can keep faces out of it"
    cause = "faces can reach the swap, because the memory cgroup is off"
    if drives_lock(config):
        raise DeviceError(f"{cause}: cgroup_enable=memory is not in effect")
    raise Advice(cause)


def _unless_running(state: Path) -> None:
    try:
        with suppress(FileNotFoundError), only_kiosk(state):
            pass
    except DeviceError:
        raise Advice("the running kiosk holds it; see the health page, or stop the service to test it here") from None


def _camera(config: Config, state: Path) -> str:
    _unless_running(state)
    with closing(open_feed(config.camera, patience=1.5)) as feed:
        while feed.fault() == STARTING:
            time.sleep(0.05)
        start, frame = feed.now(), feed.latest
        while feed.fault() is None and feed.now() < start + 2:
            frame = feed.next(frame.time if frame else start) or frame
        if frame is None or (feed.fault() and isinstance(feed, LiveFeed)):
            raise DeviceError(str(feed.fault()).removeprefix("camera: "))
    return f"frames of {frame.pixels.shape[1]}x{frame.pixels.shape[0]}"


def _lock(config: Config, state: Path) -> str:
    if config.lock.relay is None and config.panel:
        return "the panel holds it"
    if config.lock.relay is None:
        raise Advice("simulated: set lock.relay in the config to drive a real one")
    if find_header_chip().keeps_outputs():
        raise DeviceError("a crash would leave the relay on: dtparam=strict_gpiod is not in effect")
    _unless_running(state)
    with closing(GpioPins(config.lock)) as pins:
        if pins.exit_pressed():
            raise DeviceError("the exit button reads as pressed; it must be a normally open switch to ground")
        return f"relay on GPIO {config.lock.relay} is off; the door reads as {'open' if pins.door_open() else 'closed'}"


def _readers(config: Config, state: Path) -> str:
    paths = *(each.path for each in config.claims.readers), *config.claims.keypads
    if missing := [path for path in paths if not os.access(path, os.R_OK)]:
        raise DeviceError(f"cannot read {missing[0]}")
    if not paths:
        return "none on USB" if config.osdp_reader or config.wiegand else "none; claims are typed"
    return f"{len(paths)} found"


def _osdp(config: Config, state: Path) -> str:
    if (settings := config.osdp_reader) is None:
        return "off"
    _unless_running(state)
    with closing(open_osdp_reader(settings, state, Inbox(time.monotonic), config.claims.roster_notation)) as reader:
        _await_connection(reader, _READER_SECONDS)
        time.sleep(0.5)  # for its status
        if reader.alarm:
            raise Failure(reader.alarm, "close the reader's case, and see that it sits on its mount")
    return f"a secure channel to the reader at address {settings.address} on {settings.port}"


def _wiegand(config: Config, state: Path) -> str:
    if (settings := config.wiegand) is None:
        return "off"
    _unless_running(state)
    with closing(open_wiegand_reader(settings, Inbox(time.monotonic))) as reader:
        _await_connection(reader, _GPIO_SECONDS)
    return f"listening on GPIO {settings.d0} and {settings.d1}; only a card shows that a reader is there"


def _panel(config: Config, state: Path) -> str:
    if (settings := config.panel) is None:
        return "off"
    _unless_running(state)
    with closing(open_panel(settings, state)) as panel:
        _await_connection(panel, _PANEL_SECONDS)
    return f"a secure channel to the panel, as address {settings.address} on {settings.port}"


def _await_connection(device: Device, seconds: float) -> None:
    """Only for what time can mend: a missing port or key fails at once."""
    deadline = time.monotonic() + seconds
    while problem := device.problem:
        if time.monotonic() >= deadline or not problem.endswith((CONNECTING, NOT_SECURE)):
            raise DeviceError(problem)
        time.sleep(0.05)


def _bell(config: Config, state: Path) -> str:
    if config.doorbell is None:
        return "off"
    with Site(state, config) as site:
        if problem := why_not_naming(verifier := site.models.verifier()):
            raise FacelatchError(problem)
    if problem := why_not_unlocking(config, verifier):
        raise FacelatchError(problem)
    if config.doorbell.button:
        _unless_running(state)
        with closing(BellButton(config.doorbell.button, Inbox(time.monotonic))) as button:
            if button.is_pressed:
                raise DeviceError("the button reads as pressed; it must be a normally open switch to ground")
    return "a known face alone unlocks" if config.doorbell.unlock else "it says who has come, and unlocks nothing"


def _screen(config: Config, state: Path) -> str:
    read_language(config.screen.language)
    if config.screen.enabled:
        check_port(LOOPBACK, config.screen.port, tls=False)
    with Site(state, config) as site:
        if (config.screen.enabled or config.remote_admin) and not site.preferences.has_password:
            raise Advice("nobody can sign in to the admin pages until you run facelatch password")
    return f"http://{LOOPBACK}:{config.screen.port}/" if config.screen.enabled else "off"


def _remote(config: Config, state: Path) -> str:
    if (remote := config.remote_admin) is None:
        return "off"
    check_certificate(remote)
    check_port(remote.address, remote.port, tls=True)
    return f"https://{remote.host_names[0]}:{remote.port}/admin"


def _sound(config: Config, state: Path) -> str:
    if not config.sound.enabled:
        return "off; a blind visitor needs sound.enabled"
    greeting, _ = read_language(config.screen.language).prompts["idle"]
    play(render(Utterance(Tone.TRY_AGAIN, greeting), config.screen.language, config.sound), config.sound.device)
    return f'played two beeps and "{greeting}" on the device {config.sound.device}'


def _site(config: Config, state: Path) -> str:
    with Site(state, config) as site:
        place, standing = membership_of(site.store), standing_of(site.store)
    if place is None or standing is None:
        return "this door is by itself"
    try:
        from edge.site.sharing.exchange import check_server
    except ModuleNotFoundError:
        raise Failure("nats-py is missing", NEEDS_NATS) from None
    check_server(place.server, place.site)
    if behind := [door.name for door in standing.doors if not door.has_latest]:
        raise Advice(f"the latest change has not reached {', '.join(behind)}")
    if standing.faults:
        raise Advice(f"the server answers now; last time: {'; '.join(standing.faults)}")
    return f"follows {standing.owner}" if standing.owner else "owns the roster, and every door has the latest change"


def _mqtt(config: Config, state: Path) -> str:
    if config.mqtt is None:
        return "off"
    from edge.devices.mqtt import make_client

    client, answers = make_client(config.mqtt), []
    client.on_connect = lambda _client, _data, _flags, reason, _properties: answers.append(reason)
    client.connect(config.mqtt.host, config.mqtt.port)
    for _ in range(10):
        if not answers:
            client.loop(0.5)
    client.disconnect()
    if not answers or answers[0].is_failure:
        raise DeviceError(f"the broker answers: {answers[0] if answers else 'nothing'}")
    return f"signed in to {config.mqtt.host}"
