"""The log's entries as CSV."""

from collections.abc import Iterable, Iterator
from itertools import islice

from edge.sheets import csv_lines
from edge.store.audit import FIELDS, Logged

_ROWS_A_PART = 2000
_LOCAL = len("2027-03-31 18:00:00")


def as_csv(entries: Iterable[Logged]) -> Iterator[str]:
    yield csv_lines([["id", "time", *FIELDS, "zone"]], "\r\n")
    rows = map(_row, entries)
    while part := csv_lines(islice(rows, _ROWS_A_PART), "\r\n"):
        yield part


def _row(logged: Logged) -> list[object]:
    """A spreadsheet takes a time with an offset for text, so the offset has a column of its own."""
    local, offset = logged.when[:_LOCAL], logged.when[_LOCAL:]
    return [logged.id, local, *(getattr(logged.entry, name) for name in FIELDS), f"UTC{offset}"]
