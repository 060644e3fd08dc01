"""Puts a kiosk together from its settings, and keeps it running."""

import math
import signal
import threading
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from edge.access.credentials import BadgeRead, Ring, Typed
from edge.bundle.reader import Bundle
from edge.config import Config, ReaderSettings
from edge.devices.bell_button import BellButton
from edge.devices.cameras import is_camera
from edge.devices.feeds import Feed
from edge.devices.gpio_chip import load_lgpio
from edge.devices.mqtt import HomeAssistant
from edge.devices.pins import GpioPins, SimulatedPins
from edge.devices.readers import Inbox, Reader, UsbReader, read_terminal
from edge.devices.replay import Replay
from edge.devices.rtsp_address import is_rtsp
from edge.devices.sources import open_feed
from edge.devices.wired import open_osdp_reader, open_panel, open_wiegand_reader
from edge.door.condition import Attached, condition_of
from edge.door.connection import Connection
from edge.door.doorway import Doorway
from edge.door.enquiry import answering, checksum_of
from edge.door.feedback import give_feedback
from edge.door.handover import Handover
from edge.door.kiosk import Kiosk
from edge.door.machine import Phase
from edge.door.reporting import report
from edge.errors import DeviceError, FacelatchError
from edge.locks import locked


def drives_relay(config: Config) -> bool:
    """A recording never drives a real lock."""
    return config.lock.relay is not None and is_camera(config.camera.source)


def drives_lock(config: Config) -> bool:
    """Whether the door drives a real lock, through a relay or through a panel."""
    return drives_relay(config) or (config.panel is not None and is_camera(config.camera.source))


@contextmanager
def assemble(config: Config, state: Path, bundle: Bundle | None = None, feed: Feed | None = None) -> Iterator[Kiosk]:
    live = is_camera(config.camera.source)
    settings = checksum_of(config)
    rules = config.attempts if config.attempts.liveness is not None else replace(config.attempts, liveness=live)
    if Path(str(config.camera.source)).is_dir() and not live:  # each photo is one capture
        rules = replace(rules, look_seconds=0, hint_seconds=0)
    config = replace(config, attempts=rules)
    with ExitStack() as stack:
        state.mkdir(mode=0o700, parents=True, exist_ok=True)
        stack.enter_context(only_kiosk(state))
        if live and (config.lock.relay or (config.doorbell and config.doorbell.button)):
            with suppress(DeviceError):  # the pins say so, if it is missing
                load_lgpio()  # it changes the current folder, so it goes before any other thread starts
        feed = feed or open_feed(config.camera)
        stack.callback(feed.close)
        connection = Connection(state, config, feed.now, bundle)
        pins = GpioPins(config.lock) if drives_relay(config) else SimulatedPins(feed.now)
        doorway = Doorway(
            pins, config.lock, feed.now, connection.starter_fault if drives_lock(config) else lambda: None
        )
        stack.callback(doorway.close)
        if not isinstance(feed, Replay):
            doorway.start()
        kiosk = Kiosk(config, connection, feed, doorway, Inbox(feed.now))
        stack.callback(connection.close)
        if config.mqtt and live:
            has_button = config.doorbell and config.doorbell.mqtt_button
            home = HomeAssistant(config.mqtt, partial(kiosk.inbox.put, Ring("Home Assistant")) if has_button else None)
            kiosk.listeners.append(partial(report, stack.enter_context(closing(home))))
            kiosk.can_announce = home.is_connected
        if live:
            attached = _attach_devices(kiosk, state, stack)
            stack.enter_context(answering(state, partial(condition_of, kiosk, attached, settings, feed.now())))
        try:
            yield kiosk
        except (KeyboardInterrupt, FacelatchError):
            kiosk.last_run.end()
            raise
        kiosk.last_run.end()


def _attach_devices(kiosk: Kiosk, state: Path, stack: ExitStack) -> Attached:
    config = kiosk.config
    inbox = kiosk.inbox
    roster = kiosk.config.claims.roster_notation
    attached = Attached()

    def attach(part: str, reader: Reader) -> None:
        attached.devices.append((part, reader))
        kiosk.readers.append(stack.enter_context(closing(reader)))
        kiosk.listeners.append(partial(give_feedback, reader))

    for settings in config.claims.readers:
        attach("readers", UsbReader(settings, BadgeRead, inbox, roster))
    for path in config.claims.keypads:
        attach("readers", UsbReader(ReaderSettings(path), Typed, inbox, roster))
    if config.osdp_reader:
        attach("osdp", open_osdp_reader(config.osdp_reader, state, inbox, roster))
    if config.wiegand:
        attach("wiegand", open_wiegand_reader(config.wiegand, inbox))
    if config.doorbell and config.doorbell.button:
        attached.bell = stack.enter_context(closing(BellButton(config.doorbell.button, inbox)))
    if config.panel:
        kiosk.handover = Handover(kiosk, stack.enter_context(closing(open_panel(config.panel, state))), config.panel)
        attached.devices.append(("panel", kiosk.handover.panel))
    return attached


@contextmanager
def only_kiosk(state: Path) -> Iterator[None]:
    with locked(state, wait=False) as is_ours:
        if not is_ours:
            raise DeviceError(f"a kiosk is already running on {state}")
        yield


@contextmanager
def until_terminated() -> Iterator[threading.Event]:
    """Turns SIGTERM into an orderly stop: by default Python would leave the relay as it is."""
    stop = threading.Event()
    before = signal.signal(signal.SIGTERM, lambda *_: stop.set())
    try:
        yield stop
    finally:
        signal.signal(signal.SIGTERM, before)


def serve(kiosk: Kiosk, stop: threading.Event) -> None:
    """Runs the door until stopped.

    The watchdog is fed only while this loop turns, and a camera of this machine sends frames.

    A restart cannot mend a network camera, and would try a password again that it has refused.
    """
    read_terminal(kiosk.inbox)
    watchdog = kiosk.doorway.watchdog
    needs_frames = not is_rtsp(kiosk.config.camera.source)
    watchdog.ready()
    count = kiosk.feed.count
    fed = -math.inf
    while not stop.is_set():
        kiosk.step()
        if (kiosk.feed.count != count or not needs_frames) and kiosk.feed.now() - fed >= 1:
            count = kiosk.feed.count
            fed = kiosk.feed.now()
            watchdog.note_progress()


def play(kiosk: Kiosk, claims: Iterable[str], stop: threading.Event) -> None:
    """Makes each claim in turn, and sees it through to a locked door."""
    feed = kiosk.feed

    def step() -> None:
        if isinstance(feed, Replay) and kiosk.state.phase in (Phase.OPEN, Phase.DENIED, Phase.LOCKED_OUT, Phase.PIN):
            feed.wait(kiosk.state.deadline - feed.now())
        kiosk.step(0 if isinstance(feed, Replay) else 0.05)

    def at_rest() -> bool:
        return stop.is_set() or (kiosk.state.phase in (Phase.IDLE, Phase.OUT_OF_SERVICE) and not kiosk.state.starting)

    def see_through() -> None:
        step()
        while not at_rest():
            step()

    def played_out() -> bool:
        return isinstance(feed, Replay) and feed.ended and not feed.failure

    see_through()
    for claim in claims:
        if stop.is_set() or played_out():
            return
        if kiosk.state.faults:
            break
        kiosk.inbox.put(Typed(claim))
        see_through()
    step()
    if kiosk.state.faults and not played_out():
        raise DeviceError("; ".join(kiosk.state.faults))
