"""The enrolled people, in SQLite."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np

from edge.arrays import Array
from edge.errors import StoreError
from edge.vision.region import Region

FORMAT = 1
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS people (name TEXT PRIMARY KEY);
CREATE TABLE IF NOT EXISTS regions (
    person TEXT NOT NULL REFERENCES people ON DELETE CASCADE, png BLOB NOT NULL, eyes BLOB NOT NULL
);
CREATE INDEX IF NOT EXISTS regions_by_person ON regions (person);
CREATE TABLE IF NOT EXISTS templates (
    person TEXT NOT NULL REFERENCES people ON DELETE CASCADE, model TEXT NOT NULL, template BLOB NOT NULL,
    PRIMARY KEY (person, model)
);
PRAGMA user_version = {FORMAT};
COMMIT;
"""


class People:
    """A Gallery in the file `people.sqlite` of a state folder, readable by its owner alone."""

    def __init__(self, state: Path) -> None:
        self._path = state / "people.sqlite"
        state.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._path.touch(mode=0o600)
        self._db = sqlite3.connect(self._path)
        with self._transaction() as db:
            db.executescript("PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON;")
            (version,) = db.execute("PRAGMA user_version").fetchone()
            if version > FORMAT:
                raise StoreError(f"{self._path} was written by a newer facelatch: upgrade this one")
            if not version:
                db.executescript(_SCHEMA)

    def close(self) -> None:
        self._db.close()

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            with self._db:
                yield self._db
        except sqlite3.Error as error:
            raise StoreError(f"cannot use {self._path}: {error}") from error

    def enroll(self, person: str, model: str, template: Array, regions: Sequence[Region]) -> None:
        rows = [(person, cv2.imencode(".png", each.pixels)[1].tobytes(), each.eyes.tobytes()) for each in regions]
        with self._transaction() as db:
            db.execute("DELETE FROM people WHERE name = ?", (person,))
            db.execute("INSERT INTO people VALUES (?)", (person,))
            db.executemany("INSERT INTO regions VALUES (?, ?, ?)", rows)
            db.execute("INSERT INTO templates VALUES (?, ?, ?)", (person, model, template.tobytes()))

    def template(self, person: str, model: str) -> Array | None:
        with self._transaction() as db:
            query = "SELECT template FROM templates WHERE person = ? AND model = ?"
            row = db.execute(query, (person, model)).fetchone()
        return np.frombuffer(row[0], np.float32) if row else None

    def regions(self, person: str) -> list[Region]:
        with self._transaction() as db:
            rows = db.execute("SELECT png, eyes FROM regions WHERE person = ?", (person,)).fetchall()
        return [
            Region(np.asarray(cv2.imdecode(np.frombuffer(png, np.uint8), 1)), np.frombuffer(eyes, complex))
            for png, eyes in rows
        ]

    def add_template(self, person: str, model: str, template: Array) -> None:
        with self._transaction() as db:
            db.execute("INSERT OR REPLACE INTO templates VALUES (?, ?, ?)", (person, model, template.tobytes()))
