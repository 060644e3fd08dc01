"""CSV files as spreadsheets save them: any usual separator, encoding and letter case, titles and gaps."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from charset_normalizer import from_bytes

from edge.errors import DataError
from edge.files import read_at_most

MAX_BYTES = 512 * 2**20
_TITLE_ROWS = 30


@dataclass(frozen=True)
class Row:
    where: str  # for messages
    cells: dict[str, str]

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


def read_table(path: Path, required: Sequence[str]) -> Iterator[Row]:
    content = read_at_most(path, MAX_BYTES)
    if content is None:
        raise DataError(f"{path} is too large: the limit is {MAX_BYTES >> 20} MB")
    text = str(from_bytes(content, cp_isolation=["utf_8", "utf_16", "cp1252"]).best() or "")
    del content  # this generator lives while the rows are read
    try:
        for separator in ",;\t|":
            reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
            for header in map(_names, islice(reader, _TITLE_ROWS)):
                if set(required) <= set(header):
                    yield from _rows(path, header, ((reader.line_num, cells) for cells in reader))
                    return
    except csv.Error as error:
        raise DataError(f"{path} is not a readable CSV file: {error}") from error
    raise DataError(f"{path} needs a header row with the columns {', '.join(required)}")


def _names(cells: list[str]) -> list[str]:
    return [re.sub(r"[\s-]+", "_", _clean(cell).casefold()) for cell in cells]


def _clean(cell: str) -> str:
    return unicodedata.normalize("NFC", cell.replace("\ufeff", "").replace("\u200b", "")).strip()


def _rows(path: Path, header: list[str], lines: Iterator[tuple[int, list[str]]]) -> Iterator[Row]:
    if repeated := {name for name in header if name and header.count(name) > 1}:
        raise DataError(f"{path} has the column {min(repeated)} twice")
    for line, raw in lines:
        cells = [_clean(cell) for cell in raw]
        if any(cells[len(header) :]):
            raise DataError(f"{path}, line {line}: there are more cells than the header has columns")
        if any(cells) and _names(cells[:2]) != header[:2]:
            yield Row(f"{path}, line {line}", {n: c for n, c in zip(header, cells, strict=False) if n})
