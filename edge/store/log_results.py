"""What came of an entry, in the words that the pages, their filter, the command, the CSV and the API share.

A visit's `accept` is written before the lock opens. Where a panel holds the lock, its answer is a later entry, which
belongs to the last accept of the same door.
"""

import json
from collections.abc import Iterable

from edge.access.entries import Result
from edge.access.events import PASSED_TO_THE_PANEL, Event, Kind
from edge.store.database import Database
from edge.store.schema import GRANTS


def _neighbour(column: str, of: str, side: str, order: str) -> str:
    """Selects that column of the nearest accept or panel's answer at the same door."""
    beside = f"door IS {of}.door AND id {side} {of}.id AND {GRANTS}"
    return f"(SELECT {column} FROM log AS other INDEXED BY log_by_grant WHERE {beside} ORDER BY id {order} LIMIT 1)"


_REFUSALS = f"('{Event.PANEL_DENIED}', '{Event.CARD_NOT_SENT}', '{Event.CARD_NOT_DELIVERED}')"
_ANSWER = f"nullif({_neighbour('outcome', 'log', '>', 'ASC')}, '{Event.ACCEPT}')"

# This is the result of a row of `log`.
RESULT = f"""CASE
    WHEN kind != '{Kind.ATTEMPT}' THEN outcome
    WHEN outcome = '{Event.REJECT}' THEN '{Result.TURNED_AWAY}'
    WHEN outcome != '{Event.ACCEPT}' OR outcome IS NULL THEN outcome
    WHEN {_ANSWER} IS NULL THEN iif(instr(detail, '{PASSED_TO_THE_PANEL}'), outcome, '{Result.LET_IN}')
    WHEN {_ANSWER} = '{Event.PANEL_GRANTED}' THEN '{Result.LET_IN}'
    WHEN {_ANSWER} IN {_REFUSALS} THEN '{Result.TURNED_AWAY}'
    ELSE outcome
END"""
# The ids of the entries before a panel's refusals. These are few, so they are found from that side.
BEFORE_REFUSALS = f"SELECT {_neighbour('id', 'answer', '<', 'DESC')} FROM log AS answer WHERE outcome IN {_REFUSALS}"


def results_of(db: Database, ids: Iterable[int]) -> dict[int, tuple[str | None, str | None]]:
    """Gives by id each entry's result, and for a visit that was passed to a panel the answer."""
    answer = f"iif(kind = '{Kind.ATTEMPT}' AND outcome = '{Event.ACCEPT}', {_ANSWER}, NULL)"
    query = f"SELECT id, {RESULT}, {answer} FROM log WHERE id IN (SELECT value FROM json_each(?))"
    return {number: (result, answer) for number, result, answer in db.query(query, json.dumps([*ids]))}
