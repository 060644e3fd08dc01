"""The audit log. Each entry's keyed hash covers the one before, and a sealed anchor holds both ends."""

import json
import math
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import fields, replace
from itertools import islice
from typing import Any, NamedTuple

from edge.access.credentials import badge_key
from edge.access.entries import ChainCheck, Entry, LogRow
from edge.access.events import Event, Kind
from edge.access.person import Person
from edge.errors import StoreError
from edge.store.database import Database
from edge.store.log_filter import ENDLESS, HERE, Filter, newest_ids
from edge.store.person_table import PersonTable

DAY = 86_400
MAX_ENTRIES = 2_000_000
_FIRST_PAGE = 16  # the first page of a walk is short, since retention mostly ends it at once
_PAGE = 2000  # rows read at a time, so that a long export never holds the door up


class _Link(NamedTuple):
    id: int
    mac: bytes


FIELDS = [field.name for field in fields(Entry)]
_NAMES = ["id", "time", "uptime", *FIELDS, "salt"]
_COLUMNS = ", ".join(_NAMES)
_FIRST_COLUMNS = 12  # all that there were in encoding 1
_ENCODING = 2
_SALT_BYTES = 8
_canonical = json.JSONEncoder(sort_keys=True, default=repr).encode


class Log:
    def __init__(self, db: Database) -> None:
        self._db = db
        self.actor: str | None = None  # named in all that this connection appends

    def begin(self) -> None:
        self._db.set("log", self._anchor(*self._ends()))

    def append(self, entry: Entry, time: float | None = None) -> None:
        """Call it inside the transaction of the change that it records. Another door's entry has its own `time`."""
        score, reliability = (
            float(x) + 0.0 if x is not None and math.isfinite(x) else None for x in (entry.score, entry.reliability)
        )
        plain = replace(entry, score=score, reliability=reliability, actor=entry.actor or self.actor)
        values = [str(each) if isinstance(each, str) else each for each in (getattr(plain, name) for name in FIELDS)]
        # It goes when the entry is made anonymous, after which even the key cannot test a guess against the hash.
        values.append(os.urandom(_SALT_BYTES).hex() if entry.person or entry.badge else None)
        with self._db.transaction():
            floor, head = self._ends()
            # A log that has been tampered with keeps its broken anchor: a new entry must not vouch for it.
            intact = self._db.get("log") == self._anchor(floor, head)
            now = float(time if time is not None and math.isfinite(time) else self._db.wall())
            row = head.id + 1, now, float(self._db.get("uptime") or 0), *values, _ENCODING
            mac = self._mac(head.mac, row)
            places = ", ".join("?" * (len(row) + 1))
            self._db.query(f"INSERT INTO log ({_COLUMNS}, encoding, mac) VALUES ({places})", *row, mac)
            if intact:
                self._db.set("log", self._anchor(floor, _Link(head.id + 1, mac)))

    def verify(self) -> ChainCheck:
        """Or a StoreError that names the first break which has not been marked."""
        with self._db.transaction():
            floor, head = self._ends()
            anchored = self._anchored(floor, head)
        for link, _, proof in self._walk(floor, head.id):
            if proof:
                raise StoreError(f"the log has been altered at entry {link.id}")
        if not anchored:
            raise StoreError("the log has been altered: entries are missing from its start or its end")
        marks = [
            f"{each.entry.detail}, marked on {each.when[:10]}"
            for each in self.matching(Filter(kind=Kind.LOG, outcome=Event.BREAK_MARKED, door=HERE))
        ]
        return ChainCheck(head.id - floor.id, head.mac.hex(), marks)

    def mark_breaks(self) -> list[str]:
        """Records where the log is broken, as it is found, so that it can be verified and pruned from now on."""
        with self._db.transaction():
            floor, head = self._ends()
            breaks = [] if self._anchored(floor, head) else ["entries were missing from the log's start or its end"]
            if (first := self._db.value("SELECT min(id) FROM log")) is not None and first <= floor.id:
                floor = _Link(first - 1, b"")
                self._set_floor(floor)
            if altered := [(link.id, proof) for link, _, proof in self._walk(floor, head.id) if proof]:
                breaks.append(
                    f"the log had a break at {len(altered)} of the entries {altered[0][0]} to {altered[-1][0]}"
                )
            for each in altered:
                self._db.query("INSERT OR REPLACE INTO log_amendments VALUES (?, ?)", *each)
            self._db.set("log", self._anchor(floor, head))
            for detail in breaks:
                self.append(Entry(Kind.LOG, outcome=Event.BREAK_MARKED, detail=detail))
        return breaks

    def ids_about(self, person: Person) -> list[int]:
        """Gives the ids of their entries, and of the times that one of their badges was read before it was theirs."""
        query = self._db.query
        ids = query("SELECT id FROM log WHERE person_id = ?", person.id)
        ids += query("SELECT id FROM log WHERE person = ? AND +person_id IS NULL", person.name_in_format_1)
        for badge in (*person.badges, *person.revoked):
            ids += query("SELECT id FROM log WHERE badge IN (?, ?) AND +person_id IS NULL", badge, badge_key(badge))
        return sorted({number for (number,) in ids}, reverse=True)

    def ids_of_unknown_badges(self) -> list[int]:
        return [number for (number,) in self._db.query("SELECT id FROM log WHERE badge NOT NULL AND person IS NULL")]

    def ids_about_anybody(self) -> list[int]:
        return [number for (number,) in self._db.query("SELECT id FROM log WHERE person NOT NULL OR badge NOT NULL")]

    def has(self, door: str, door_entry: int, time: float | None) -> bool:
        """Another door's entry. A door that was put back from its image uses ids again, so the time counts too."""
        query = "SELECT 1 FROM log WHERE door = ? AND door_entry = ?"
        if time is None:
            return bool(self._db.value(query, door, door_entry))
        return bool(self._db.value(f"{query} AND time = ?", door, door_entry, time))

    def anonymise(self, ids: Iterable[int]) -> None:
        """Each entry keeps its hash, and so the chain holds. One that had been altered before is not vouched for."""
        blank = (
            "person = NULL, person_id = NULL, badge = NULL, salt = NULL, detail = iif(kind = 'person', NULL, detail)"
        )
        with self._db.transaction():
            floor, _ = self._ends()
            for number in ids:
                before = self._db.query(
                    "SELECT id, CAST(mac AS BLOB) FROM log WHERE id < ? ORDER BY id DESC LIMIT 1", number
                )
                previous = _Link(*before[0]) if before else floor
                was_broken = any(proof for *_, proof in self._walk(previous, number))
                self._db.query(f"UPDATE log SET {blank} WHERE id = ?", number)
                for *_, proof in self._walk(previous, number):
                    if proof and not was_broken:
                        self._db.query("INSERT OR REPLACE INTO log_amendments VALUES (?, ?)", number, proof)

    @property
    def floor(self) -> int:
        """The id of the last entry that was pruned."""
        return self._ends()[0].id

    @property
    def newest(self) -> int:
        return self._ends()[1].id

    @property
    def is_whole(self) -> bool:
        """Whether nothing has ever been pruned."""
        return not self._db.get("log floor")

    def prune(self, days: float) -> None:
        """Old by the calendar and by the door's own running time, so that a wrong date erases nothing.

        It stops at a break that has not been marked: a row is believed about its age only once it is checked.
        """
        with self._db.transaction():
            floor, head = self._ends()
            if not self._anchored(floor, head):
                return
            before = self._db.wall() - days * DAY
            uptime = (self._db.get("uptime") or 0) - days * DAY
            last = floor
            for link, row, proof in islice(self._walk(floor, head.id), _PAGE):
                timed = isinstance(row[1], float) and isinstance(row[2], float)  # a marked row may hold anything
                if proof or (timed and (row[1] >= before or row[2] >= uptime) and link.id > head.id - MAX_ENTRIES):
                    break
                last = link
            if last != floor:
                self._db.set("log", self._anchor(last, head))
                self._set_floor(last)
                for table in ("log", "log_amendments"):
                    self._db.query(f"DELETE FROM {table} WHERE id <= ?", last.id)

    def _walk(self, previous: _Link, last: int) -> Iterator[tuple[_Link, Sequence[Any], bytes | None]]:
        """Gives each row after that link, oldest first. One that is broken comes with the proof that would mark it."""
        columns = f"{_COLUMNS}, encoding, CAST(mac AS BLOB)"
        query = f"SELECT {columns} FROM log WHERE id > ? AND id <= ? ORDER BY id LIMIT ?"
        page = _FIRST_PAGE
        while rows := self._db.query(query, previous.id, last, page):
            page = min(2 * page, _PAGE)
            for stored in rows:
                row = stored[:-1]
                link = _Link(stored[0], stored[-1])
                proof = None
                if link != (previous.id + 1, self._mac(previous.mac, row)):
                    proof = self._db.keys.sign(f"break {(*previous, *stored)!a}")
                    proof = (
                        None
                        if proof == self._db.value("SELECT mac FROM log_amendments WHERE id = ?", link.id)
                        else proof
                    )
                yield link, row, proof
                previous = link

    def read(self, where: Filter, before: int | None = None, limit: int = _PAGE) -> list[LogRow]:
        """The latest first, by their times. A further page begins `before` the last entry of this one."""
        return self.numbered(newest_ids(self._db, where, before, min(limit, ENDLESS)))

    def numbered(self, ids: Sequence[int]) -> list[LogRow]:
        """Gives those entries in that order."""
        query = f"SELECT {_COLUMNS} FROM (SELECT key, value FROM json_each(?)) JOIN log ON id = value ORDER BY key"
        return [
            LogRow(number, time, Entry(Kind(kind), person, None if outcome is None else Event(outcome), *rest))
            for number, time, _, kind, person, outcome, *rest, _ in self._db.query(query, json.dumps([*ids]))
        ]

    def after(self, number: int, limit: int) -> list[LogRow]:
        """The oldest first."""
        ids = self._db.query("SELECT id FROM log WHERE id > ? ORDER BY id LIMIT ?", number, limit)
        return self.numbered([each for (each,) in ids])

    def last_unknown_badge(self) -> LogRow | None:
        """Finds the last badge that a reader gave, and that nobody has been given since."""
        query = (
            "SELECT id, badge FROM log INDEXED BY log_by_unknown_badge "
            f"WHERE badge NOT NULL AND person IS NULL ORDER BY id DESC LIMIT {_PAGE}"
        )
        people = PersonTable(self._db)
        free = (number for number, badge in self._db.query(query) if people.holder(badge) is None)
        return next(iter(self.numbered(list(islice(free, 1)))), None)

    def matching(self, where: Filter) -> Iterator[LogRow]:
        """Gives all the matching entries, the newest first."""
        before = None
        while page := self.read(where, before):
            before = page[-1].id
            yield from page

    def _ends(self) -> tuple[_Link, _Link]:
        floor = _Link(self._db.get("log floor") or 0, self._db.get("log floor mac") or b"")
        newest = self._db.query("SELECT id, CAST(mac AS BLOB) FROM log ORDER BY id DESC LIMIT 1")
        return floor, _Link(*newest[0]) if newest else floor

    def _set_floor(self, floor: _Link) -> None:
        self._db.set("log floor", floor.id)
        self._db.set("log floor mac", floor.mac)

    def _anchored(self, floor: _Link, head: _Link) -> bool:
        first = self._db.value("SELECT min(id) FROM log")
        return self._db.get("log") == self._anchor(floor, head) and (first is None or first > floor.id)

    def _anchor(self, floor: _Link, head: _Link) -> bytes:
        return self._db.keys.sign(repr((*floor, *head)))

    def _mac(self, previous: bytes, row: Sequence[object]) -> bytes:
        """The row ends with its encoding. The second names its fields and leaves out empty ones, so more can follow."""
        *values, encoding = row
        if encoding is None and not any(value is not None for value in values[_FIRST_COLUMNS:]):
            return self._db.keys.sign(ascii((previous, tuple(values[:_FIRST_COLUMNS]))))
        named = {name: value for name, value in zip(_NAMES, values, strict=True) if value is not None}
        return self._db.keys.sign(f"log {encoding} {previous.hex()} {_canonical(named)}")
