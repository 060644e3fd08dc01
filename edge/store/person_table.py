"""People's records, each signed, so that a damaged or edited one bars that person alone."""

import json
import os
import re
from collections.abc import Callable, Iterable

import msgspec

from edge.access.credentials import as_badge, badge_key
from edge.access.groups import Group
from edge.access.merge import changed
from edge.access.person import Person, name_key
from edge.names import MAX_NAME, plain_words, sort_key
from edge.store.database import Database
from edge.store.groups import condition_of
from edge.store.schema import has

ID_BYTES = 8
_SELECT = "SELECT id, name, record, mac FROM people"
_DECODER = msgspec.json.Decoder(Person)


def new_id() -> str:
    return os.urandom(ID_BYTES).hex()


def new_stamp() -> int:
    """It is above any revision, and a JSON reader keeps it exactly."""
    return 2**48 + int.from_bytes(os.urandom(6))


class PersonTable:
    def __init__(self, db: Database, before_change: Callable[[], None] = lambda: None) -> None:
        self._db = db
        self._before_change = before_change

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

    def without_turn_or_pin(self) -> list[Person]:
        """Those whose face is their only proof, and who cannot turn their head."""
        found = self._select(f"WHERE {has('head_turn')} ORDER BY sort_key")
        return [each for each in found if each.face and not (each.head_turn or each.pin or each.disabled)]

    def count_by_schedule(self) -> dict[str, int]:
        return dict(self._db.query("SELECT value, count(*) FROM people, json_each(schedules) GROUP BY value"))

    def named_like_badge(self, badge: str) -> list[Person]:
        return self._select(
            "WHERE name_key = ?1 OR (name_key GLOB '0*' AND ltrim(name_key, '0') = ltrim(?1, '0'))", badge.lower()
        )

    def everyone(
        self, containing: str = "", limit: int = -1, offset: int = 0, only: Group | None = None
    ) -> list[Person]:
        """Gives the people in the order of their names."""
        matching, parameters = self._matching(containing, only)
        return self._select(f"WHERE {matching} ORDER BY sort_key, id LIMIT ? OFFSET ?", *parameters, limit, offset)

    def count(self, containing: str = "", only: Group | None = None) -> int:
        matching, parameters = self._matching(containing, only)
        return int(self._db.value(f"SELECT count(*) FROM people WHERE {matching}", *parameters))

    def _matching(self, containing: str, only: Group | None) -> tuple[str, list[str]]:
        matching, parameters = _search(containing)
        return f"({matching}) AND {condition_of(only, self._db.wall()) if only else 'true'}", parameters

    def meant_by(self, text: str) -> dict[str, str | None]:
        """The one whose name, id or badge it is, or else all that a search finds: by id, their names in format 1."""
        numbered = filter(None, (self.with_external_id(text), self.holder(text)))
        exact = self._select("WHERE id = ?", text) or self.named(text) or numbered
        if found := {each.id: each.name_in_format_1 for each in exact}:
            return found
        matching, parameters = _search(text)
        return dict(self._db.query(f"SELECT id, name_in_format_1 FROM people WHERE {matching}", *parameters))

    def disputed(self) -> list[Person]:
        """Those about whom two histories disagreed, until an administrator has looked."""
        return self._select(f"WHERE {has('disputed')} ORDER BY sort_key")

    def put(self, person: Person, restated: Iterable[str] = ()) -> Person:
        """Stores it as the next revision. Call it inside a transaction."""
        before = stored if (stored := self.get(person.id)) and not stored.damaged else person
        person = changed(before, person, new_stamp(), restated)
        person = msgspec.structs.replace(person, revision=person.revision + 1)
        self.write(person)
        return person

    def write(self, person: Person) -> None:
        """Stores the person with the revision that it has."""
        self._before_change()
        record = msgspec.json.encode(person).decode()
        numbers = [*person.badges, *map(badge_key, person.badges), (person.external_id or "").upper()]
        row = {
            "id": person.id,
            "name": person.name,
            "name_key": name_key(person.name),
            "record": record,
            "mac": self._mac(person.id, record),
            "external_id": person.external_id,
            "schedules": json.dumps(person.schedules) if person.schedules else None,
            "words": " ".join(plain_words(person.name)),
            "numbers": "".join(f"\n{each}\n" for each in numbers),
            "sort_key": sort_key(person.name),
            "name_in_format_1": person.name_in_format_1,
        }
        self._db.query(
            f"INSERT INTO people ({', '.join(row)}) VALUES ({', '.join('?' * len(row))}) "
            f"ON CONFLICT (id) DO UPDATE SET {', '.join(f'{column} = excluded.{column}' for column in row)}",
            *row.values(),
        )
        self._db.query("DELETE FROM badges WHERE person = ?", person.id)
        for badge in person.badges:
            self._db.query("INSERT INTO badges VALUES (?, ?)", badge_key(badge), person.id)
        revoked = [badge_key(each) for each in person.revoked]
        places = ", ".join("?" * len(revoked))
        self._db.query(f"DELETE FROM revoked WHERE person = ? AND number NOT IN ({places})", person.id, *revoked)
        for number in revoked:
            self._db.query("INSERT OR IGNORE INTO revoked VALUES (?, ?)", number, person.id)

    def delete(self, person: str) -> None:
        """The id is remembered, so that no backup brings the person back."""
        self.drop(person)
        self._db.query("INSERT OR IGNORE INTO erased VALUES (?)", person)

    def drop(self, person: str) -> None:
        self._before_change()
        self._db.query("DELETE FROM people WHERE id = ?", person)

    def erased(self) -> list[str]:
        return [person for (person,) in self._db.query("SELECT id FROM erased")]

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


def _search(text: str) -> tuple[str, list[str]]:
    """The condition that a name has all the words, in any order, or that a badge or an id has the text."""
    if not (text := text.strip()[:MAX_NAME]):
        return "true", []
    words = plain_words(text) or [text]
    numbers = {text.upper(), as_badge(text), badge_key(text), as_badge(re.sub(r"^0[xX]|[-: ]", "", text) or text)}
    if not re.search(r"\d", text):  # the name Ed is not looked for inside hex numbers
        numbers = {f"\n{each}\n" for each in numbers}
    in_name = " AND ".join("instr(words, ?)" for _ in words)
    once_had = "id IN (SELECT person FROM revoked WHERE number = ?)"
    tests = [f"({in_name})", *("instr(numbers, ?)" for _ in numbers), once_had]
    return " OR ".join(tests), [*words, *numbers, badge_key(text)]
