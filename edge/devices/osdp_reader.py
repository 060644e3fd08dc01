"""The door as an OSDP controller: it takes a reader's cards and keys, and drives its light and buzzer."""

import math
import time
from pathlib import Path

import osdp
from osdp import LEDColor, commands, events

from edge.access.card_formats import FORMATS, decode
from edge.access.credentials import BadgeRead, Bits, Typed
from edge.access.notation import spelt
from edge.config import OsdpReaderSettings, Radix
from edge.devices.osdp_link import ENFORCED, QUIET, RESTART_SECONDS, Link, SerialPort, running
from edge.devices.readers import Alarm, Feedback, Inbox, KeyLine

_KEYS = {0x0D: "POUND", ord("#"): "POUND", 0x7F: "STAR", ord("*"): "STAR"} | {ord(each): each for each in "0123456789"}
# The polls that a reader must answer empty once connected; it may have kept cards while it was offline.
_BACKLOG_POLLS = 3
_TAMPER_SECONDS = 2  # the alarm lasts at least this long, so that the door's loop cannot miss it
_LIGHT_TENTHS = 300  # the reader ends a colour by itself after this long, should the door have died
# (Colour, tenths of a second on, and off.)
_LIGHTS = {
    Feedback.BUSY: (LEDColor.Amber, 1, 0),
    Feedback.GRANTED: (LEDColor.Green, 1, 0),
    Feedback.DENIED: (LEDColor.Red, 2, 2),
}
_BEEPS = {
    Feedback.GRANTED: commands.Buzzer(on_count=2, off_count=1, rep_count=1),
    Feedback.DENIED: commands.Buzzer(on_count=1, off_count=1, rep_count=3),
}


class OsdpReader(Link):
    def __init__(self, settings: OsdpReaderSettings, state: Path, inbox: Inbox, roster: Radix) -> None:
        self._settings = settings
        self._inbox = inbox
        self._roster = roster
        self._line = KeyLine()
        self._feedback = Feedback.OUT_OF_SERVICE
        self._tamper_until = -math.inf
        self._misread: str | None = None
        super().__init__("reader", settings, state)

    @property
    def problem(self) -> str | None:
        return super().problem or self._misread

    @property
    def alarm(self) -> Alarm | None:
        if self.offline:
            return Alarm.READER_OFFLINE
        return Alarm.TAMPER if time.monotonic() < self._tamper_until else None

    def feedback(self, feedback: Feedback) -> None:
        self._feedback = feedback

    def _session(self, port: SerialPort, key: bytes) -> None:
        address = self._settings.address
        controller = osdp.ControlPanel([port.peer(key, [*ENFORCED, osdp.LibFlag.EnableNotification])], QUIET)
        backlog_until = math.inf  # it counts in packets sent, which a busy machine cannot hurry as it could a time

        def heard(_address: int, event: osdp.Event) -> int:
            nonlocal backlog_until
            old = isinstance(event, events.CardRead | events.KeyPress) and port.packets_sent <= backlog_until
            if old or isinstance(event, events.Notification):  # the latter tell of a change in the connection
                backlog_until = port.packets_sent + _BACKLOG_POLLS
                self._line = KeyLine()
            elif controller.is_sc_active(address):  # the replies before the handshake are plain text
                self._take(event)
            return 0

        controller.set_event_handler(heard)
        began = time.monotonic()
        shown: Feedback | None = None

        def ready() -> bool:
            return controller.is_sc_active(address) and port.packets_sent > backlog_until

        with running(controller):
            while self._goes_on(port, secure=ready()):
                while controller.get_event(address, timeout=-1):  # libosdp keeps a copy of each
                    pass
                if not ready():  # no command may take the place of a poll meanwhile
                    shown = None
                    if time.monotonic() - max(began, self._secure_at) > RESTART_SECONDS:
                        return
                elif shown != self._feedback:
                    if shown is None:  # a reader tells of tamper unasked only when it changes
                        controller.submit_command(address, commands.Status(type=osdp.StatusReportType.Local))
                    shown = self._feedback
                    controller.submit_command(address, _light(shown))
                    if shown in _BEEPS:
                        controller.submit_command(address, _BEEPS[shown])

    def _take(self, event: osdp.Event) -> None:
        match event:
            case events.CardRead(data=data, bits=length) if length:
                self._take_card("".join(f"{byte:08b}" for byte in data)[:length])
            case events.KeyPress(data=keys):
                for key in keys:
                    if key in _KEYS and (line := self._line.press(_KEYS[key], time.monotonic())):
                        self._inbox.put(Typed(line))
            case events.Status(type=osdp.StatusReportType.Local, report=report) if report:
                self._tamper_until = (
                    math.inf if report[0] else min(self._tamper_until, time.monotonic() + _TAMPER_SECONDS)
                )

    def _take_card(self, bits: Bits) -> None:
        formats = self._settings.formats
        if self._settings.serial_numbers and all(FORMATS[name].length != len(bits) for name in formats):
            badge = spelt(int(bits, 2), self._roster) if len(bits) % 8 == 0 else None
        else:
            badge = decode(bits, formats)
        self._misread = None if badge else f"{self._name}: a card of {len(bits)} bits fits none of its formats"
        if badge:
            self._inbox.put(BadgeRead(badge, bits))


def _light(feedback: Feedback) -> commands.LED:
    """At rest it is red, or blinks amber while the door is out of service."""
    at_rest = commands.PermanentLEDParams(on_color=LEDColor.Red, on_count=1)
    if feedback == Feedback.OUT_OF_SERVICE:
        at_rest = commands.PermanentLEDParams(on_color=LEDColor.Amber, on_count=5, off_count=5)
    for_now = commands.TemporaryLEDParams(control_code=osdp.TemporaryLEDControlCode.Cancel)
    if feedback in _LIGHTS:
        colour, on, off = _LIGHTS[feedback]
        for_now = commands.TemporaryLEDParams(on_color=colour, on_count=on, off_count=off, timer_count=_LIGHT_TENTHS)
    return commands.LED(temporary=for_now, permanent=at_rest)
