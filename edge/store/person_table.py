"""People's records, each signed, so that a damaged or edited one bars that person alone."""

import os

import msgspec

from edge.access.credentials import badge_key
from edge.access.person import Person, name_key
from edge.store.database import Database
from edge.store.keys import Keys

ID_BYTES = 8
_SELECT = "SELECT id, name, record, mac FROM people"
_DECODER = msgspec.json.Decoder(Person)


def new_id() -> str:
    return os.urandom(ID_BYTES).hex()


def migrated_id(keys: Keys, name: str) -> str:
    """Of a person of format 1. It follows from the key, so that a store and its backups agree on it."""
    return keys.sign(f"id of {name}")[:ID_BYTES].hex()


class PersonTable:
    def __init__(self, db: Database) -> None:
        self._db = db

    def get(self, person: str) -> Person | None:
        return self._one("WHERE id = ?", person)

    def named(self, name: str) -> list[Person]:
        """Format 1 allowed names that differ only in letter case. The very spelling then tells them apart."""
        found = self._select("WHERE name_key = ?", name_key(name))
        return [each for each in found if each.name == name] or found

    def holder(self, badge: str) -> Person | None:
        return self._one("WHERE id = (SELECT person FROM badges WHERE number = ?)", badge_key(badge))

    def former_holder(self, badge: str) -> Person | None:
        """The one from whom it was last revoked."""
        latest = "SELECT person FROM revoked WHERE number = ? ORDER BY rowid DESC"
        return self._one(f"WHERE id = ({latest})", badge_key(badge))

    def with_external_id(self, external_id: str) -> Person | None:
        return self._one("WHERE external_id = ?", external_id)

    def count_by_schedule(self) -> dict[str, int]:
        return dict(self._db.query("SELECT schedule, count(*) FROM people WHERE schedule NOT NULL GROUP BY schedule"))

    def named_like_badge(self, badge: str) -> list[Person]:
        return self._select(
            "WHERE name_key = ?1 OR (name_key GLOB '0*' AND ltrim(name_key, '0') = ltrim(?1, '0'))", badge.lower()
        )

    def everyone(self, containing: str = "", limit: int = -1, offset: int = 0) -> list[Person]:
        matching = "WHERE instr(name_key, ?1) OR id = (SELECT person FROM badges WHERE number = ?2)"
        badge = badge_key(containing) if containing else None
        return self._select(
            f"{matching} ORDER BY name_key LIMIT ?3 OFFSET ?4", name_key(containing), badge, limit, offset
        )

    def put(self, person: Person) -> Person:
        """Stores it as the next revision. Call it inside a transaction."""
        person = msgspec.structs.replace(person, revision=person.revision + 1)
        record = msgspec.json.encode(person).decode()
        self._db.query(
            "INSERT INTO people VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7) ON CONFLICT (id) DO UPDATE "
            "SET name = ?2, name_key = ?3, record = ?4, mac = ?5, external_id = ?6, schedule = ?7",
            *(person.id, person.name, name_key(person.name), record, self._mac(person.id, record)),
            *(person.external_id, person.schedule),
        )
        self._db.query("DELETE FROM badges WHERE person = ?", person.id)
        for badge in person.badges:
            self._db.query("INSERT INTO badges VALUES (?, ?)", badge_key(badge), person.id)
        revoked = [badge_key(each) for each in person.revoked]
        places = ", ".join("?" * len(revoked))
        self._db.query(f"DELETE FROM revoked WHERE person = ? AND number NOT IN ({places})", person.id, *revoked)
        for number in revoked:
            self._db.query("INSERT OR IGNORE INTO revoked VALUES (?, ?)", number, person.id)
        return person

    def delete(self, person: str) -> None:
        """The id is remembered, so that no backup brings the person back."""
        self._db.query("DELETE FROM people WHERE id = ?", person)
        self._db.query("INSERT OR IGNORE INTO erased VALUES (?)", person)

    def was_erased(self, person: str) -> bool:
        return bool(self._db.value("SELECT 1 FROM erased WHERE id = ?", person))

    def _one(self, where: str, *parameters: object) -> Person | None:
        return next(iter(self._select(where, *parameters)), None)

    def _select(self, where: str, *parameters: object) -> list[Person]:
        return [
            _DECODER.decode(record) if mac == self._mac(person, record) else Person(person, str(name), damaged=True)
            for person, name, record, mac in self._db.query(f"{_SELECT} {where}", *parameters)
        ]

    def _mac(self, person: str, record: str) -> bytes:
        return self._db.keys.sign(f"person {person} {record}")
