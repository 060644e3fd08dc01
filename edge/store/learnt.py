"""What this door has learnt by itself, encrypted. It is in no backup and no site's record, and goes with its person."""

import os
from enum import StrEnum

from edge.store.database import Database


class Lesson(StrEnum):
    BACKDROP = "backdrop"
    LIVE_FACES = "live faces"
    ACQUAINTANCE = "acquaintance"


class LearntTable:
    """Each row names its `source`, the camera or the models, and counts as missing under any other."""

    def __init__(self, db: Database) -> None:
        self._db = db

    def version(self, lesson: Lesson) -> object:
        """Changes when the lesson is written or forgotten, and when anybody is enrolled or erased."""
        return self._db.get(f"learnt {lesson}"), self._db.get("faces")

    def times_forgotten(self, lesson: Lesson) -> int:
        return int(self._db.get(f"forgot {lesson}") or 0)

    def get(self, lesson: Lesson, source: str, person: str | None = None) -> bytes | None:
        sealed = self._db.value("SELECT sealed FROM learnt WHERE lesson = ? AND person IS ?", lesson, person)
        return self._db.keys.unseal(sealed, _owner(lesson, source, person))

    def of_everybody(self, lesson: Lesson, source: str) -> dict[str, bytes]:
        """Gives the lessons by person, with the one that was written last at the end."""
        rows = self._db.query("SELECT person, sealed FROM learnt WHERE lesson = ? ORDER BY rowid", lesson)
        opened = {person: self._db.keys.unseal(sealed, _owner(lesson, source, person)) for person, sealed in rows}
        return {person: content for person, content in opened.items() if content}

    def put(self, lesson: Lesson, source: str, person: str | None, content: bytes) -> None:
        """Nothing is kept of somebody who has been erased meanwhile."""
        with self._db.transaction():
            self._db.query("DELETE FROM learnt WHERE lesson = ? AND person IS ?", lesson, person)
            self._db.query(
                "INSERT INTO learnt SELECT ?1, ?2, ?3 WHERE ?2 IS NULL OR ?2 IN (SELECT person FROM faces)",
                *(lesson, person, self._db.keys.seal(content, _owner(lesson, source, person))),
            )
            self._db.set(f"learnt {lesson}", os.urandom(8))

    def keep_the_latest(self, lesson: Lesson, count: int) -> None:
        latest = "SELECT rowid FROM learnt WHERE lesson = ?1 ORDER BY rowid DESC LIMIT ?2"
        self._db.query(f"DELETE FROM learnt WHERE lesson = ?1 AND rowid NOT IN ({latest})", lesson, count)

    def has_any(self, lesson: Lesson) -> bool:
        return bool(self._db.value("SELECT 1 FROM learnt WHERE lesson = ?", lesson))

    def drop(self, lesson: Lesson, person: str) -> None:
        self._db.query("DELETE FROM learnt WHERE lesson = ? AND person = ?", lesson, person)

    def forget(self, *lessons: Lesson) -> None:
        with self._db.transaction():
            for lesson in lessons:
                self._db.query("DELETE FROM learnt WHERE lesson = ?", lesson)
                self._db.set(f"learnt {lesson}", os.urandom(8))
                self._db.set(f"forgot {lesson}", self.times_forgotten(lesson) + 1)


def _owner(lesson: Lesson, source: str, person: str | None) -> str:
    return f"{lesson} of {person} from {source}"
