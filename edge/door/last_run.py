"""A file that exists while a door runs, so that the next start sees whether it stopped in order."""

from contextlib import suppress
from pathlib import Path

from edge.access.entries import Entry
from edge.access.events import Event, Kind
from edge.files import write_atomically

_OPEN = b"open"
_SHUT = b"shut"


class LastRun:
    """A disk that cannot be written stops nothing here: the door reports that by itself."""

    def __init__(self, state: Path) -> None:
        self._path = state / "running"
        self._noted = b""
        self.unclean_stop: Entry | None = None  # it is kept until it is in the log
        with suppress(OSError):
            lock = "open" if self._path.read_bytes() == _OPEN else "shut"
            self.unclean_stop = Entry(Kind.DOOR, outcome=Event.UNCLEAN_STOP, detail=f"the lock was last seen {lock}")

    def note(self, *, unlocked: bool) -> None:
        if self.unclean_stop is None and (lock := _OPEN if unlocked else _SHUT) != self._noted:
            self._noted = lock
            with suppress(OSError):
                write_atomically(self._path, lock, 0o600)

    def end(self) -> None:
        if self.unclean_stop is None:
            with suppress(OSError):
                self._path.unlink()
