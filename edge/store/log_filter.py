"""Finds entries of the log, along an index whatever is asked for."""

import json
from typing import Literal, NamedTuple

from msgspec import Struct

from edge.access.credentials import as_badge, badge_key, facility_and_card
from edge.access.entries import Result
from edge.access.events import Event, Kind
from edge.store.database import Database
from edge.store.log_results import BEFORE_REFUSALS, RESULT
from edge.store.person_table import PersonTable

ENDLESS = 2**62
HERE = ""
LAST_OF_FORMAT_1 = "last entry of format 1"  # entries up to this one name a person, and have no id

_MANY_PEOPLE = 50
_AMONG = "IN (SELECT value FROM json_each(?))"


class Filter(Struct, frozen=True):
    person: str | None = None  # a name, an id or a badge, or else a search
    kind: str | None = None
    outcome: str | None = None  # as it is stored, or a visit's Result
    since: float | None = None
    until: float | None = None
    door: str | None = None  # the name of another, or HERE
    actor: str | None = None


class _Test(NamedTuple):
    """`{}` in its SQL stands before a column, where a + keeps SQLite from that column's index."""

    sql: str
    value: object
    leads: bool = False  # few rows pass it, so its index is the one to use
    in_order: bool = False  # that index has the rows in the order of their times


def values_of(db: Database, column: Literal["door", "actor"]) -> list[str]:
    """All that the log has, by one step along the column's index for each."""
    following = f"SELECT min({column}) FROM log WHERE {column} > value"
    steps = (
        f"WITH RECURSIVE steps (value) AS (SELECT '' UNION ALL SELECT ({following}) FROM steps WHERE value NOT NULL)"
    )
    return [
        value for (value,) in db.query(f"{steps} SELECT value FROM steps WHERE value > '' AND typeof(value) = 'text'")
    ]


def newest_ids(db: Database, where: Filter, before: int | None, limit: int) -> list[int]:
    """Gives ids by their entries' times, from the one that comes before that entry."""
    bounds = db.query("SELECT time, id FROM log WHERE id = ?", before)
    if before is not None and not bounds and before <= (db.value("SELECT max(id) FROM log") or 0):
        return []  # it has been pruned, and so has all that was older
    common = [
        _Test("{}actor = ?", where.actor, leads=True, in_order=True),
        _Test("{}kind = ?", where.kind),
        _Test(f"{'+' if where.kind or where.outcome else '{}'}door IS nullif(?, '')", where.door),
    ]
    selections = []
    parameters = list[object]()
    for whose in _ways_to_the_person(db, where.person):
        for what in _ways_to_the_outcome(where.outcome):
            tests = [each for each in (*whose, *what, *common) if each.value is not None]
            selection, values = _selection(tests, where, bounds)
            selections.append(f"SELECT * FROM ({selection} LIMIT ?)")
            parameters += [*values, limit]
    query = f"{' UNION '.join(selections)} ORDER BY time DESC, id DESC LIMIT ?"
    return [number for number, _ in db.query(query, *parameters, limit)]


def _selection(tests: list[_Test], where: Filter, bounds: list[tuple[float, int]]) -> tuple[str, list[object]]:
    """The query goes along the index of the first test that leads. Without one, SQLite chooses."""
    leader = next((each for each in tests if each.leads), None)
    conditions = [each.sql.replace("{}", "" if leader in (None, each) else "+") for each in tests]
    values = [each.value for each in tests]
    time = "time" if leader is None or leader.in_order else "+time"
    for comparison, moment in ((">=", where.since), ("<", where.until)):
        if moment is not None:
            conditions.append(f"{time} {comparison} ?")
            values.append(moment)
    for bound in bounds:
        conditions.append(f"({time}, id) < (?, ?)")
        values += bound
    return f"SELECT id, time FROM log WHERE {' AND '.join(conditions) or 'true'} ORDER BY {time} DESC, id DESC", values


def _ways_to_the_person(db: Database, person: str | None) -> list[list[_Test]]:
    """An entry has to pass the tests of one way."""
    if person is None:
        return [[]]
    old_names = PersonTable(db).meant_by(person)
    by_id = _among("person_id", [*old_names])
    if len(old_names) > _MANY_PEOPLE:  # so many come that the latest entries soon fill a page
        by_id = _Test(f"+person_id {_AMONG}", by_id.value)
    ways = [[by_id], [_among("badge", _spellings(person))]]
    if last := db.get(LAST_OF_FORMAT_1):
        names = [*filter(None, old_names.values())] if old_names else [person]
        ways.append([_among("person", names), _Test("+id <= ?", last)])
    return ways


def _among(column: str, values: list[str]) -> _Test:
    return _Test(f"{{}}{column} {_AMONG}", json.dumps(values), leads=True)


def _spellings(badge: str) -> list[str]:
    """The log has an unknown badge as the reader spelt it."""
    spellings = [as_badge(badge), badge_key(badge)]
    if parts := facility_and_card(as_badge(badge)):
        spellings.append(f"{parts[0]}:{parts[1]}")
    return spellings


def _ways_to_the_outcome(outcome: str | None) -> list[list[_Test]]:
    visit = _Test("{}kind = ?", Kind.ATTEMPT)
    if outcome == Result.LET_IN:
        return [[visit, _Test("{}outcome = ?", Event.ACCEPT), _Test(f"{RESULT} = ?", outcome)]]
    if outcome == Result.TURNED_AWAY:
        by_a_panel = _Test(f"{{}}id IN ({BEFORE_REFUSALS}) AND +outcome = ?", Event.ACCEPT, leads=True)
        return [[visit, _Test("{}outcome = ?", Event.REJECT)], [visit, by_a_panel]]
    return [[_Test("{}outcome = ?", outcome)]]
