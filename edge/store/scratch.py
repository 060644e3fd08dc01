"""A database in a file without a name, of which neither a kill nor a full disk leaves anything."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import NamedTuple

from edge.store.database import Database

CHUNK = 2**20


class Scratch(NamedTuple):
    db: Database
    descriptor: int

    def content(self) -> Iterator[bytes]:
        os.lseek(self.descriptor, 0, os.SEEK_SET)
        return iter(partial(os.read, self.descriptor, CHUNK), b"")


@contextmanager
def scratch_copy(source: Database, name: str, folder: Path | None = None) -> Iterator[Scratch]:
    """By default it is in /var/tmp, and not in /tmp, which may be memory."""
    with (
        closing(Database(name, source.wall)) as db,
        NamedTemporaryFile(dir=folder or os.environ.get("TMPDIR", "/var/tmp"), delete=False) as file,
    ):
        try:
            db.connect(Path(file.name))
            db.query("PRAGMA journal_mode = OFF")
            db.query("PRAGMA synchronous = OFF")
        finally:
            Path(file.name).unlink()
        source.copy_to(db)
        yield Scratch(db, file.fileno())
