"""All that a door keeps in its state folder."""

import shutil
import sqlite3
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from edge.errors import FacelatchError, StoreError
from edge.matching.analyzer import Sample
from edge.matching.verifier import Verifier
from edge.store.bundles import Bundles
from edge.store.database import FILE, KEY_FILE, Database
from edge.store.faces import Faces
from edge.store.health import Health
from edge.store.lockouts import Lockouts
from edge.store.log import Entry, Log
from edge.store.roster import Person, Roster


class Store:
    def __init__(self, state: Path, wall: Callable[[], float] = time.time) -> None:
        self.db = Database(state, wall)
        self.log = Log(self.db)
        self.faces = Faces(self.db, self.log)
        self.roster = Roster(self.db, self.log, self.faces)
        self.lockouts = Lockouts(self.db, self.log)
        self.bundles = Bundles(self.db, self.log, self.faces)
        self.health = Health(self.db)

    def __enter__(self) -> "Store":
        return self

    def __exit__(self, *_: object) -> None:
        self.db.close()

    @property
    def t_r(self) -> float | None:
        """The administrator's choice, if there is one."""
        chosen: float | None = self.db.get("t_r")
        return chosen

    def set_t_r(self, t_r: float | None) -> None:
        with self.db.transaction():
            self.db.set("t_r", t_r)
            self.log.append(Entry("setting", outcome="T_R set", detail="the default" if t_r is None else f"{t_r:g}"))

    def set_password(self, password: str) -> None:
        from edge.store.secrets import hash_secret  # slow to import, and `verify` has no use for it

        if not 10 <= len(password) <= 200:
            raise FacelatchError("the password needs 10 to 200 characters")
        hashed = hash_secret(self.db.keys, password)
        with self.db.transaction():
            self.db.set("password", hashed)
            self.log.append(Entry("setting", outcome="password set"))

    def enroll(
        self,
        verifier: Verifier,
        name: str,
        samples: Sequence[Sample],
        badge: str | None = None,
        consent: str | None = None,
        training: bool = False,
        *,
        strict: bool = True,
    ) -> int:
        """The face, the badge and the consent together, or none of them."""
        with self.db.transaction():
            used = verifier.enroll(name, samples, strict=strict)
            if badge:
                self.roster.set_badge(name, badge)
            if consent is not None:
                self.roster.set_consent(name, consent, training)
        return used

    def standing(self, person: Person) -> str:
        return self.roster.barred(person) or ("locked out" if self.lockouts.locked(person.name) else "active")

    def back_up(self, target: Path) -> None:
        """The faces in it stay encrypted, and the key is not in it."""
        if target.exists():
            raise StoreError(f"{target} exists already: choose another name")
        self.log.append(Entry("setting", outcome="backed up"))
        with TemporaryDirectory(dir=target.parent) as scratch:
            (partial := Path(scratch) / FILE).touch(mode=0o600)
            with closing(sqlite3.connect(partial)) as copy:
                self.db.copy_to(copy)
            partial.replace(target)


def restore(backup: Path, state: Path, key: Path | None = None) -> Path | None:
    """Checks the backup, then puts it in place. Returns where the state's earlier database was set aside."""
    state.mkdir(mode=0o700, parents=True, exist_ok=True)
    own_key, aside = state / KEY_FILE, None
    if key and own_key.exists() and own_key.read_bytes() != key.read_bytes():
        raise StoreError(f"{state} has another key: restore into an empty state folder")
    if not (key or own_key).exists():
        raise StoreError("a backup opens only with the key file of the door that made it: give --key FILE")
    with TemporaryDirectory(dir=state) as scratch:
        shutil.copyfile(backup, Path(scratch) / FILE)
        shutil.copyfile(key or own_key, Path(scratch) / KEY_FILE)
        try:
            with Store(Path(scratch)) as source:
                if source.db.value("PRAGMA integrity_check") != "ok" or not source.log.verify()[0]:
                    raise StoreError("it is damaged or empty")
                source.log.append(Entry("setting", outcome="restored"))
                if (state / FILE).exists():
                    aside = state / f"before-restore-{time.time_ns()}.sqlite"
                    shutil.copy2(state / FILE, aside)
                _put_in_place(source.db, state)
        except StoreError as error:
            raise StoreError(f"cannot restore {backup}: {str(error).replace(scratch, '.')}") from error
    return aside


def _put_in_place(source: Database, state: Path) -> None:
    if not (state / KEY_FILE).exists():
        (source.state / KEY_FILE).chmod(0o600)
        (source.state / KEY_FILE).replace(state / KEY_FILE)
    try:
        with closing(Database(state)) as target:
            source.copy_to(target.connection)  # in one transaction, which a running door sees at once
    except StoreError:  # too damaged to open, and it has been set aside
        source.path.chmod(0o600)
        (state / f"{FILE}-journal").unlink(missing_ok=True)
        source.path.replace(state / FILE)
