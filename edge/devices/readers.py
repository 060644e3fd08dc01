"""What every reader is, and the plainest: USB readers, keypads and the terminal. Each puts claims into an Inbox."""

import queue
import re
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing, suppress
from dataclasses import replace
from enum import StrEnum, auto
from typing import Protocol

from edge.access.credentials import Cancel, Choice, Credential, Given, Ring, Typed
from edge.access.events import Event
from edge.access.notation import respelt
from edge.config import Radix, ReaderSettings
from edge.names import MAX_NAME

# How a problem ends when waiting may mend it.
CONNECTING = "connecting"
NOT_SECURE = "no secure channel: it is off, or has another address, speed or key"

_KEY_UP = 0
_KEY_DOWN = 1
_SHIFT_KEYS = ("KEY_LEFTSHIFT", "KEY_RIGHTSHIFT")
_SHIFTED = {"KEY_3": "KEY_NUMERIC_POUND", "KEY_8": "KEY_NUMERIC_STAR"}  # as on a US keyboard
_SEPARATORS = ("SEMICOLON", "COMMA", "DOT", "MINUS", "SLASH", "SPACE")  # each becomes a space
_PAUSE_SECONDS = 5  # half a number is forgotten after this long
STALE_SECONDS = 5


class Alarm(StrEnum):
    TAMPER = Event.READER_TAMPER.value
    READER_OFFLINE = Event.READER_OFFLINE.value
    PANEL_OFFLINE = Event.PANEL_OFFLINE.value


class Feedback(StrEnum):
    READY = auto()
    BUSY = auto()
    GRANTED = auto()
    DENIED = auto()
    OUT_OF_SERVICE = auto()


class Device(Protocol):
    """It does its waiting on a thread of its own."""

    @property
    def problem(self) -> str | None:
        """What is wrong, in words, for the health page."""

    @property
    def alarm(self) -> Alarm | None: ...

    def close(self) -> None: ...


class Reader(Device, Protocol):
    def feedback(self, feedback: Feedback) -> None:
        """Shows it until the next, if the reader has the means."""


class Inbox:
    def __init__(self, clock: Callable[[], float]) -> None:
        self._clock = clock
        self._given: queue.Queue[tuple[Given, float]] = queue.Queue(16)

    def put(self, given: Given) -> None:
        if isinstance(given, Cancel | Choice | Ring):
            self._keep(given, self._clock())
        elif (text := given.text.strip()) and len(text) <= MAX_NAME and text.isprintable():
            self._keep(replace(given, text=text), self._clock())

    @property
    def is_empty(self) -> bool:
        return self._given.empty()

    def drop(self, unwanted: Callable[[Given], bool]) -> None:
        """The rest go on waiting. Only the thread that takes may call it."""
        for _ in range(self._given.qsize()):
            given, time = self._given.get_nowait()
            if not unwanted(given):
                self._keep(given, time)

    def _keep(self, given: Given, time: float) -> None:
        with suppress(queue.Full):
            self._given.put_nowait((given, time))

    def take(self, wait: float = 0) -> Given | None:
        with suppress(queue.Empty):
            given, time = self._given.get(timeout=wait)
            return given if self._clock() - time <= STALE_SECONDS else self.take()
        return None


def presses_of(events: Iterable[tuple[str, int]], shifted: Mapping[str, str]) -> Iterator[str]:
    """The names of the keys that go down, with `shifted`'s in their place while Shift is held."""
    held: set[str] = set()
    for name, value in events:
        if name in _SHIFT_KEYS:
            held = held - {name} if value == _KEY_UP else held | {name}
        elif value == _KEY_DOWN:
            yield shifted.get(name, name) if held else name


class KeyLine:
    """Gathers keys into a line. A phone's keypad enters with # and clears with *."""

    def __init__(self) -> None:
        self._line = ""
        self._pressed_at = 0.0

    def press(self, key: str, time: float) -> str | None:
        """The line, if this key ends it."""
        line = self._line if time - self._pressed_at <= _PAUSE_SECONDS else ""
        self._line = line
        self._pressed_at = time
        if key in ("ENTER", "POUND"):
            self._line = ""
            return line
        if key in ("ESC", "ASTERISK", "STAR"):
            self._line = ""
        elif key == "BACKSPACE":
            self._line = line[:-1]
        elif (len(key) == 1 or key in _SEPARATORS) and len(line) <= MAX_NAME:
            self._line += key if len(key) == 1 else " "
        return None


def lines_of(keys: Iterable[tuple[str, float]]) -> Iterator[str]:
    """Makes lines from Linux's key names and their times."""
    typed = KeyLine()
    for name, pressed in keys:
        if (line := typed.press(re.sub(r"^KEY_(KP|NUMERIC_)?", "", name), pressed)) is not None:
            yield line


class UsbReader:
    """Holds the device for itself, so that no badge number reaches a console, and waits for it if it is unplugged."""

    def __init__(self, settings: ReaderSettings, kind: type[Credential], inbox: Inbox, roster: Radix = "hex") -> None:
        import evdev

        self._evdev = evdev
        self.path = settings.path
        self._kind = kind
        self._inbox = inbox
        self._settings = settings
        self._roster = roster
        self.problem: str | None = None
        self.alarm: Alarm | None = None
        self._stop = threading.Event()
        threading.Thread(target=self._keep_reading, name="reader", daemon=True).start()

    def feedback(self, feedback: Feedback) -> None:
        """A keyboard takes none."""

    def close(self) -> None:
        self._stop.set()

    def _keep_reading(self) -> None:
        codes = self._evdev.ecodes
        shifted = _SHIFTED if self._kind is Typed else {}  # a badge reader with a French layout shifts every digit
        while not self._stop.is_set():
            try:
                with closing(self._evdev.InputDevice(self.path)) as device:
                    device.grab()
                    self.problem = None
                    keys = (event for event in device.read_loop() if event.type == codes.EV_KEY)
                    presses = presses_of(((str(codes.KEY.get(key.code)), key.value) for key in keys), shifted)
                    for line in lines_of((name, time.monotonic()) for name in presses):
                        self._pass_on(line.strip())
            except OSError as error:
                self.problem = f"reader {self.path}: {error.strerror}"
            self._stop.wait(1)

    def _pass_on(self, line: str) -> None:
        if (text := respelt(line, self._settings, self._roster)) is not None:
            self.problem = None
            self._inbox.put(self._kind(text))
        elif line:
            self.problem = f"reader {self.path}: what it types is not {self._settings.notation}"


def read_terminal(inbox: Inbox) -> None:
    def read() -> None:
        # Unbuffered: a daemon thread that holds sys.stdin's lock aborts the interpreter's exit.
        with suppress(OSError, ValueError), open(sys.stdin.fileno(), "rb", buffering=0, closefd=False) as terminal:
            for line in terminal:
                inbox.put(Typed(line.decode(errors="replace")))

    threading.Thread(target=read, name="terminal", daemon=True).start()
