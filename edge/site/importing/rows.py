"""Reads a roster's rows, with each cell under the column that its heading stands for."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from edge import table
from edge.access.person import Person
from edge.dates import day_end, day_start, settled
from edge.errors import DataError
from edge.sheets import column_name, from_text
from edge.site.importing import cells
from edge.site.importing.answers import Answers
from edge.site.importing.columns import HANDED_OVER, NAMES, STATES, is_our_own
from edge.site.importing.mapping import header_fitness, map_headings, map_values
from edge.site.importing.meanings import ACTIVE, DISABLED, NO, UNSAID, VOCABULARIES, YES, consent_cell, consent_note
from edge.site.importing.report import Report

MAX_BYTES = 16 * 2**20
MAX_ROWS = 50_000
MAX_COLUMNS = 200

_DATES = ("from", "until", "badge_only_until")
# Without its cell for one of these, a row would give more access.
_LIMITS = ("schedule", "from", "until", "doors", *STATES)


@dataclass
class Row:
    """A status is under `disabled`: yes; no, if that very column says so; active, if another does; or empty."""

    number: int
    cells: dict[str, str]  # the cell of each known column that the file has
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


class Sheet(NamedTuple):
    rows: list[Row]  # there are none while a question is open
    is_our_own: bool


class _Column(NamedTuple):
    heading: str
    key: str  # the key of its cell in a row of the table
    column: str
    respelt: Mapping[str, str]  # the cells that are read as another text


def read_sheet(source: Path | bytes, answers: Answers, report: Report, *, strictly: bool) -> Sheet:
    """Read `strictly`, an answer that is about nothing in the file is a fault."""
    headings, lines = _read_table(source, answers)
    if ours := is_our_own(headings):
        answers.stop_recalling()
    keys = {heading: column_name(heading) for heading in headings if heading}
    by_heading = {
        heading: [from_text(line.cells[key]) for line in lines if key in line.cells] for heading, key in keys.items()
    }
    columns = [
        _Column(heading, keys[heading], column, _respelt(heading, column, by_heading[heading], answers, report))
        for heading, column in map_headings(by_heading, answers, report).items()
    ]
    if strictly:
        with_values = [each.heading for each in columns if each.column in VOCABULARIES]
        for text in answers.about_none_of(list(keys), with_values):
            known = ", ".join(repr(each[:40]) for each in keys)
            report.fault(
                None, f"{text[:60]!r} is about no heading, nor a value of a status or consent: there are {known}"
            )
    if report.faults or report.unanswered:
        return Sheet([], ours)
    if not headings[0]:
        report.note(None, "the first column has no heading, and is ignored")
    for line in lines:
        _check_shape(line, columns, list(keys.values()), report)
    return Sheet([_row(line, columns, report) for line in lines], ours)


def _read_table(source: Path | bytes, answers: Answers) -> tuple[list[str], list[table.Row]]:
    def fitness(row: list[str]) -> int:
        return header_fitness(answers, row[: MAX_COLUMNS + 1])

    headings, rows = table.open_table(source, fitness, MAX_BYTES)
    if not any(headings):
        raise DataError("the file needs a header row with the column name")
    if len(headings) > MAX_COLUMNS:
        raise DataError(f"an import takes at most {MAX_COLUMNS} columns")
    if len(lines := list(islice(rows, MAX_ROWS + 1))) > MAX_ROWS:
        raise DataError(f"an import takes at most {MAX_ROWS:,} rows")
    return headings, lines


def _respelt(heading: str, column: str, values: Sequence[str], answers: Answers, report: Report) -> dict[str, str]:
    if column in _DATES:
        return settled(values)
    if column not in VOCABULARIES:
        return {}
    meanings = map_values(heading, column, values, answers, report)
    if column == "consent":
        return meanings | {cell: consent_cell(consent_note(cell) or YES) for cell in meanings if meanings[cell] == YES}
    if column_name(heading) == column == "disabled":
        return {cell: NO if meaning == ACTIVE else meaning for cell, meaning in meanings.items()}
    return meanings


def _check_shape(line: table.Row, columns: Sequence[_Column], keys: Sequence[str], report: Report) -> None:
    # The first column may number the rows.
    if unheaded := [place for place, cell in line.unheaded.items() if place > 1 or not cell.isdecimal()]:
        remedy = "give the column one, or put quotation marks around a cell that holds the separator"
        report.fault(line.number, f"cell {unheaded[0]} has no heading: {remedy}")
    if len(line.cells) < len(keys):
        # If its last cell is empty, the cut may have taken that cell's text too.
        whole = list(line.cells) if line.get(keys[len(line.cells) - 1]) else list(line.cells)[:-1]
        if lost := [each.heading for each in columns if each.column in _LIMITS and each.key not in whole]:
            remedy = "give it a cell for every column, even an empty one"
            report.fault(line.number, f"the row is cut short, and lacks {lost[0][:40]!r}: {remedy}")


def _row(line: table.Row, columns: Sequence[_Column], report: Report) -> Row:
    found: dict[str, list[str]] = {}
    for each in columns:
        if each.key in line.cells:
            cell = from_text(line.cells[each.key])
            column = "disabled" if each.column in STATES else each.column
            found.setdefault(column, []).append(each.respelt.get(cell, cell))
    row = Row(line.number, {"name": _whole_name(*(found.pop(part, [None])[0] for part in NAMES))})
    if states := found.pop("disabled", None):
        row.cells["disabled"] = YES if DISABLED in states else NO if NO in states else max(states, default=UNSAID)
    for column, several in found.items():
        if len(several) == 1:
            row.cells[column] = several[0]
        else:
            with report.checking(line.number, column):
                row.cells[column] = _together(column, several)
    return row


def _whole_name(name: str | None, first: str | None, last: str | None) -> str:
    """A part that is None stands for a column that the file does not have."""
    if name and first is not None and last is not None:
        return name
    return " ".join(filter(None, (first, name, last)))


def _together(column: str, several: Sequence[str]) -> str:
    """Gives all the badges, the latest start, or the earliest end."""
    if column == "badge":
        return "; ".join(filter(None, several))
    read, strictest = (day_start, max) if column == "from" else (day_end, min)
    moments = zip(map(partial(cells.moment, read=read), several), several, strict=True)
    return strictest(((moment, cell) for moment, cell in moments if moment is not None), default=(0, ""))[1]
