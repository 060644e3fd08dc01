"""Agrees a key with a reader or a panel. It travels under OSDP's public default key, so it is never done unasked."""

import secrets
import threading
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import osdp

from edge.config import BusSettings
from edge.devices.osdp_keys import KEY_BYTES, key_file, read_key, store_key
from edge.devices.osdp_link import ENFORCED, QUIET, TEND_SECONDS, SerialPort, running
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
        giving = osdp.ControlPanel([port.peer(key, [osdp.LibFlag.EnableNotification])], QUIET)

        def has_taken_it() -> bool:
            note = giving.get_event(settings.address, timeout=-1)
            return isinstance(note, osdp.events.Notification) and note.active and not note.scbk_d

        with running(giving):
            _await(has_taken_it, port, seconds, "the reader took no key: is it in install mode")
        proving = osdp.ControlPanel([port.peer(key, ENFORCED)], QUIET)
        with running(proving):
            _await(
                lambda: proving.is_sc_active(settings.address),
                port,
                _PROOF_SECONDS,
                "the reader lost its key: is it on",
            )
    offered.replace(final)


def pair_panel(settings: BusSettings, state: Path, seconds: float) -> None:
    keyed, proved = threading.Event(), threading.Event()

    def heard(command: osdp.Command) -> None:
        if isinstance(command, osdp.commands.Keyset):
            keyed.set()
        elif isinstance(command, osdp.commands.Notification) and keyed.is_set() and command.active:
            proved.set()

    with closing(SerialPort(settings)) as port:
        peer = port.peer(None, [osdp.LibFlag.InstallMode, osdp.LibFlag.EnableNotification])
        with running(card_reader(peer, key_file(state, "panel"), heard)):
            _await(keyed.is_set, port, seconds, "the panel set no usable key: is it told to")
            proved.wait(_PROOF_SECONDS)  # some panels go on with the session that they have


def _await(done: Callable[[], bool], port: SerialPort, seconds: float, question: str) -> None:
    deadline = time.monotonic() + seconds
    while not done():
        port.check()
        if time.monotonic() >= deadline:
            raise DeviceError(f"{question}, and are the wires, the address and the speed right?")
        time.sleep(TEND_SECONDS)
