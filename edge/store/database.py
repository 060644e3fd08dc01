"""One SQLite file holds the people, the log and the installed bundles, so that they change together."""

import os
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from edge.errors import StoreError
from edge.store.keys import Keys

FORMAT = 1
FILE, KEY_FILE = "door.sqlite", "key"
_BUSY_SECONDS = 10
_SCHEMA = (
    "CREATE TABLE meta (name TEXT PRIMARY KEY, value) WITHOUT ROWID",
    """CREATE TABLE people (
        name TEXT PRIMARY KEY, badge TEXT UNIQUE, pin TEXT, disabled INTEGER NOT NULL DEFAULT 0,
        expires REAL, expired INTEGER NOT NULL DEFAULT 0, consent TEXT, consented REAL,
        training INTEGER NOT NULL DEFAULT 0, face INTEGER NOT NULL DEFAULT 0, same_face_as TEXT
    )""",
    "CREATE INDEX people_by_face ON people (face)",
    "CREATE INDEX people_by_expiry ON people (expires) WHERE expires IS NOT NULL",
    "CREATE TABLE regions (person TEXT NOT NULL REFERENCES people ON DELETE CASCADE, sealed BLOB NOT NULL)",
    "CREATE INDEX regions_by_person ON regions (person)",
    """CREATE TABLE templates (
        person TEXT NOT NULL REFERENCES people ON DELETE CASCADE, model TEXT NOT NULL, sealed BLOB NOT NULL,
        PRIMARY KEY (person, model)
    )""",
    """CREATE TABLE log (
        id INTEGER PRIMARY KEY, time REAL NOT NULL, uptime REAL NOT NULL, kind TEXT NOT NULL, person TEXT,
        outcome TEXT, hint TEXT, score REAL, reliability REAL, captures INTEGER, bundle TEXT, detail TEXT,
        mac BLOB NOT NULL
    )""",
    *(f"CREATE INDEX log_by_{column} ON log ({column})" for column in ("time", "person", "outcome", "kind")),
    """CREATE TABLE lockouts (
        claim BLOB PRIMARY KEY, failures INTEGER NOT NULL, until REAL NOT NULL, last REAL NOT NULL
    )""",
    "CREATE TABLE bundles (name TEXT PRIMARY KEY, model TEXT NOT NULL, content BLOB NOT NULL)",
    """CREATE TABLE health (
        hour INTEGER NOT NULL, measure TEXT NOT NULL, count INTEGER NOT NULL, total REAL NOT NULL,
        PRIMARY KEY (hour, measure)
    ) WITHOUT ROWID""",
    f"PRAGMA user_version = {FORMAT}",
)


class Database:
    """One thread's connection. The folder and its files admit their owner alone."""

    def __init__(self, state: Path, wall: Callable[[], float] = time.time) -> None:
        self.state, self.path, self.wall = state, state / FILE, wall
        state.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not self.path.exists():
            self.path.touch(mode=0o600)
        with self._reporting():
            self.connection = sqlite3.connect(self.path, _BUSY_SECONDS, isolation_level=None, check_same_thread=False)
        try:
            self._open()
        except BaseException:
            self.close()
            raise

    def _open(self) -> None:
        # The rollback journal, not WAL: erased pages are zeroed at once, and a full disk can still be read.
        for pragma in ("foreign_keys = ON", "secure_delete = ON", "synchronous = EXTRA"):
            self.query(f"PRAGMA {pragma}")
        if not self.value("PRAGMA user_version"):
            with self.transaction():
                if not self.value("PRAGMA user_version"):
                    self._create()
        if self.value("PRAGMA user_version") > FORMAT:
            raise StoreError(f"{self.path} was written by a newer facelatch: upgrade this one")
        self.keys = Keys.read(self.state / KEY_FILE, create=False)
        self.check_key()

    def check_key(self) -> None:
        if self.get("key") != self.keys.sign("key"):
            raise StoreError(f"{self.state / KEY_FILE} is not the key of {self.path}")

    def _create(self) -> None:
        keys = Keys.read(self.state / KEY_FILE, create=True)
        for statement in _SCHEMA:
            self.query(statement)
        self.set("key", keys.sign("key"))
        self.set("log", keys.sign(repr((0, b"", 0, b""))))
        leave_to_the_owner(self.state)

    def close(self) -> None:
        self.connection.close()

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            raise StoreError(f"cannot use {self.path}: {error}") from error

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All or nothing, and on the disk when it ends. One inside another joins it."""
        if self.connection.in_transaction:
            yield
            return
        self.query("BEGIN IMMEDIATE")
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

    def copy_to(self, target: sqlite3.Connection) -> None:
        with self._reporting():
            self.connection.backup(target)


def leave_to_the_owner(state: Path) -> None:
    """Files that root's command made in the service's folder must become the service's."""
    if os.name == "posix" and os.geteuid() == 0:
        for name in (FILE, KEY_FILE):
            os.chown(state / name, state.stat().st_uid, state.stat().st_gid)
