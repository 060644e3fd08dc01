"""One SQLite file holds the people, the log and the installed bundles, so that they change together."""

import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from edge.errors import DamagedStoreError, StoreError
from edge.store.keys import Keys

_BUSY_SECONDS = 10
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)  # the last is a missing table
_WRAPPED = "the store's own key"


class Database:
    """A connection, for one thread at a time."""

    keys: Keys  # the store's own, once it is unlocked

    def __init__(self, name: str, wall: Callable[[], float] = time.time) -> None:
        """`name` stands for it in messages."""
        self.name = name
        self.wall = wall
        self.connection = sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)

    def connect(self, path: Path, options: str = "mode=rw") -> None:
        """Connects to a file that exists, in place of the one before."""
        with self._reporting():
            uri = f"{path.absolute().as_uri()}?{options}"
            connection = sqlite3.connect(
                uri, timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False, uri=True
            )
        self.close()
        self.connection = connection
        connection.text_factory = lambda text: text.decode(errors="replace")  # one damaged row must not hide the others
        # The rollback journal, not WAL: erased pages are zeroed at once, and a full disk can still be read.
        for pragma in ("foreign_keys = ON", "secure_delete = ON", "synchronous = EXTRA"):
            self.query(f"PRAGMA {pragma}")

    @property
    def format(self) -> int:
        return int(self.value("PRAGMA user_version"))

    def damage(self) -> str | None:
        """The first fault that SQLite's own check finds."""
        verdict = str(self.value("PRAGMA quick_check"))
        return None if verdict == "ok" else verdict

    def unlock(self, door: Keys) -> bool:
        """The store's own key is sealed with the door's, so that a restore never has to replace the key file."""
        if secret := door.unseal(self.get("key"), _WRAPPED):
            self.keys = Keys(secret)
        return secret is not None

    def lock_with(self, door: Keys) -> None:
        self.set("key", door.seal(self.keys.secret, _WRAPPED))

    def close(self) -> None:
        self.connection.close()

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            damaged = getattr(error, "sqlite_errorcode", 0) & 0xFF in _DAMAGE
            raise (DamagedStoreError if damaged else StoreError)(f"cannot use {self.name}: {error}") from error

    @contextmanager
    def transaction(self, locking: str = "IMMEDIATE") -> Iterator[None]:
        """All or nothing, and on the disk when it ends. One inside another joins it."""
        if self.connection.in_transaction:
            yield
            return
        self.query(f"BEGIN {locking}")
        with self._reporting(), self.connection:
            yield

    def query(self, statement: str, *parameters: object) -> list[Any]:
        with self._reporting():
            return self.connection.execute(statement, parameters).fetchall()

    def value(self, statement: str, *parameters: object) -> Any:
        rows = self.query(statement, *parameters)
        return rows[0][0] if rows else None

    def get(self, name: str) -> Any:
        return self.value("SELECT value FROM meta WHERE name = ?", name)

    def set(self, name: str, value: object) -> None:
        self.query("INSERT OR REPLACE INTO meta VALUES (?, ?)", name, value)

    def copy_to(self, target: "Database") -> None:
        with self._reporting():
            self.connection.backup(target.connection)
