"""The audit log. Each entry's keyed hash covers the one before, and a sealed anchor holds both ends."""

import math
from collections.abc import Iterator
from dataclasses import astuple, dataclass, fields, replace
from datetime import datetime
from typing import NamedTuple

from msgspec import Struct

from edge.errors import StoreError
from edge.sheets import csv_lines
from edge.store.database import Database

DAY = 86_400
MAX_ENTRIES = 2_000_000
_PAGE = 2000  # rows read at a time, so that a long export never holds the door up


@dataclass(frozen=True, slots=True)
class Entry:
    kind: str  # attempt, verify (the command), person, bundle, door, setting or admin
    person: str | None = None
    outcome: str | None = None
    hint: str | None = None
    score: float | None = None
    reliability: float | None = None
    captures: int | None = None
    bundle: str | None = None
    detail: str | None = None


class Logged(NamedTuple):
    id: int
    time: float
    entry: Entry

    @property
    def when(self) -> str:
        return datetime.fromtimestamp(self.time).astimezone().isoformat(" ", "seconds")


class Filter(Struct, frozen=True):
    person: str | None = None
    kind: str | None = None
    outcome: str | None = None
    since: float | None = None
    until: float | None = None


_FIELDS = [field.name for field in fields(Entry)]
_COLUMNS = ", ".join(["id", "time", "uptime", *_FIELDS])
_TESTS = {"person": "person =", "kind": "kind =", "outcome": "outcome =", "since": "time >=", "until": "time <"}


class Log:
    def __init__(self, db: Database) -> None:
        self._db = db

    def append(self, entry: Entry) -> None:
        """Call it inside the transaction of the change that it records."""
        score, reliability = (
            float(x) + 0.0 if x is not None and math.isfinite(x) else None for x in (entry.score, entry.reliability)
        )
        values = [
            str(v) if isinstance(v, str) else v for v in astuple(replace(entry, score=score, reliability=reliability))
        ]
        with self._db.transaction():
            floor, head = self._ends()
            # A log that has been tampered with keeps its broken anchor: a new entry must not vouch for it.
            intact = self._db.get("log") == self._anchor(floor, head)
            row = head[0] + 1, float(self._db.wall()), float(self._db.get("uptime") or 0), *values
            mac = self._link(head[1], row)
            self._db.query(f"INSERT INTO log ({_COLUMNS}, mac) VALUES ({', '.join('?' * (len(row) + 1))})", *row, mac)
            if intact:
                self._db.set("log", self._anchor(floor, (head[0] + 1, mac)))

    def verify(self) -> tuple[int, str]:
        """The number of entries and the newest one's hash, or a StoreError that names the first bad one."""
        with self._db.transaction():
            floor, head = self._ends()
            intact = self._db.get("log") == self._anchor(floor, head)
        number, mac = floor
        query = f"SELECT {_COLUMNS}, mac FROM log WHERE id > ? AND id <= ? ORDER BY id LIMIT {_PAGE}"
        while rows := self._db.query(query, number, head[0]):
            for *row, stored in rows:
                number, mac = number + 1, self._link(mac, tuple(row))
                if (row[0], stored) != (number, mac):
                    raise StoreError(f"the log has been altered at entry {number}")
        if not intact or self._db.value("SELECT min(id) FROM log") not in (None, floor[0] + 1):
            raise StoreError("the log has been altered: entries are missing from its start or its end")
        return number - floor[0], mac.hex()

    def prune(self, days: float) -> None:
        """Old by the calendar and by the door's own running time, so that a wrong date erases nothing."""
        with self._db.transaction():
            floor, head = self._ends()
            limits = self._db.wall() - days * DAY, (self._db.get("uptime") or 0) - days * DAY, head[0] - MAX_ENTRIES
            last = floor
            for number, time, uptime, mac in self._db.query(
                f"SELECT id, time, uptime, mac FROM log ORDER BY id LIMIT {_PAGE}"
            ):
                if not ((time < limits[0] and uptime < limits[1]) or number <= limits[2]):
                    break
                last = number, mac
            if last != floor:
                if self._db.get("log") == self._anchor(floor, head):
                    self._db.set("log", self._anchor(last, head))
                self._db.query("DELETE FROM log WHERE id <= ?", last[0])
                self._db.set("log floor", last[0])
                self._db.set("log floor mac", last[1])

    def read(self, where: Filter, before: int | None = None, limit: int = _PAGE) -> list[Logged]:
        """The newest entries first."""
        tests = {test: value for name, test in _TESTS.items() if (value := getattr(where, name)) is not None}
        tests["id <"] = 2**62 if before is None else before
        if where.since is not None or where.until is not None:
            # The index on time narrows the ids, so that rows can still be walked in their own order.
            times = where.since or 0, where.until or math.inf
            ((first, last),) = (
                self._db.query("SELECT min(id), max(id) FROM log WHERE time >= ? AND time < ?", *times)
                if before is None
                else [(0, 2**62)]
            )
            tests |= {"id >=": first, "id <=": last}
        condition = " AND ".join(f"{'+' * test.startswith('time')}{test} ?" for test in tests)
        rows = self._db.query(
            f"SELECT {_COLUMNS} FROM log WHERE {condition} ORDER BY id DESC LIMIT ?", *tests.values(), limit
        )
        return [Logged(number, time, Entry(*rest)) for number, time, _, *rest in rows]

    def as_csv(self, where: Filter) -> Iterator[str]:
        yield csv_lines([["id", "time", *_FIELDS]], "\r\n")
        before = None
        while page := self.read(where, before):
            before = page[-1].id
            yield csv_lines(([e.id, e.when, *(getattr(e.entry, name) for name in _FIELDS)] for e in page), "\r\n")

    def _ends(self) -> tuple[tuple[int, bytes], tuple[int, bytes]]:
        floor = self._db.get("log floor") or 0, self._db.get("log floor mac") or b""
        return floor, next(iter(self._db.query("SELECT id, mac FROM log ORDER BY id DESC LIMIT 1")), floor)

    def _anchor(self, floor: tuple[int, bytes], head: tuple[int, bytes]) -> bytes:
        return self._db.keys.sign(repr((*floor, *head)))

    def _link(self, previous: bytes, row: tuple[object, ...]) -> bytes:
        return self._db.keys.sign(ascii((previous, row)))
