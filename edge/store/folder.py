"""The state folder: the database, the door's key, and what a restore has set aside. It admits its owner alone."""

import os
import time
from collections.abc import Iterable
from contextlib import closing, suppress
from pathlib import Path

from edge.errors import DamagedStoreError, NoStoreError, StoreError
from edge.files import leave_to_folders_owner, write_atomically
from edge.store import schema
from edge.store.audit import Log
from edge.store.database import Database
from edge.store.keys import KEY_BYTES, Keys
from edge.store.migration import remove_old_scratch, unlock_and_migrate

_ASIDE = "before-restore-"


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.database = path / "door.sqlite"
        self.key = path / "key"
        self.trusted_key = path / "trusted.pem"
        self._journal = path / "door.sqlite-journal"
        self._new_key = path / "key.new"

    def open(self, db: Database, *, create: bool = False, key: Keys | None = None) -> None:
        """Connects `db` and unlocks it, by default with the folder's key. It finishes what a kill has interrupted."""
        if not self.database.exists():
            if self.key.exists():
                raise DamagedStoreError(f"{self.database} is missing beside its key: put it back, or restore a backup")
            if not create:
                raise NoStoreError(f"there is no door in {self.path}: check --state, or enrol somebody first")
            self._create()
        if self._new_key.exists():
            self._name_the_key()
        db.connect(self.database)
        unlock(db, key or Keys.read(self.key), str(self.key))
        self._tidy()

    def _create(self) -> None:
        """The key gets its name last, so that a key without a database always means a loss."""
        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        with suppress(FileExistsError):  # another process may be making the same store
            write_atomically(self._new_key, os.urandom(KEY_BYTES), 0o600, replace=False)
        with suppress(FileExistsError, StoreError), closing(Database("a new store")) as db:
            db.keys = Keys.read(self._new_key)
            for statement in schema.ALL:
                db.query(statement)
            db.query(f"PRAGMA user_version = {schema.FORMAT}")
            db.lock_with(db.keys)
            Log(db).begin()
            write_atomically(self.database, db.connection.serialize(), 0o600, replace=False)

    def _name_the_key(self) -> None:
        with suppress(FileExistsError, FileNotFoundError):
            os.link(self._new_key, self.key)
        self._leave_to_the_owner()
        self._new_key.unlink(missing_ok=True)

    def set_asides(self) -> list[Path]:
        return sorted(self.path.glob(f"{_ASIDE}*"))

    def set_aside(self, *files: Path) -> Path | None:
        """Gives the files a second name, which takes no space and cannot be cut short."""
        if not (present := [each for each in files if each.exists()]):
            return None
        aside = self.path / f"{_ASIDE}{time.time_ns()}"
        aside.mkdir(mode=0o700)
        for file in present:
            os.link(file, aside / file.name)
        return aside

    def put_key(self, key: Keys) -> None:
        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_atomically(self.key, key.secret, 0o600)
        self._leave_to_the_owner()

    def put_database(self, content: Iterable[bytes]) -> Path | None:
        """Replaces the database in one step. Returns the folder in which the one before was set aside."""
        aside = self.set_aside(self.database, self._journal, self.key) if self.database.exists() else None
        try:
            self._journal.unlink(missing_ok=True)  # it would be played into the new file
            write_atomically(self.database, content, 0o600)
        finally:
            self._tidy()
        self._leave_to_the_owner()
        return aside

    def _tidy(self) -> None:
        """Removes what a restore left that did not get as far as replacing anything."""
        with suppress(OSError):
            for partial in self.path.glob(f".{self.database.name}.*.partial"):
                partial.unlink()
            remove_old_scratch(self.path)
            for aside in self.set_asides():
                files = list(aside.iterdir())
                if all((self.path / each.name).exists() and each.samefile(self.path / each.name) for each in files):
                    for each in files:
                        each.unlink()
                    aside.rmdir()

    def _leave_to_the_owner(self) -> None:
        for file in filter(Path.exists, (self.database, self.key)):
            leave_to_folders_owner(file)


def unlock(db: Database, key: Keys, key_name: str) -> None:
    """It also brings an older format up to date."""
    if db.format == 0:
        raise DamagedStoreError(f"{db.name} is empty, or is no door's database: restore a backup")
    if db.format > schema.FORMAT:
        raise StoreError(f"{db.name} was written by a newer facelatch: upgrade this one")
    if not unlock_and_migrate(db, key):
        raise DamagedStoreError(f"{key_name} is not the key of {db.name}")
