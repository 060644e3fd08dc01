"""Templates and enrolment photos, encrypted, by person id: the Gallery of a door.

What is damaged counts as missing. A template is then made again from the photos.
"""

import os
from collections.abc import Iterator, Mapping

import cv2
import msgspec
import numpy as np

from edge.arrays import Array
from edge.matching.acquaintance import Acquaintance
from edge.matching.gallery import BLOCK, Enrolled
from edge.store.database import Database
from edge.store.learnt import LearntTable, Lesson
from edge.vision.region import Region

_EYES_BYTES = 32


def photo_owner(person: str) -> str:
    return f"photo of {person}"


def template_owner(person: str, model: str) -> str:
    return f"template of {person} by model {model}"


def region_of(picture: bytes) -> Region:
    pixels = cv2.imdecode(np.frombuffer(picture, np.uint8, offset=_EYES_BYTES), cv2.IMREAD_COLOR)
    return Region(np.asarray(pixels), np.frombuffer(picture, complex, 2))


class Faces:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._learnt = LearntTable(db)

    def version(self) -> object:
        return self._db.get("faces")

    def label(self, person: str) -> str:
        return str(self._db.value("SELECT name FROM people WHERE id = ?", person))

    def enroll(self, person: str, enrolled: Enrolled) -> None:
        """Others who share the face go on doing so: `forget` comes first where it is another face."""
        db = self._db
        pictures = (each.eyes.tobytes() + cv2.imencode(".png", each.pixels)[1].tobytes() for each in enrolled.regions)
        with db.transaction():
            self._delete(person)
            db.query("INSERT INTO faces (person, same_face_as) VALUES (?, ?)", person, enrolled.same_face_as)
            for picture in pictures:
                db.query("INSERT INTO photos VALUES (?, ?)", person, db.keys.seal(picture, photo_owner(person)))
            self.add_template(person, enrolled.model, enrolled.template)

    def forget(self, person: str) -> None:
        """Call it inside a transaction. Of those who shared the face, the first now stands for the others."""
        self._delete(person)
        self._learnt.drop(Lesson.LIVE_FACES, person)
        heir = self._db.value("SELECT person FROM faces WHERE same_face_as = ? ORDER BY position", person)
        self._db.query("UPDATE faces SET same_face_as = nullif(?, person) WHERE same_face_as = ?", heir, person)

    def _delete(self, person: str) -> None:
        for table in ("faces", "photos", "templates"):
            self._db.query(f"DELETE FROM {table} WHERE person = ?", person)
        self._learnt.drop(Lesson.ACQUAINTANCE, person)
        self._db.set("faces", os.urandom(8))

    def template(self, person: str, model: str) -> Array | None:
        sealed = self._db.value("SELECT sealed FROM templates WHERE person = ? AND model = ?", person, model)
        content = self._db.keys.unseal(sealed, template_owner(person, model))
        return None if content is None else np.frombuffer(content, np.float32)

    def templates(self, model: str) -> Iterator[tuple[list[str], Array]]:
        query = f"SELECT person, sealed FROM templates WHERE person > ? AND model = ? ORDER BY person LIMIT {BLOCK}"
        rows = [("", b"")]
        unseal = self._db.keys.unseal
        while rows := self._db.query(query, rows[-1][0], model):
            sound = {who: content for who, sealed in rows if (content := unseal(sealed, template_owner(who, model)))}
            if sound:
                yield list(sound), np.frombuffer(b"".join(sound.values()), np.float32).reshape(len(sound), -1)

    def templates_of(self, person: str) -> dict[str, bytes]:
        """Gives the templates by model."""
        rows = self._db.query("SELECT model, sealed FROM templates WHERE person = ? ORDER BY model", person)
        opened = {model: self._db.keys.unseal(sealed, template_owner(person, model)) for model, sealed in rows}
        return {model: content for model, content in opened.items() if content}

    def mirror(self, person: str, templates: Mapping[str, bytes], same_face_as: str | None) -> None:
        """A face without its photos, in place of any other. Call it inside a transaction."""
        if (templates, same_face_as) == (self.templates_of(person), self.same_face_as(person)) and templates:
            return
        self._delete(person)
        if templates:
            self._db.query("INSERT INTO faces (person, same_face_as) VALUES (?, ?)", person, same_face_as)
        self.replace_templates(person, templates)

    def replace_templates(self, person: str, templates: Mapping[str, bytes]) -> None:
        """The templates are given by model. Call it inside a transaction."""
        self._db.set("faces", os.urandom(8))
        for model, content in templates.items():
            self.add_template(person, model, np.frombuffer(content, np.float32))

    def lacking(self, model: str) -> list[str]:
        query = "SELECT person FROM faces EXCEPT SELECT person FROM templates WHERE model = ?"
        return [person for (person,) in self._db.query(query, model)]

    def regions(self, person: str) -> list[Region]:
        return [region_of(each) for each in self.pictures(person)]

    def pictures(self, person: str) -> list[bytes]:
        """Their regions before `region_of`, which is slow and may run on any thread."""
        return [each for each in self._pictures(person) if each]

    def photo_counts(self, person: str) -> tuple[int, int]:
        """Counts the photos that are sound, and those that are damaged."""
        pictures = self._pictures(person)
        return len(pictures) - pictures.count(None), pictures.count(None)

    def _pictures(self, person: str) -> list[bytes | None]:
        rows = self._db.query("SELECT sealed FROM photos WHERE person = ? ORDER BY rowid", person)
        return [self._db.keys.unseal(sealed, photo_owner(person)) for (sealed,) in rows]

    def drop_damaged_templates(self, person: str) -> bool:
        models = [model for (model,) in self._db.query("SELECT model FROM templates WHERE person = ?", person)]
        damaged = [model for model in models if self.template(person, model) is None]
        for model in damaged:
            self._db.query("DELETE FROM templates WHERE person = ? AND model = ?", person, model)
        return bool(damaged)

    def add_template(self, person: str, model: str, template: Array) -> None:
        sealed = self._db.keys.seal(template.tobytes(), template_owner(person, model))
        statement = "INSERT OR REPLACE INTO templates SELECT person, ?, ? FROM faces WHERE person = ?"
        self._db.query(statement, model, sealed, person)

    def copy_from(self, other: "Faces", person: str) -> None:
        """Copies a face from a store with the same key. Call it inside a transaction."""
        twin = self.same_face_as(person) or other.same_face_as(person)
        self._delete(person)
        self._db.query("INSERT INTO faces VALUES (NULL, ?, (SELECT person FROM faces WHERE person = ?))", person, twin)
        for row in other._db.query("SELECT * FROM photos WHERE person = ? ORDER BY rowid", person):
            self._db.query("INSERT INTO photos VALUES (?, ?)", *row)

    def take_from(self, draft: "Faces", person: str) -> None:
        """Works as `copy_from`, with the templates."""
        self.copy_from(draft, person)
        for row in draft._db.query("SELECT * FROM templates WHERE person = ?", person):
            self._db.query("INSERT INTO templates VALUES (?, ?, ?)", *row)

    def count_photos(self, person: str) -> int:
        """Counts the photos without reading them."""
        return int(self._db.value("SELECT count(*) FROM photos WHERE person = ?", person))

    def everyone(self) -> list[tuple[str, str | None]]:
        """Gives the people in the order of their enrolment, each with whoever had the same face before."""
        return self._db.query("SELECT person, same_face_as FROM faces ORDER BY position")

    def cohort(self, size: int) -> list[str]:
        query = "SELECT person FROM faces WHERE same_face_as IS NULL ORDER BY position DESC LIMIT ?"
        return [person for (person,) in self._db.query(query, size)]

    def same_face_as(self, person: str) -> str | None:
        other: str | None = self._db.value("SELECT same_face_as FROM faces WHERE person = ?", person)
        return other

    def has_twin(self, person: str) -> bool:
        return bool(self._db.value("SELECT 1 FROM faces WHERE same_face_as = ?", person))

    def acquaintance(self, person: str, source: str) -> Acquaintance | None:
        content = self._learnt.get(Lesson.ACQUAINTANCE, source, person)
        return msgspec.msgpack.decode(content, type=Acquaintance) if content else None

    def keep_acquaintance(self, person: str, source: str, acquaintance: Acquaintance) -> None:
        self._learnt.put(Lesson.ACQUAINTANCE, source, person, msgspec.msgpack.encode(acquaintance))
