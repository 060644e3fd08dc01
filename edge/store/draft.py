"""A copy of the people without their faces, on which changes are tried while the door goes on using the store."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import NamedTuple

from edge.store import schema
from edge.store.database import Database
from edge.store.roster_guard import NAMES
from edge.store.scratch import scratch_copy
from edge.store.state import Store

_COPIED = ("people", "badges", "schedules")


class Draft(NamedTuple):
    store: Store  # has the same key, so a face that is put in it is sealed as the real store seals it
    basis: object  # what `basis_of` the real store was


def basis_of(store: Store) -> object:
    """Differs after any change to a person, a face, a schedule or the models."""
    signatures = [store.db.query(f"SELECT id, mac FROM {table} ORDER BY id") for table in ("people", "schedules")]
    return signatures, store.faces.version(), store.bundles.names()[0], store.db.get("key")


@contextmanager
def draft_of(store: Store) -> Iterator[Draft]:
    with closing(Database("the draft", store.db.wall)) as people:
        for statement in schema.ALL:
            people.query(statement)
        with store.db.transaction("DEFERRED"):
            basis = basis_of(store)
            people.set(NAMES, store.db.get(NAMES))
            for table in _COPIED:
                for row in store.db.query(f"SELECT * FROM {table}"):
                    people.query(f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))})", *row)
        with scratch_copy(people, "the draft in /var/tmp or TMPDIR") as scratch:
            people.close()
            scratch.db.keys = store.db.keys
            yield Draft(Store(scratch.db), basis)
