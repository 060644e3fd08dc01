"""A Wiegand reader or keypad on two GPIO lines. The kernel times and counts the edges, so Python may be late."""

import threading
from collections.abc import Iterator

import gpiod
from gpiod.line import Bias, Direction, Edge

from edge.config import WiegandSettings
from edge.devices.gpio_chip import find_header_path
from edge.devices.readers import CONNECTING, Alarm, Feedback, Inbox
from edge.devices.wiegand_frames import SILENCE_SECONDS, FrameDecoder, Misread, Pulse, frames_of
from edge.errors import DeviceError

_BUFFERED_EDGES = 1024  # the kernel's most; its default is short of one 34-bit card
_REOPEN_SECONDS = 1


class WiegandReader:
    def __init__(self, settings: WiegandSettings, inbox: Inbox) -> None:
        self._settings = settings
        self._inbox = inbox
        self._name = f"Wiegand reader on GPIO {settings.d0} and {settings.d1}"
        self.problem: str | None = f"{self._name}: {CONNECTING}"
        self.alarm: Alarm | None = None
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._keep_reading, name="wiegand", daemon=True)
        self._thread.start()

    def feedback(self, feedback: Feedback) -> None:
        """The two wires run one way."""

    def close(self) -> None:
        self._stop.set()
        self._thread.join()

    def _keep_reading(self) -> None:
        while not self._stop.is_set():
            try:
                with self._request() as lines:
                    self.problem = None
                    self.alarm = None
                    self._read(lines)
            except (DeviceError, OSError, ValueError) as error:
                self.problem = f"{self._name}: {error}"
                self.alarm = Alarm.READER_OFFLINE
                self._stop.wait(_REOPEN_SECONDS)

    def _request(self) -> gpiod.LineRequest:
        """Both lines in one request, so that their edges are counted together. A debounce would swallow the pulses."""
        falling = gpiod.LineSettings(direction=Direction.INPUT, edge_detection=Edge.FALLING, bias=Bias.PULL_UP)
        return gpiod.request_lines(
            self._settings.chip or find_header_path(),
            config={(self._settings.d0, self._settings.d1): falling},
            consumer="facelatch",
            event_buffer_size=_BUFFERED_EDGES,
        )

    def _read(self, lines: gpiod.LineRequest) -> None:
        decoder = FrameDecoder(self._settings)
        for frame in frames_of(self._pulses(lines)):
            read = decoder.read(frame)
            if isinstance(read, Misread):
                self.problem = f"{self._name}: {read.cause}"
            elif read:
                self.problem = None
                self._inbox.put(read)

    def _pulses(self, lines: gpiod.LineRequest) -> Iterator[Pulse | None]:
        while not self._stop.is_set():
            if not lines.wait_edge_events(SILENCE_SECONDS):
                yield None
                continue
            for edge in lines.read_edge_events():
                bit = "1" if edge.line_offset == self._settings.d1 else "0"
                yield Pulse(bit, edge.timestamp_ns / 1e9, edge.global_seqno)
