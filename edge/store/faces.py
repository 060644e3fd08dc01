"""Templates and enrolment regions, encrypted: the Gallery of a door."""

from collections.abc import Iterator

import cv2
import numpy as np

from edge.arrays import Array
from edge.matching.gallery import BLOCK, Enrolled
from edge.store.audit import Entry, Log
from edge.store.database import Database
from edge.vision.region import Region

_EYES_BYTES = 32


class Faces:
    def __init__(self, db: Database, log: Log) -> None:
        self._db, self._log = db, log

    def version(self) -> object:
        return self._db.get("faces")

    def enroll(self, person: str, enrolled: Enrolled) -> None:
        db = self._db
        pictures = (each.eyes.tobytes() + cv2.imencode(".png", each.pixels)[1].tobytes() for each in enrolled.regions)
        sealed = [db.keys.seal(picture, f"photo of {person}") for picture in pictures]
        with db.transaction():
            db.query("INSERT OR IGNORE INTO people (name) VALUES (?)", person)
            self.forget(person)
            order = db.value("SELECT max(face) + 1 FROM people")
            update = "UPDATE people SET face = ?, same_face_as = ?, pin = NULL WHERE name = ?"
            db.query(update, order, enrolled.same_face_as, person)
            for each in sealed:
                db.query("INSERT INTO regions VALUES (?, ?)", person, each)
            self.add_template(person, enrolled.model, enrolled.template)
            self._log.append(Entry("person", person, "enrolled", detail=f"{len(sealed)} photos"))

    def forget(self, person: str) -> None:
        """Call it inside a transaction."""
        for table in ("regions", "templates"):
            self._db.query(f"DELETE FROM {table} WHERE person = ?", person)
        self._db.query("UPDATE people SET face = 0, same_face_as = NULL WHERE name = ?", person)
        self._db.query("UPDATE people SET same_face_as = NULL WHERE same_face_as = ?", person)
        self._db.set("faces", np.random.default_rng().bytes(8))

    def template(self, person: str, model: str) -> Array | None:
        sealed = self._db.value("SELECT sealed FROM templates WHERE person = ? AND model = ?", person, model)
        return None if sealed is None else self._unseal(person, model, sealed)

    def templates(self, model: str) -> Iterator[tuple[list[str], Array]]:
        query = f"SELECT person, sealed FROM templates WHERE person > ? AND model = ? ORDER BY person LIMIT {BLOCK}"
        names = [""]
        while rows := self._db.query(query, names[-1], model):
            names = [name for name, _ in rows]
            yield names, np.array([self._unseal(name, model, sealed) for name, sealed in rows])

    def lacking(self, model: str) -> list[str]:
        query = "SELECT name FROM people WHERE face EXCEPT SELECT person FROM templates WHERE model = ?"
        return [name for (name,) in self._db.query(query, model)]

    def regions(self, person: str) -> list[Region]:
        rows = self._db.query("SELECT sealed FROM regions WHERE person = ? ORDER BY rowid", person)
        pictures = (self._db.keys.unseal(sealed, f"photo of {person}") for (sealed,) in rows)
        return [
            Region(
                np.asarray(cv2.imdecode(np.frombuffer(each, np.uint8, offset=_EYES_BYTES), cv2.IMREAD_COLOR)),
                np.frombuffer(each, complex, 2),
            )
            for each in pictures
        ]

    def add_template(self, person: str, model: str, template: Array) -> None:
        sealed = self._db.keys.seal(template.tobytes(), f"template of {person} by model {model}")
        self._db.query(
            "INSERT OR REPLACE INTO templates SELECT name, ?, ? FROM people WHERE name = ? AND face",
            model,
            sealed,
            person,
        )

    def cohort(self, size: int) -> list[str]:
        query = "SELECT name FROM people WHERE face > 0 AND same_face_as IS NULL ORDER BY face DESC LIMIT ?"
        return [name for (name,) in self._db.query(query, size)]

    def same_face_as(self, person: str) -> str | None:
        name: str | None = self._db.value("SELECT same_face_as FROM people WHERE name = ?", person)
        return name

    def _unseal(self, person: str, model: str, sealed: bytes) -> Array:
        return np.frombuffer(self._db.keys.unseal(sealed, f"template of {person} by model {model}"), np.float32)
