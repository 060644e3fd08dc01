"""The log's entries as CSV."""

from collections.abc import Iterable, Iterator
from itertools import islice

from edge.sheets import csv_lines
from edge.store.audit import FIELDS, Logged

_ROWS_A_PART = 2000


def as_csv(entries: Iterable[Logged]) -> Iterator[str]:
    yield csv_lines([["id", "time", *FIELDS]], "\r\n")
    rows = ([each.id, each.when, *(getattr(each.entry, name) for name in FIELDS)] for each in entries)
    while part := csv_lines(islice(rows, _ROWS_A_PART), "\r\n"):
        yield part
