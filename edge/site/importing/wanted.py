"""What each row asks for, less what a list may not undo."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from msgspec import UNSET
from msgspec.structs import replace

from edge.access.credentials import badge_key
from edge.access.doors import read_doors
from edge.access.person import Person
from edge.dates import day_end, day_start
from edge.errors import FacelatchError
from edge.sheets import clean_cell
from edge.site.changes import Changes
from edge.site.importing import cells
from edge.site.importing.columns import cells_of
from edge.site.importing.meanings import ACTIVE, NO, YES, consent_note
from edge.site.importing.memory import Memory
from edge.site.importing.report import Report
from edge.site.importing.rows import Row
from edge.site.listing import Listed

Values = dict[str, Any]  # the keys are the fields of `Changes`

# Each column's field of `Changes`, and how its cell is read.
_FIELDS: dict[str, tuple[str, Callable[[str], object]]] = {
    "id": ("external_id", lambda cell: cell or None),
    "name": ("name", str),
    "badge": ("badges", cells.badges),
    "schedule": ("schedule", cells.schedule),
    "doors": ("doors", read_doors),
    "from": ("since", lambda cell: cells.moment(cell, day_start)),
    "until": ("until", lambda cell: cells.moment(cell, day_end)),
    "badge_only_until": ("badge_only_until", lambda cell: cells.moment(cell, day_end)),
    "consent": ("consent", lambda cell: None if cell == NO else consent_note(cell) or UNSET),
    "training": ("training", lambda cell: cell == YES),
    "disabled": ("disabled", lambda cell: cell == YES if cell else UNSET),
    "head_turn": ("head_turn", lambda cell: cell != NO),
    "unlock_seconds": ("unlock_seconds", cells.seconds),
}
_COLUMNS = {field: column for column, (field, _) in _FIELDS.items()}
_RULES = ("badges", "schedule", "doors", "since", "until", "disabled")  # a note tells where the list no longer has them


class Wanted(NamedTuple):
    row: Row
    changes: Changes
    marks: dict[str, str]  # the next import knows this row by these


def wanted_by(
    rows: Sequence[Row], listed: Mapping[str, Listed], memory: Memory, now: float, report: Report
) -> list[Wanted]:
    """`listed` has the people as they are, by their ids. A cell that says what an export would asks for nothing."""
    exports = [_exported(listed[row.person.id]) if row.person else {} for row in rows]
    values = [read_cells(row, exported, report) for row, exported in zip(rows, exports, strict=True)]
    _pass_on_badges([each for each in zip(rows, values, strict=True) if not each[0].is_handed_over], now, report)
    wanted = []
    for row, exported, said in zip(rows, exports, values, strict=True):
        marks = memory.marks_of(row, said)
        given = {field: said[field] for field in said if row.cells[_COLUMNS[field]] != exported.get(_COLUMNS[field])}
        if not (row.person and row.person.external_id == row.external_id):  # only an id tells a new name
            given.pop("name", None)
        if row.person and row.is_handed_over:
            changes = _only_less(Changes(**given), row.person, row, report)
        elif row.person:
            _drop_old_news(given, marks, listed[row.person.id], row, memory, report)
            changes = _without_overruling(Changes(**given), row.person, row, memory, report)
        else:
            changes = Changes(**given)
        wanted.append(Wanted(row, changes, marks))
    return wanted


def read_cells(row: Row, exported: Mapping[str, str], report: Report) -> Values:
    """Leaves out the cells that are faulty. What the person's own export has is no fault, however it looks."""
    values = {}
    for column, cell in row.cells.items():
        if column in _FIELDS:
            field, read = _FIELDS[column]
            try:
                values[field] = read(cell)
            except FacelatchError as error:
                if cell != exported.get(column):
                    report.fault(row.number, f"{column}: {error}")
    return values


def _exported(person: Listed) -> dict[str, str]:
    return {column: clean_cell(cell) for column, cell in cells_of(person).items()}


def _pass_on_badges(rows: Sequence[tuple[Row, Values]], now: float, report: Report) -> None:
    """The row of somebody who has left may still show a badge that has gone to somebody else."""

    def has_left(values: Values) -> bool:
        return values.get("disabled") is True or (values.get("until") or math.inf) <= now

    holders: dict[str, int] = {}  # the row that has each badge
    for row, values in sorted(rows, key=lambda each: has_left(each[1])):
        for badge in values.get("badges", ()):
            if (holder := holders.setdefault(badge_key(badge), row.number)) != row.number and has_left(values):
                report.note(row.number, f"{row.name!r} has left, and the badge {badge} goes to row {holder}")
                values["badges"] = [each for each in values["badges"] if each != badge]
                row.cells["badge"] = "; ".join(values["badges"])


def _drop_old_news(
    given: Values, marks: Mapping[str, str], person: Listed, row: Row, memory: Memory, report: Report
) -> None:
    """What the last import said too is not said again, since an administrator may have known better meanwhile."""
    overruled = []
    for field in [each for each in _COLUMNS if each in given and memory.is_as_before(person.id, each, marks[each])]:
        value = given.pop(field)
        if field in _RULES and value is not UNSET and memory.differs(field, value, getattr(person, field)):
            overruled.append(_COLUMNS[field])
    if overruled:
        changed = f"{person.name!r} keeps what was set here since: {', '.join(overruled)}"
        report.note(row.number, f"the list says the same as last time, and {changed}")


def _without_overruling(changes: Changes, person: Person, row: Row, memory: Memory, report: Report) -> Changes:
    """A list may go on showing a lost badge, or calling a barred member active, for long."""
    if row.cells.get("disabled") == ACTIVE and not memory.was_disabled_by_a_list(person):
        changes = replace(changes, disabled=UNSET)
    if changes.badges is UNSET:
        return changes
    barred = {badge_key(each) for each in person.revoked if each not in person.unlisted}
    lost = [each for each in changes.badges if badge_key(each) in barred]
    for badge in lost:
        report.note(row.number, f"the badge {badge} is listed, and stays revoked until it is given back by hand")
    # A list that does not know of the loss does not know of the replacement either.
    replacements = [each for each in person.badges if lost and not memory.listed_before(person.id, each)]
    return replace(changes, badges=[*replacements, *(each for each in changes.badges if each not in lost)])


def _only_less(changes: Changes, person: Person, row: Row, report: Report) -> Changes:
    """Keeps, of another door's record, what gives the person no more access than they have."""
    since = changes.since
    until = changes.until
    less = Changes(
        disabled=True if changes.disabled is True else UNSET,
        since=since if isinstance(since, float) and since > (person.since or -math.inf) else UNSET,
        until=until if isinstance(until, float) and until < (person.until or math.inf) else UNSET,
        consent=changes.consent if person.consent is None else UNSET,
    )
    if kept := [column for field, column in _COLUMNS.items() if field in changes.given and field not in less.given]:
        report.note(row.number, f"{person.name!r} is here already, and keeps their own {', '.join(kept)}")
    return less
