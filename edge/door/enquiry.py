"""A running door says how it is, to whoever may enter its state folder. It takes no requests."""

import os
import socket
import threading
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import msgspec

from edge.config import Config
from edge.errors import DeviceError

_NAME = "door.sock"
_LONGEST_ADDRESS = 100
_ANSWER_SECONDS = 3


class Condition(msgspec.Struct, frozen=True):
    settings: int  # their checksum
    is_starting: bool
    is_hung: bool  # its loop, while this thread still answers
    faults: tuple[str, ...]  # the faults that keep it out of service
    problems: dict[str, str]  # the keys are parts: camera, lock, readers, osdp, wiegand or panel
    frame_size: tuple[int, int] | None
    is_unlocked: bool
    is_open: bool
    is_exit_pressed: bool
    is_bell_pressed: bool
    has_reader_tamper: bool


def checksum_of(config: Config) -> int:
    return zlib.crc32(msgspec.json.encode(config))


@contextmanager
def answering(state: Path, condition: Callable[[], Condition]) -> Iterator[None]:
    """Answers for the one door that holds the folder.

    If the folder cannot be written, the door goes on without this.
    """
    if not hasattr(socket, "AF_UNIX"):  # Windows, where only the demo's door runs
        yield
        return
    stop = threading.Event()

    def answer() -> None:
        while not stop.is_set():
            with suppress(OSError), listener.accept()[0] as asker:
                asker.sendall(msgspec.json.encode(condition()))

    def end() -> None:
        stop.set()
        with suppress(OSError):
            listener.shutdown(socket.SHUT_RDWR)  # this ends the wait for an asker
        with suppress(OSError):
            (state / _NAME).unlink()

    with socket.socket(socket.AF_UNIX) as listener, ExitStack() as stack:
        with suppress(OSError), _address_in(state) as address:
            (state / _NAME).unlink(missing_ok=True)  # a killed door leaves it behind
            listener.bind(address)
            stack.callback(end)
            listener.listen()
            threading.Thread(target=answer, name="enquiries", daemon=True).start()
        yield


def ask(state: Path) -> Condition:
    try:
        with socket.socket(socket.AF_UNIX) as door, _address_in(state) as address:
            door.settimeout(_ANSWER_SECONDS)
            door.connect(address)
            with door.makefile("rb") as answer:
                return msgspec.json.decode(answer.read(), type=Condition)
    except (OSError, msgspec.DecodeError) as error:
        raise DeviceError("a door is running, and does not answer") from error


@contextmanager
def _address_in(state: Path) -> Iterator[str]:
    """A socket's path has to be short, and Linux has a short name for any open folder."""
    folder = os.open(state, os.O_RDONLY)
    path = str(state / _NAME)
    try:
        yield path if len(os.fsencode(path)) <= _LONGEST_ADDRESS else f"/proc/self/fd/{folder}/{_NAME}"
    finally:
        os.close(folder)
