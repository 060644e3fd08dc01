"""Takes a store from each released format to the next, in one transaction.

Three things of format 1 cannot be rewritten, so other modules still know them. Its log is hashed, and names people
without ids (audit.py, log_filter.py). Its PINs are hashed under another key (pins.py). Its backups bear no signature
(site/vouching.py).
"""

import re
import shutil
from collections.abc import Callable, Sequence
from pathlib import Path

from edge.access.credentials import as_badge
from edge.access.person import Consent, Person
from edge.errors import StoreError
from edge.store import schema
from edge.store.database import Database
from edge.store.faces import photo_owner, template_owner
from edge.store.keys import NONCE_BYTES, Keys
from edge.store.lockouts import claim_key
from edge.store.log_filter import LAST_OF_FORMAT_1
from edge.store.person_table import ID_BYTES, PersonTable
from edge.store.roster_guard import RosterGuard
from edge.store.rules_table import RulesTable

_TABLES = {"meta", "people", "regions", "templates", "log", "lockouts", "bundles", "health"}
_BATCH = 50  # sealed rows in memory at a time


def unlock_and_migrate(db: Database, key: Keys) -> bool:
    """Gives False if that is not the database's key."""
    if db.format == 1:
        if not _is_key_of_format_1(db, key):
            return False
        _migrate_from_1(db, key)
    if not db.unlock(key):
        return False
    if db.format == 2:
        _migrate_from_2(db)
    return True


def key_of_unsigned_backup(backup: Database, keys: Sequence[Keys]) -> Keys:
    """Only a backup of format 1 has no signature. If none of the keys fits, the first is given, and fails to unlock."""
    if backup.format != 1:
        raise StoreError("it is no backup, or has been cut short or edited")
    return next((each for each in keys if _is_key_of_format_1(backup, each)), keys[0])


def remove_old_scratch(state: Path) -> None:
    """A restore by the release of format 1 worked in a temporary folder, which a kill left behind."""
    for scratch in state.glob("tmp????????/"):
        if {each.name for each in scratch.iterdir()} <= {"door.sqlite", "door.sqlite-journal", "key"}:
            shutil.rmtree(scratch)


def _is_key_of_format_1(db: Database, key: Keys) -> bool:
    return bool(db.get("key") == key.sign("key"))


def _migrate_from_2(db: Database) -> None:
    with db.transaction("EXCLUSIVE"):
        if db.format == 2:  # another process may have been first
            for statement in schema.ADDITIONS_OF_3:
                db.query(statement)
            if db.get("owner"):
                RulesTable(db, RosterGuard(db)).confirm_roster(db.wall())
            db.query("PRAGMA user_version = 3")


def _migrate_from_1(db: Database, keys: Keys) -> None:
    """In format 1 a name was the key of a person."""
    db.keys = keys
    with db.transaction("EXCLUSIVE"):
        if db.format != 1:  # another process was first
            return
        if {name for (name,) in db.query("SELECT name FROM sqlite_master WHERE type != 'index'")} != _TABLES:
            raise StoreError(f"{db.name} has been edited: it does not have the tables of format 1")
        for table in ("people", "templates"):
            db.query(f"ALTER TABLE {table} RENAME TO old_{table}")
        for statement in (*schema.PEOPLE, *schema.LOG_ADDITIONS):
            db.query(statement)
        db.set(LAST_OF_FORMAT_1, db.value("SELECT max(id) FROM log"))
        ids = _move_people(db)
        _reseal(db, ids, "regions", "photos", "''", lambda person, _: photo_owner(person))
        _reseal(db, ids, "old_templates", "templates", "model", template_owner)
        for table in ("regions", "old_templates", "old_people"):
            db.query(f"DROP TABLE {table}")
        db.lock_with(keys)
        db.query("PRAGMA user_version = 2")


def _move_people(db: Database) -> dict[str, str]:
    """The ids by name. They follow from the key, so that a store and its backups agree on them."""
    columns = "name, badge, pin, disabled, expires, consent, consented, training, face, same_face_as"
    rows = db.query(f"SELECT {columns} FROM old_people ORDER BY face")
    table = PersonTable(db)
    ids = {name: db.keys.sign(f"id of {name}")[:ID_BYTES].hex() for name, *_ in rows}
    taken = {badge for _, badge, *_ in rows}
    for name, badge, pin, disabled, until, note, consented, training, position, same_face_as in rows:
        nonce = db.value(
            f"SELECT substr(sealed, 1, {NONCE_BYTES}) FROM regions WHERE person = ? ORDER BY rowid LIMIT 1", name
        )
        person = Person(
            id=ids[name],
            name=name,
            revision=1,
            badges=_badges(badge, taken),
            face=(bytes(nonce or b"").hex() or "lost") if position else None,
            pin=pin,
            disabled=bool(disabled),
            until=until,
            consent=Consent(note, consented or 0.0, bool(training)) if note else None,
            name_in_format_1=name,
        )
        table.write(person)
        if position:
            db.query("INSERT INTO faces (person, same_face_as) VALUES (?, ?)", person.id, ids.get(same_face_as))
        db.query("UPDATE lockouts SET claim = ? WHERE claim = ?", claim_key(db, person.id), claim_key(db, name))
    return ids


def _badges(badge: str | None, taken: set[str]) -> tuple[str, ...]:
    """Format 1 kept 0x04A1B2C3 as X04A1B2C3, which may also be a badge with an X. Its holder gets both readings."""
    if badge and re.fullmatch(r"X[0-9A-F]{6,}", badge) and (number := as_badge(badge[1:])) not in taken:
        taken.add(number)
        return badge, number
    return (badge,) if badge else ()


def _reseal(
    db: Database, ids: dict[str, str], old: str, new: str, model: str, owner: Callable[[str, str], str]
) -> None:
    """Moves the rows a few at a time, so that their pages are used again. What was damaged stays as it was."""
    while rows := db.query(f"SELECT rowid, person, {model}, sealed FROM {old} ORDER BY rowid LIMIT {_BATCH}"):
        db.query(f"DELETE FROM {old} WHERE rowid <= ?", rows[-1][0])
        for _, name, of_model, sealed in rows:
            if name in ids:
                content = db.keys.unseal(sealed, owner(name, of_model))
                resealed = sealed if content is None else db.keys.seal(content, owner(ids[name], of_model))
                values = (ids[name], of_model, resealed) if new == "templates" else (ids[name], resealed)
                db.query(f"INSERT INTO {new} VALUES ({', '.join('?' * len(values))})", *values)
