"""The log's entries as CSV."""

from collections.abc import Iterable, Iterator
from itertools import islice

from edge.access.entries import LogRow, Worded
from edge.sheets import csv_lines
from edge.store.audit import FIELDS
from edge.store.database import Database
from edge.store.log_words import in_words

_ROWS_A_PART = 2000
_LOCAL = len("2027-03-31 18:00:00")


def as_csv(db: Database, entries: Iterable[LogRow]) -> Iterator[str]:
    yield csv_lines([["id", "time", *FIELDS, "zone", "result"]], "\r\n")
    rows = map(_row, in_words(db, entries))
    while part := csv_lines(islice(rows, _ROWS_A_PART), "\r\n"):
        yield part


def _row(worded: Worded) -> list[object]:
    """A spreadsheet takes a time with an offset for text, so the offset has a column of its own."""
    logged = worded.logged
    local = logged.when[:_LOCAL]
    offset = logged.when[_LOCAL:]
    return [logged.id, local, *(getattr(logged.entry, name) for name in FIELDS), f"UTC{offset}", worded.result]
