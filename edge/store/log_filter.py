"""Finds entries of the log, along an index whatever is asked for."""

import json

from msgspec import Struct

from edge.access.person import name_key
from edge.store.database import Database
from edge.store.person_table import PersonTable

ENDLESS = 2**62
HERE = ""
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


def newest_ids(db: Database, where: Filter, before: int | None, limit: int) -> list[int]:
    """By their times, from the one that comes before that entry. A + before a column keeps SQLite from its index."""
    bounds = db.query("SELECT time, id FROM log WHERE id = ?", before)
    if before is not None and not bounds and before <= (db.value("SELECT max(id) FROM log") or 0):
        return []  # it has been pruned, and so has all that was older
    parameters: list[object] = []

    def select(by_column: str, whose: dict[str, object]) -> str:
        tests = whose | {
            f"{by_column}kind = ?": where.kind,
            f"{by_column}outcome = ?": where.outcome,
            f"{'+' if where.kind or where.outcome else by_column}door IS nullif(?, '')": where.door,
            f"{by_column}time >= ?": where.since,
            f"{by_column}time < ?": where.until,
        }
        given = {test: value for test, value in tests.items() if value is not None}
        conditions = [*given, *(f"({by_column}time, id) < (?, ?)" for _ in bounds)]
        parameters.extend([*given.values(), *(each for bound in bounds for each in bound), limit])
        order = f"ORDER BY {by_column}time DESC, id DESC LIMIT ?"
        return f"SELECT * FROM (SELECT id, time FROM log WHERE {' AND '.join(conditions) or 'true'} {order})"

    if where.person is None:
        selections = [select("", {})]
    else:
        old_names = PersonTable(db).meant_by(where.person)
        by_person, by_column = ("+", "") if len(old_names) > _MANY_PEOPLE else ("", "+")
        names = json.dumps([*filter(None, old_names.values())] if old_names else [where.person])
        selections = [select(by_column, {f"{by_person}person_id {_AMONG}": json.dumps([*old_names])})]
        if last := db.get(LAST_OF_FORMAT_1):
            selections.append(select("+", {f"person {_AMONG}": names, "id <= ?": last}))
    query = f"{' UNION '.join(selections)} ORDER BY time DESC, id DESC LIMIT ?"
    return [number for number, _ in db.query(query, *parameters, limit)]
