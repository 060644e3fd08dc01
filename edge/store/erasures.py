"""What is left of erased people, so that an import does not add them again: keyed hashes of an id and a name."""

from edge.access.person import Person, name_key
from edge.store.database import Database

_LATEST = "latest erasure"


class Erasures:
    def __init__(self, db: Database) -> None:
        self._db = db

    def note(self, person: Person) -> None:
        """Call it inside a transaction."""
        name = name_key(person.name)
        for mark in (f"name {name}", f"id {person.external_id}" if person.external_id else f"without an id {name}"):
            self._db.query("INSERT OR IGNORE INTO erased_marks VALUES (?)", self._hash(mark))
        self._db.set(_LATEST, self._db.wall())

    def include(self, name: str, external_id: str | None) -> bool:
        """A namesake with another id is somebody else."""
        key = name_key(name)
        marks = (f"id {external_id}", f"without an id {key}") if external_id else (f"name {key}",)
        return any(self._db.value("SELECT 1 FROM erased_marks WHERE mark = ?", self._hash(each)) for each in marks)

    @property
    def latest(self) -> float:
        """Gives the time of the latest erasure, or 0."""
        return self._db.get(_LATEST) or 0

    def _hash(self, mark: str) -> bytes:
        return self._db.keys.sign(f"erased {mark}")[:16]
