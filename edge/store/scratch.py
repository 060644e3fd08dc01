"""A database in a temporary file. On Linux the file has no name, so neither a kill nor a full disk leaves any of it."""

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from pathlib import Path
from tempfile import mkstemp
from typing import NamedTuple

from edge.store.database import Database

CHUNK = 2**20
_ON_DISK = Path("/var/tmp")


class Scratch(NamedTuple):
    db: Database
    descriptor: int

    def content(self) -> Iterator[bytes]:
        os.lseek(self.descriptor, 0, os.SEEK_SET)
        return iter(partial(os.read, self.descriptor, CHUNK), b"")


@contextmanager
def scratch_copy(source: Database, name: str, folder: Path | None = None) -> Iterator[Scratch]:
    """By default it is in /var/tmp where there is one, and not in /tmp, which may be memory."""
    default = os.environ.get("TMPDIR") or (_ON_DISK if _ON_DISK.is_dir() else None)
    descriptor, path = mkstemp(dir=folder or default)
    with ExitStack() as stack:
        stack.callback(Path(path).unlink, missing_ok=True)
        stack.callback(os.close, descriptor)
        db = stack.enter_context(closing(Database(name, source.wall)))
        db.connect(Path(path))
        db.query("PRAGMA journal_mode = OFF")
        db.query("PRAGMA synchronous = OFF")
        if sys.platform == "linux":  # elsewhere an open database needs its name
            Path(path).unlink()
        source.copy_to(db)
        yield Scratch(db, descriptor)
