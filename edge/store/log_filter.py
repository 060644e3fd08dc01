"""Finds entries of the log, along an index whatever is asked for."""

import json
from heapq import nlargest

from msgspec import Struct

from edge.access.person import name_key
from edge.store.database import Database
from edge.store.person_table import PersonTable

ENDLESS = 2**62
HERE = ""
STEP_BACK = "log step back"  # the most seconds by which any entry's time lies before that of an earlier one
LAST_OF_FORMAT_1 = "last entry of format 1"  # those name a person, and have no id

_MANY_PEOPLE = 50
_AMONG = "IN (SELECT value FROM json_each(?))"


class Filter(Struct, frozen=True):
    person: str | None = None  # a name, an id or a badge, or else a search
    kind: str | None = None
    outcome: str | None = None
    since: float | None = None
    until: float | None = None
    door: str | None = None  # the name of another, or HERE


def door_filter(door_names: list[str], name: str) -> str:
    """This machine's name is the first. One that is not among them may be of a door that was removed."""
    spelt = next((each for each in door_names if name_key(each) == name_key(name)), name)
    return HERE if [spelt] == door_names[:1] else spelt


def newest_ids(db: Database, where: Filter, before: int, limit: int) -> list[int]:
    """A + before a column keeps SQLite from choosing its index."""
    first, end = _ids_of_times(db, where)

    def select(by_column: str, whose: dict[str, object], end: int) -> list[int]:
        tests = whose | {
            f"{by_column}kind = ?": where.kind,
            f"{by_column}outcome = ?": where.outcome,
            f"{'+' if where.kind or where.outcome else by_column}door IS nullif(?, '')": where.door,
            "+time >= ?": where.since,
            "+time < ?": where.until,
            "id >= ?": first,
            "id < ?": min(before, end),
        }
        given = {test: value for test, value in tests.items() if value is not None}
        query = f"SELECT id FROM log WHERE {' AND '.join(given)} ORDER BY id DESC LIMIT ?"
        return [number for (number,) in db.query(query, *given.values(), limit)]

    if where.person is None:
        return select("", {}, end)
    old_names = PersonTable(db).meant_by(where.person)
    by_person, by_column = ("+", "") if len(old_names) > _MANY_PEOPLE and (where.kind or where.outcome) else ("", "+")
    names = json.dumps([*filter(None, old_names.values())] if old_names else [where.person])
    found = select(by_column, {f"{by_person}person_id {_AMONG}": json.dumps([*old_names])}, end)
    found += select(by_column, {f"{by_person}person {_AMONG}": names}, min(end, (db.get(LAST_OF_FORMAT_1) or 0) + 1))
    return nlargest(limit, found)


def _ids_of_times(db: Database, where: Filter) -> tuple[int, int]:
    """Between which they all lie. Times rise with the ids, but for the steps that the clock has made back."""
    slack, first, end = db.get(STEP_BACK) or 0, None, None
    if where.since is not None:
        first = db.value("SELECT id FROM log WHERE time < ? ORDER BY time DESC LIMIT 1", where.since - slack)
    if where.until is not None:
        end = db.value("SELECT id FROM log WHERE time >= ? ORDER BY time LIMIT 1", where.until + slack)
    return first or 0, end or ENDLESS
