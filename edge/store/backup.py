"""Backups. The faces in one stay encrypted, and the key is not in it."""

import shutil
import sqlite3
import time
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from edge.errors import StoreError
from edge.store.audit import Entry
from edge.store.database import FILE, KEY_FILE, Database, leave_to_the_owner
from edge.store.state import Store


def back_up(store: Store, target: Path) -> None:
    if target.exists():
        raise StoreError(f"{target} exists already: choose another name")
    with TemporaryDirectory(dir=target.parent) as scratch:
        store.log.append(Entry("setting", outcome="backed up"))
        (partial := Path(scratch) / FILE).touch(mode=0o600)
        with closing(sqlite3.connect(partial)) as copy:
            store.db.copy_to(copy)
        partial.replace(target)


def restore(backup: Path, state: Path, key: Path | None = None) -> Path | None:
    """Checks the backup, then puts it in place. Returns the folder in which the earlier files were set aside."""
    state.mkdir(mode=0o700, parents=True, exist_ok=True)
    key = key or state / KEY_FILE
    if not key.exists():
        raise StoreError("a backup opens only with the key file of the door that made it: give --key FILE")
    with TemporaryDirectory(dir=state) as scratch:
        for source, name in ((backup, FILE), (key, KEY_FILE)):
            (Path(scratch) / name).touch(mode=0o600)
            shutil.copyfile(source, Path(scratch) / name)
        try:
            with Store(Path(scratch)) as copy:
                if copy.db.value("PRAGMA integrity_check") != "ok" or not copy.log.verify()[0]:
                    raise StoreError("it is damaged or empty")
                copy.log.append(Entry("setting", outcome="restored"))
                aside = _set_aside(state)
                _put_in_place(copy.db, state)
        except StoreError as error:
            cause = str(error).replace(f"{scratch}/{KEY_FILE}", str(key)).replace(f"{scratch}/{FILE}", "the backup")
            raise StoreError(f"cannot restore {backup}: {cause}") from error
    return aside


def _set_aside(state: Path) -> Path | None:
    if not (state / FILE).exists():
        return None
    (aside := state / f"before-restore-{time.time_ns()}").mkdir(mode=0o700)
    for name in (FILE, f"{FILE}-journal", KEY_FILE):
        if (state / name).exists():
            shutil.copy2(state / name, aside)
    return aside


def _put_in_place(source: Database, state: Path) -> None:
    (source.state / KEY_FILE).replace(state / KEY_FILE)
    try:
        with closing(sqlite3.connect(f"{(state / FILE).absolute().as_uri()}?mode=rw", uri=True)) as target:
            source.copy_to(target)  # in one transaction, which a running door sees at once
    except (StoreError, sqlite3.Error):  # there is none, or it is too damaged to write to
        (state / f"{FILE}-journal").unlink(missing_ok=True)
        source.path.replace(state / FILE)
    leave_to_the_owner(state)
