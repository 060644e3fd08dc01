"""The enrolled people, in SQLite."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np

from edge.arrays import Array
from edge.errors import StoreError
from edge.matching.gallery import BLOCK, Enrolled
from edge.vision.region import Region

FORMAT = 1
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS people (name TEXT PRIMARY KEY, same_face_as TEXT);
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

    def enroll(self, person: str, enrolled: Enrolled) -> None:
        model, template, regions = enrolled.model, enrolled.template, enrolled.regions
        rows = [(person, cv2.imencode(".png", each.pixels)[1].tobytes(), each.eyes.tobytes()) for each in regions]
        with self._transaction() as db:
            db.execute("DELETE FROM people WHERE name = ?", (person,))
            db.execute("INSERT INTO people VALUES (?, ?)", (person, enrolled.same_face_as))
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

    def version(self) -> object:
        with self._transaction() as db:
            return db.execute("PRAGMA data_version").fetchone(), db.total_changes

    def templates(self, model: str) -> Iterator[tuple[list[str], Array]]:
        with self._transaction() as db:
            cursor = db.execute("SELECT person, template FROM templates WHERE model = ?", (model,))
            while rows := cursor.fetchmany(BLOCK):
                yield [row[0] for row in rows], np.array([np.frombuffer(row[1], np.float32) for row in rows])

    def lacking(self, model: str) -> list[str]:
        return self._names("SELECT name FROM people EXCEPT SELECT person FROM templates WHERE model = ?", model)

    def cohort(self, size: int) -> list[str]:
        return self._names("SELECT name FROM people WHERE same_face_as IS NULL ORDER BY rowid DESC LIMIT ?", size)

    def same_face_as(self, person: str) -> str | None:
        return next(iter(self._names("SELECT same_face_as FROM people WHERE name = ?", person)), None)

    def _names(self, query: str, parameter: object) -> list[str]:
        with self._transaction() as db:
            return [name for (name,) in db.execute(query, (parameter,))]
