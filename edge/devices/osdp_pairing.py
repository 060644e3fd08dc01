"""Agrees a key with a reader or a panel. It travels under OSDP's public default key, so it is never done unasked."""

import secrets
import threading
import time
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path

import osdp

from edge.config import BusSettings
from edge.devices.osdp_keys import KEY_BYTES, key_file, read_key, store_key
from edge.devices.osdp_link import ENFORCED, QUIET, RESTART_SECONDS, TEND_SECONDS, SerialPort, running
from edge.devices.osdp_panel import card_reader
from edge.errors import DeviceError

_PROOF_SECONDS = 10


def pair_reader(settings: BusSettings, state: Path, seconds: float) -> None:
    """The new key is on the disk before the reader has it, and replaces the old one once the reader has proved it."""
    final = key_file(state, "reader")
    offered = final.with_suffix(".offered")
    with closing(SerialPort(settings)) as port:
        if not offered.exists():  # or else the reader may have taken it in a pairing that was cut short
            store_key(offered, secrets.token_bytes(KEY_BYTES))
        key = read_key(offered)

        def has_taken_it(controller: osdp.ControlPanel) -> bool:
            note = controller.get_event(settings.address, timeout=-1)
            return isinstance(note, osdp.events.Notification) and note.active and not note.scbk_d

        def has_proved_it(controller: osdp.ControlPanel) -> bool:
            return controller.is_sc_active(settings.address)

        if not _keep_calling(port, port.peer(key, [osdp.LibFlag.EnableNotification]), has_taken_it, seconds):
            raise _failure("the reader took no key: is it in install mode")
        if not _keep_calling(port, port.peer(key, ENFORCED), has_proved_it, _PROOF_SECONDS):
            raise _failure("the reader lost its key: is it on")
    offered.replace(final)


def pair_panel(settings: BusSettings, state: Path, seconds: float) -> None:
    keyed = threading.Event()
    proved = threading.Event()

    def heard(command: osdp.Command) -> None:
        if isinstance(command, osdp.commands.Keyset):
            keyed.set()
        elif isinstance(command, osdp.commands.Notification) and keyed.is_set() and command.active:
            proved.set()

    with closing(SerialPort(settings)) as port:
        peer = port.peer(None, [osdp.LibFlag.InstallMode, osdp.LibFlag.EnableNotification])
        with running(card_reader(peer, key_file(state, "panel"), heard)):
            if not _comes_true(keyed.is_set, port, seconds):
                raise _failure("the panel set no usable key: is it told to")
            proved.wait(_PROOF_SECONDS)  # some panels go on with the session that they have


def _keep_calling(
    port: SerialPort, reader: osdp.PDInfo, done: Callable[[osdp.ControlPanel], bool], seconds: float
) -> bool:
    """Starts a new controller every few seconds, so that a reader may be powered on at any time."""
    deadline = time.monotonic() + seconds
    while (left := deadline - time.monotonic()) > 0:
        controller = osdp.ControlPanel([reader], QUIET)
        with running(controller):
            if _comes_true(partial(done, controller), port, min(left, RESTART_SECONDS)):
                return True
    return False


def _comes_true(done: Callable[[], bool], port: SerialPort, seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while not done():
        port.check()
        if time.monotonic() >= deadline:
            return False
        time.sleep(TEND_SECONDS)
    return True


def _failure(question: str) -> DeviceError:
    return DeviceError(f"{question}, and are the wires, the address and the speed right?")
