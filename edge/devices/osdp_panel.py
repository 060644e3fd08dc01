"""The door as a reader on a panel's OSDP bus. OSDP has no verdict, so the answer is read from the reader's light."""

import math
import threading
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import osdp
from osdp import Capability, LEDColor, commands, events

from edge.access.card_formats import FORMATS
from edge.access.credentials import Bits
from edge.config import PanelSettings
from edge.devices.osdp_keys import read_key, store_key
from edge.devices.osdp_link import ENFORCED, QUIET, Link, SerialPort, running
from edge.devices.osdp_refused_lights import RefusedLights
from edge.devices.panel import PanelAnswer
from edge.devices.readers import Alarm
from edge.errors import DeviceError

_CAPABILITIES = osdp.PDCapabilities(
    [(Capability.CardDataFormat, 1, 0), (Capability.LEDControl, 4, 1), (Capability.AudibleControl, 2, 1)]
)
_ANSWERS = {LEDColor.Green: PanelAnswer.GRANTED, LEDColor.Red: PanelAnswer.DENIED}


def card_reader(
    peer: osdp.PDInfo, key_file: Path, heard: Callable[[osdp.Command], osdp.Command | None]
) -> osdp.PeripheralDevice:
    """It stores a key that the panel sets, and keeps the address and the speed of the config."""

    def obey(command: osdp.Command) -> osdp.Command | None:
        if isinstance(command, commands.Comset):
            raise osdp.NakError(osdp.NakCode.Record)
        if isinstance(command, commands.Keyset):
            try:
                store_key(key_file, command.data)
            except (DeviceError, OSError):  # so the panel stays with the key that it had
                raise osdp.NakError(osdp.NakCode.Record) from None
        return heard(command)

    return osdp.PeripheralDevice(peer, _CAPABILITIES, QUIET, obey)


class OsdpPanel(Link):
    """Its own thread drops a late card, whatever the door's loop is doing."""

    def __init__(self, settings: PanelSettings, state: Path) -> None:
        self._settings = settings
        self.answer: PanelAnswer | None = PanelAnswer.NOT_DELIVERED
        self._reader: osdp.PeripheralDevice | None = None
        self._guard = threading.RLock()  # libosdp's handlers never take it: they hold libosdp's own lock
        self._delivered = False
        self._tampered = False
        self._deadline = math.inf
        self._resting_colour: LEDColor | None = None
        super().__init__("panel", settings, state)

    @property
    def alarm(self) -> Alarm | None:
        return Alarm.PANEL_OFFLINE if self.offline else None

    def present(self, card: Bits) -> None:
        size = math.ceil(len(card) / 8)
        is_wiegand = any(layout.length == len(card) for layout in FORMATS.values())
        read = events.CardRead(
            format=osdp.CardFormat.Wiegand if is_wiegand else osdp.CardFormat.Unspecified,
            data=int(card.ljust(8 * size, "0"), 2).to_bytes(size),
            bits=len(card),
        )
        with self._guard:
            self._delivered = False
            self._deadline = time.monotonic() + self._settings.deliver_seconds
            self.answer = None
            if not (self._reader and self._reader.is_sc_active() and self._reader.submit_event(read)):
                self.withdraw()

    def withdraw(self) -> None:
        with self._guard:
            if self.answer is None and self._reader:
                self._reader.flush_events()
            if self.answer is None:
                self.answer = PanelAnswer.NONE if self._delivered else PanelAnswer.NOT_DELIVERED

    def report_tamper(self, tampered: bool) -> None:
        self._tampered = tampered

    def _session(self, port: SerialPort, key: bytes) -> None:
        reader = card_reader(port.peer(key, ENFORCED), self._key_file, self._heard)
        reader.set_event_completion_handler(self._sent)
        refused = RefusedLights(self._settings.address, partial(read_key, self._key_file))

        def hear_refused(received: bytes, reply: bytes) -> None:
            for light in refused.follow(received, reply):
                self._heard(light)

        port.on_write = hear_refused
        self._reader = reader
        reported = False
        try:
            with running(reader):
                while self._goes_on(port, secure=reader.is_sc_active()):
                    while reader.get_command(timeout=-1):  # libosdp keeps a copy of each
                        pass
                    with self._guard:
                        if time.monotonic() >= self._deadline or not reader.is_sc_active():
                            self.withdraw()
                        if not reader.is_sc_active():
                            reported = False
                        elif reported != self._tampered and self.answer:  # or it might be flushed with a late card
                            reported = self._tampered
                            reader.submit_event(events.Status(type=osdp.StatusReportType.Local, report=self._status()))
        finally:
            with self._guard:
                self.withdraw()
                self._reader = None

    def _status(self) -> bytes:
        """Tamper, and a power failure."""
        return bytes([self._tampered, False])

    def _sent(self, event: osdp.Event, status: osdp.CompletionStatus) -> None:
        if isinstance(event, events.CardRead) and status == osdp.CompletionStatus.Ok:
            self._delivered = True
            self._deadline = time.monotonic() + self._settings.answer_seconds

    def _heard(self, command: osdp.Command) -> osdp.Command | None:
        if not (self._reader and self._reader.is_sc_active()):
            return None
        if isinstance(command, commands.Status):
            local = command.type == osdp.StatusReportType.Local
            return commands.Status(type=command.type, report=self._status() if local else b"")
        if isinstance(command, commands.LED):
            if self._delivered and self.answer is None and (answer := self._meaning(command)):
                self.answer = answer
            if command.permanent:
                self._resting_colour = _colour_shown(command.permanent)
        return None

    def _meaning(self, light: commands.LED) -> PanelAnswer | None:
        """Panels repeat the resting colour, which is red as a rule. So only a change to green is an answer there."""
        if light.temporary and light.temporary.control_code == osdp.TemporaryLEDControlCode.Set:
            return _ANSWERS.get(_colour_shown(light.temporary))
        if light.permanent and _colour_shown(light.permanent) == LEDColor.Green != self._resting_colour:
            return PanelAnswer.GRANTED
        return None


def _colour_shown(half: commands.TemporaryLEDParams | commands.PermanentLEDParams) -> LEDColor:
    """The off colour counts only where the on colour is dark, or has no time."""
    if half.on_count and half.on_color != LEDColor.Black:
        return half.on_color
    return half.off_color if half.off_count else LEDColor.Black
