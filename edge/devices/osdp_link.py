"""What both ends of an OSDP bus share: the serial port, and a thread that keeps a secure session up on it."""

import logging
import termios
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

import osdp
import serial

from edge.config import BusSettings
from edge.devices.osdp_keys import Peer, key_file, read_key
from edge.devices.readers import CONNECTING, NOT_SECURE
from edge.errors import DeviceError

QUIET = osdp.LogLevel.Emergency  # libosdp's lower levels dump packets, and repeat a fault many times a second
ENFORCED = (osdp.LibFlag.EnforceSecure,)  # without it, a wrong key falls back to plain text
TEND_SECONDS = 0.02
RESTART_SECONDS = 5  # a controller starts afresh after this long without a secure channel: libosdp gives up after ten
_RECEIVED_BYTES = 2048
_OFFLINE_SECONDS = 3  # this long without a secure channel is an alarm
_REOPEN_SECONDS = 1
_WRITE_SECONDS = 1


class SerialPort(osdp.Channel):
    """libosdp calls it from C, where an error would be lost. So it keeps the error for `check`."""

    def __init__(self, settings: BusSettings) -> None:
        self._settings = settings
        self.packets_sent = 0
        self.on_write: Callable[[bytes, bytes], None] | None = None  # is given the last bytes read, and the packet
        self._received = b""
        self._failure: Exception | None = None
        try:
            self._port = serial.Serial(
                settings.port, settings.baud, timeout=0, write_timeout=_WRITE_SECONDS, exclusive=True
            )
        except (OSError, termios.error) as error:
            raise DeviceError(f"cannot use the serial port: {error}") from error

    def peer(self, key: bytes | None, flags: Sequence[osdp.LibFlag]) -> osdp.PDInfo:
        return osdp.PDInfo(self._settings.address, self, key, flags=list(flags), baud_rate=self._settings.baud)

    def read(self, max_bytes: int) -> bytes:
        with self._keeping_errors():
            data = bytes(self._port.read(max_bytes))
            self._received = (self._received + data)[-_RECEIVED_BYTES:]
            return data
        return b""

    def write(self, buf: bytes) -> int:
        self.packets_sent += 1
        with self._keeping_errors():
            written = int(self._port.write(buf))
            if self.on_write:
                self.on_write(self._received, bytes(buf))
            return written
        return 0

    def flush(self) -> None:
        with self._keeping_errors():
            self._port.reset_input_buffer()

    def check(self) -> None:
        if self._failure:
            raise DeviceError(f"the serial port failed: {self._failure}")

    def close(self) -> None:
        self._port.close()

    @contextmanager
    def _keeping_errors(self) -> Iterator[None]:
        try:
            yield
        except (OSError, termios.error, DeviceError) as error:
            self._failure = error


@contextmanager
def running(device: osdp.ControlPanel | osdp.PeripheralDevice) -> Iterator[None]:
    device.start()
    try:
        yield
    finally:
        device.stop()


class Link(ABC):
    """Waits for a port that is unplugged, and for a key that is not there yet."""

    def __init__(self, peer: Peer, settings: BusSettings, state: Path) -> None:
        self._name = f"OSDP {peer} on {settings.port}"
        self._bus = settings
        self._key_file = key_file(state, peer)
        self._cause: str | None = CONNECTING  # why there is no secure channel
        self._secure_at = time.monotonic()
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._keep_up, name=f"osdp {peer}", daemon=True)
        self._thread.start()

    @property
    def problem(self) -> str | None:
        cause = self._cause
        return cause and f"{self._name}: {cause}"

    @property
    def offline(self) -> bool:
        return self._cause is not None and time.monotonic() - self._secure_at > _OFFLINE_SECONDS

    def close(self) -> None:
        self._stop.set()
        self._thread.join()

    @abstractmethod
    def _session(self, port: SerialPort, key: bytes) -> None:
        """Returns to be started afresh."""

    def _goes_on(self, port: SerialPort, *, secure: bool) -> bool:
        """A session calls it each time round."""
        port.check()
        if secure:
            self._cause = None
            self._secure_at = time.monotonic()
        else:
            self._cause = NOT_SECURE
        return not self._stop.wait(TEND_SECONDS)

    def _keep_up(self) -> None:
        while not self._stop.is_set():
            try:
                key = read_key(self._key_file)
                with closing(SerialPort(self._bus)) as port:
                    self._session(port, key)
            except Exception as error:  # whatever it was, the peer is offline until a session holds
                if not isinstance(error, DeviceError | OSError):
                    logging.exception("unexpected fault of the %s", self._name)
                self._cause = str(error) or type(error).__name__
                self._stop.wait(_REOPEN_SECONDS)
