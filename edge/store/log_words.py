"""The log's entries as people read them."""

from collections.abc import Iterable, Iterator
from itertools import islice

from edge.access.entries import LogRow, Worded
from edge.store.database import Database
from edge.store.log_results import results_of

_AT_A_TIME = 2000


def in_words(db: Database, entries: Iterable[LogRow]) -> Iterator[Worded]:
    remaining = iter(entries)
    while part := list(islice(remaining, _AT_A_TIME)):
        results = results_of(db, (each.id for each in part))
        for each in part:
            # An entry that was pruned just now has no result.
            yield Worded(each, *results.get(each.id, (each.entry.outcome, None)))
