"""Reads a roster's rows, finds whom each is about, and says what it asks for."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from msgspec import UNSET

from edge.access.doors import read_doors
from edge.access.person import Person, name_key
from edge.dates import day_end, day_start
from edge.errors import DataError, FacelatchError
from edge.names import clean_name
from edge.sheets import from_text
from edge.site.changes import Changes
from edge.site.importing import cells
from edge.site.importing.columns import HANDED_OVER, cells_of, recognise
from edge.site.importing.report import Report
from edge.site.listing import Listed
from edge.store.erasures import Erasures
from edge.store.person_table import PersonTable
from edge.table import clean_cell, open_table

MAX_BYTES, MAX_ROWS, MAX_COLUMNS = 16 * 2**20, 50_000, 200

# Each column's field of `Changes`, and how its cell is read.
_FIELDS: dict[str, tuple[str, Callable[[str], object]]] = {
    "id": ("external_id", lambda cell: cell or None),
    "name": ("name", str),
    "badge": ("badges", cells.badges),
    "schedule": ("schedule", cells.schedule),
    "doors": ("doors", read_doors),
    "from": ("since", lambda cell: cells.moment(cell, day_start)),
    "until": ("until", lambda cell: cells.moment(cell, day_end)),
    "consent": ("consent", lambda cell: (cell if cells.gives_consent(cell) else None) if cell else UNSET),
    "training": ("training", lambda cell: bool(cell) and cells.yes_or_no(cell)),
    "disabled": ("disabled", lambda cell: cells.yes_or_no(cell) if cell else UNSET),
    "head_turn": ("head_turn", lambda cell: not cell or cells.yes_or_no(cell)),
    "unlock_seconds": ("unlock_seconds", cells.seconds),
}


@dataclass
class Row:
    number: int
    cells: dict[str, str]  # of each known column that the file has
    person: Person | None = None  # as they are now; None for somebody new

    @property
    def name(self) -> str:
        return self.cells["name"]

    @property
    def external_id(self) -> str:
        return self.cells.get("id", "")

    @property
    def is_handed_over(self) -> bool:
        return bool(self.cells.get(HANDED_OVER))


def read_rows(source: Path | bytes, report: Report) -> list[Row]:
    table = open_table(source, ["name"], MAX_BYTES)
    if len(table.columns) > MAX_COLUMNS:
        raise DataError(f"an import takes at most {MAX_COLUMNS} columns")
    headings, rows = recognise(table.columns, report), []
    for row in islice(table.rows, MAX_ROWS + 1):
        rows.append(Row(row.number, {column: from_text(row.get(heading)) for column, heading in headings.items()}))
        if unheaded := [place for place in row.unheaded if place > 1]:  # the first column may number the rows
            remedy = "give the column one, or put quotation marks around a cell that holds the separator"
            report.fault(row.number, f"cell {unheaded[0]} has no heading: {remedy}")
    if len(rows) > MAX_ROWS:
        raise DataError(f"an import takes at most {MAX_ROWS:,} rows")
    if not table.columns[0]:
        report.note(None, "the first column has no heading, and is ignored")
    return rows


def identify(rows: list[Row], people: PersonTable, erased: Erasures, report: Report) -> list[Row]:
    """Finds each row's person, by id or else by name. Returns the rows that are clearly about one person each."""
    for row in rows:
        if row.external_id:
            with report.checking(row.number, "id"):
                if not people.with_external_id(row.external_id):
                    row.cells["id"] = cells.whole_number(row.external_id)
            row.person = people.with_external_id(row.external_id)
    found_by_id = {row.person.id for row in rows if row.person}
    first_rows: dict[tuple[str, str], int] = {}
    clear = []
    for row in rows:
        try:
            if not row.name:
                raise DataError("the name is empty")
            row.cells["name"] = clean_name(row.name)
            row.person = row.person or _named(row, people, found_by_id)
            _require_first(row, first_rows)
            if row.person and row.person.damaged:
                raise DataError(f"the record of {row.person.name!r} is damaged: restore a backup, or erase them")
        except FacelatchError as error:
            report.fault(row.number, str(error))
            changes_of(row, None, report)  # for the faults in its other cells
        else:
            if row.person is None and erased.include(row.name, row.external_id):
                report.note(
                    row.number, "this person has been erased, and is passed over: add them by hand if they are back"
                )
            else:
                clear.append(row)
    return clear


def _named(row: Row, people: PersonTable, found_by_id: set[str]) -> Person | None:
    found = [each for each in people.named(row.name) if each.id not in found_by_id]
    if len(found) > 1:
        raise DataError(f"{row.name!r} could be {' or '.join(repr(each.name) for each in found)}: spell it as one")
    if found and row.external_id and found[0].external_id:
        raise DataError(
            f"{found[0].name!r} has the id {found[0].external_id!r}, not {row.external_id[:40]!r}: "
            "give a namesake another name, or change the id with facelatch people set"
        )
    return found[0] if found else None


def _require_first(row: Row, first_rows: dict[tuple[str, str], int]) -> None:
    who = row.person.id if row.person else name_key(row.name)
    for column, key in (("id", row.external_id), ("name", who)):
        if key and (first := first_rows.setdefault((column, key), row.number)) != row.number:
            raise DataError(f"the {column} {row.cells[column]!r} is in row {first} too")


def changes_of(row: Row, listed: Listed | None, report: Report) -> Changes:
    """Without the cells that are faulty, and those that say what `people list --csv` would."""
    present = {column: clean_cell(cell) for column, cell in cells_of(listed).items()} if listed else {}
    given: dict[str, Any] = {}
    for column, (field, read) in _FIELDS.items():
        if column in row.cells and row.cells[column] != present.get(column):
            with report.checking(row.number, column):
                given[field] = read(row.cells[column])
    if not (listed and listed.external_id == row.external_id):  # only an id tells a new name from a new spelling
        given.pop("name", None)
    if listed and row.is_handed_over:
        return _only_less(Changes(**given), listed, row, report)
    return Changes(**given)


def _only_less(changes: Changes, listed: Listed, row: Row, report: Report) -> Changes:
    """Of another door's record, what gives the person no more access than they have."""
    since, until = changes.since, changes.until
    less = Changes(
        disabled=True if changes.disabled is True else UNSET,
        since=since if isinstance(since, float) and since > (listed.since or -math.inf) else UNSET,
        until=until if isinstance(until, float) and until < (listed.until or math.inf) else UNSET,
        consent=changes.consent if listed.consent is None else UNSET,
    )
    if kept := [column for column, (field, _) in _FIELDS.items() if field in changes.given and field not in less.given]:
        report.note(row.number, f"{listed.name!r} is here already, and keeps their own {', '.join(kept)}")
    return less
