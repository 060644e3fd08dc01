"""CSV files as spreadsheets save them: any usual separator, encoding and letter case, titles and gaps."""

import csv
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import NamedTuple

from charset_normalizer import from_bytes

from edge.errors import DataError
from edge.files import read_at_most

MAX_BYTES = 512 * 2**20
_TITLE_ROWS = 30
_WORKBOOKS = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"  # how .xlsx and .ods files begin, and .xls


@dataclass(frozen=True)
class Row:
    where: str  # for messages
    cells: dict[str, str]
    number: int = 0  # as a spreadsheet counts, where a cell may have several lines
    unheaded: tuple[int, ...] = ()  # the columns, from 1, in which it has something under no heading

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
    columns: list[str]  # in lower case, with underscores between words; empty where a column has no heading
    rows: Iterator[Row]


def read_table(path: Path, required: Sequence[str]) -> Iterator[Row]:
    """Stops at the first row that is too long."""
    columns, rows = open_table(path, required, MAX_BYTES)
    for row in rows:
        if max(row.unheaded, default=0) > len(columns):
            raise DataError(f"{row.where}: there are more cells than the header has columns")
        yield row


def open_table(source: Path | bytes, required: Sequence[str], max_bytes: int) -> Table:
    """The header is the first row that has the required columns."""
    name = str(source) if isinstance(source, Path) else "the file"
    text = _text(source, name, max_bytes)
    for separator in ",;\t|":
        records = _records(text, separator, name)
        for record in islice(records, _TITLE_ROWS):
            if set(required) <= set(header := _names(record.cells)):
                if repeated := [column for column, count in Counter(header).items() if column and count > 1]:
                    raise DataError(f"{name} has the column {min(repeated)} twice")
                return Table(header, _rows(name, header, records))
    raise DataError(f"{name} needs a header row with the column{'s' * (len(required) > 1)} {', '.join(required)}")


def clean_cell(cell: str) -> str:
    return unicodedata.normalize("NFC", cell.replace("\ufeff", "").replace("\u200b", "")).strip()


def _text(source: Path | bytes, name: str, max_bytes: int) -> str:
    content = read_at_most(source, max_bytes) if isinstance(source, Path) else source
    if content is None or len(content) > max_bytes:
        raise DataError(f"{name} is too large: the limit is {max_bytes >> 20} MB")
    if content.startswith(_WORKBOOKS):
        raise DataError(f"{name} is a workbook or an archive: save the sheet as CSV")
    if b"\0" not in content:
        with suppress(UnicodeDecodeError):  # the detector takes UTF-8 with unusual names for something else
            return content.decode("utf-8-sig")
    return str(from_bytes(content, cp_isolation=["utf_8", "utf_16", "cp1252"]).best() or "")


class _Record(NamedTuple):
    number: int
    line: int
    cells: list[str]


def _records(text: str, separator: str, name: str) -> Iterator[_Record]:
    """The last is empty, unless an open quotation mark has swallowed the end of the file."""
    lines = chain(io.StringIO(text, newline=""), ["\n"])
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    record = _Record(0, 0, [])
    try:
        for number, cells in enumerate(reader, 1):
            record = _Record(number, reader.line_num, cells)
            yield record
    except csv.Error as error:
        raise DataError(f"{name} is not a readable CSV file: row {record.number + 1}: {error}") from error


def _names(cells: list[str]) -> list[str]:
    return [re.sub(r"[\s-]+", "_", clean_cell(cell).casefold()) for cell in cells]


def _rows(name: str, header: list[str], records: Iterator[_Record]) -> Iterator[Row]:
    raw: list[str] = []
    for number, line, raw in records:
        cells = [clean_cell(cell) for cell in raw]
        if any(cells) and _names(cells[:2]) != header[:2]:
            pairs = list(zip_longest(header, cells, fillvalue=""))
            named = {column: cell for column, cell in pairs[: len(cells)] if column}
            unheaded = tuple(place for place, (column, cell) in enumerate(pairs, 1) if cell and not column)
            yield Row(f"{name}, line {line}", named, number, unheaded)
    if raw:
        raise DataError(f"{name}, row {number}: a quotation mark is never closed")
