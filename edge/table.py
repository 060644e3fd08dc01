"""Workbooks and CSV files as spreadsheets save them: any usual separator and encoding, titles and gaps."""

import csv
import io
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import NamedTuple

from charset_normalizer import from_bytes

from edge.errors import DataError
from edge.files import read_at_most
from edge.names import plural
from edge.sheets import clean_cell, column_name
from edge.workbook import SIGNATURES, read_workbook

MAX_BYTES = 512 * 2**20
_TITLE_ROWS = 30


@dataclass(frozen=True)
class Row:
    where: str  # messages name the row by this
    cells: dict[str, str]
    number: int = 0  # as a spreadsheet counts, where a cell may have several lines
    unheaded: dict[int, str] = field(default_factory=dict)  # what it has under no heading, by the column, from 1

    def get(self, column: str) -> str:
        return self.cells.get(column, "")

    def need(self, column: str) -> str:
        if not self.get(column):
            raise DataError(f"{self.where}: {column} is empty")
        return self.cells[column]

    def choice(self, column: str, spellings: dict[str, str]) -> str:
        value = self.need(column)
        if value.casefold() not in spellings:
            allowed = ", ".join(dict.fromkeys(spellings.values()))
            raise DataError(f"{self.where}: {column} is {value!r}, not one of {allowed}")
        return spellings[value.casefold()]

    def point(self, x: str, y: str) -> complex:
        """NaN when it is not given. Pixel positions have no thousands, so a comma is a decimal one."""
        try:
            return complex(*(float(self.get(column).replace(",", ".") or "nan") for column in (x, y)))
        except ValueError:
            raise DataError(f"{self.where}: {x}, {y} are {self.get(x)!r}, {self.get(y)!r}, not numbers") from None

    def path(self, column: str) -> str:
        return Path(self.need(column).replace("\\", "/")).as_posix()


class Table(NamedTuple):
    headings: list[str]  # as they are written; empty where a column has none
    rows: Iterator[Row]  # their cells are named by `column_name`


class _Record(NamedTuple):
    number: int
    line: int
    cells: list[str]


Reading = Callable[[], Iterator[_Record]]
"""One way to find rows in a file: a separator, or a workbook's sheet. Each call starts at the top."""

Fitness = Callable[[list[str]], int]
"""How well a row would do as the header. Above 0 it can be one."""


def read_table(path: Path, required: Sequence[str]) -> Iterator[Row]:
    """The header is the first row that has the required columns. Stops at the first row that is too long."""

    def has_required(cells: list[str]) -> bool:
        return set(required) <= set(map(column_name, cells))

    headings, rows = open_table(path, has_required, MAX_BYTES)
    if not has_required(headings):
        raise DataError(f"{path} needs a header row with the {plural('column', len(required))} {', '.join(required)}")
    for row in rows:
        if max(row.unheaded, default=0) > len(headings):
            raise DataError(f"{row.where}: there are more cells than the header has columns")
        yield row


def open_table(source: Path | bytes, fitness: Fitness, max_bytes: int) -> Table:
    """The header is the fittest of the first rows. Where none is fit, it is the first of the fullest."""
    name = str(source) if isinstance(source, Path) else "the file"
    content = read_at_most(source, max_bytes) if isinstance(source, Path) else source
    if content is None or len(content) > max_bytes:
        raise DataError(f"{name} is too large: the limit is {max_bytes >> 20} MB")

    def rank(record: _Record) -> tuple[int, int]:
        fit = fitness(record.cells)
        return fit, 0 if fit else sum(map(bool, record.cells))

    readings = _readings(content, name)
    headers = {key: max(_top(each), key=rank, default=_Record(0, 0, [])) for key, each in readings.items()}
    if content.startswith(SIGNATURES) and len(fit := [key for key in headers if fitness(headers[key].cells)]) > 1:
        raise DataError(
            f"{name} has a list on each of the sheets {fit[0]!r} and {fit[1]!r}: keep one, or hide the others"
        )
    if not headers:
        return Table([], iter(()))
    best = max(headers, key=lambda key: (rank(headers[key]), len(headers[key].cells)))
    headings = [clean_cell(cell) for cell in headers[best].cells]
    columns = [column_name(each) for each in headings]
    repeated = [column for column, count in Counter(columns).items() if column and count > 1]
    if repeated and fitness(headings):
        raise DataError(f"{name} has the column {min(repeated)} twice")
    return Table(headings, _rows(name, columns, islice(readings[best](), headers[best].number, None)))


def _readings(content: bytes, name: str) -> dict[str, Reading]:
    if content.startswith(SIGNATURES):
        return {sheet: partial(_sheet_records, rows) for sheet, rows in read_workbook(content, name).items()}
    text = io.StringIO(_text(content), newline="")
    return {separator: partial(_records, text, separator, name) for separator in ",;\t|"}


def _top(reading: Reading) -> Iterator[_Record]:
    with suppress(DataError):  # the separator may be the wrong one; with the right one, the rows will tell the fault
        yield from islice(reading(), _TITLE_ROWS)


def _text(content: bytes) -> str:
    if b"\0" not in content:
        with suppress(UnicodeDecodeError):  # the detector takes UTF-8 with unusual names for something else
            return content.decode("utf-8-sig")
    return str(from_bytes(content, cp_isolation=["utf_8", "utf_16", "cp1252"]).best() or "")


def _sheet_records(rows: list[list[str]]) -> Iterator[_Record]:
    return (_Record(number, number, cells) for number, cells in enumerate([*rows, []], 1))


def _records(text: io.StringIO, separator: str, name: str) -> Iterator[_Record]:
    """The last is empty, unless an open quotation mark has swallowed the end of the file."""
    text.seek(0)
    reader = csv.reader(chain(text, ["\n"]), delimiter=separator, skipinitialspace=True)
    record = _Record(0, 0, [])
    try:
        for number, cells in enumerate(reader, 1):
            record = _Record(number, reader.line_num, cells)
            yield record
    except csv.Error as error:
        raise DataError(f"{name} is not a readable CSV file: row {record.number + 1}: {error}") from error


def _rows(name: str, header: list[str], records: Iterator[_Record]) -> Iterator[Row]:
    raw: list[str] = []
    for number, line, raw in records:
        cells = [clean_cell(cell) for cell in raw]
        if any(cells) and list(map(column_name, cells[:2])) != header[:2]:
            pairs = list(zip_longest(header, cells, fillvalue=""))
            named = {column: cell for column, cell in pairs[: len(cells)] if column}
            unheaded = {place: cell for place, (column, cell) in enumerate(pairs, 1) if cell and not column}
            yield Row(f"{name}, line {line}", named, number, unheaded)
    if raw:
        raise DataError(f"{name}, row {number}: a quotation mark is never closed")
