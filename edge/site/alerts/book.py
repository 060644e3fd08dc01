"""Where alerts go, and those that have yet to. It is kept sealed, since an address holds a password or a token."""

from collections.abc import Iterator
from contextlib import contextmanager

import msgspec
from msgspec import Struct, field

from edge.errors import StoreError
from edge.store.state import Store

_NAME = "alerts"


class Alert(Struct, frozen=True):
    text: str
    time: float
    is_end: bool = False  # it tells that a fault has ended
    person: str | None = None  # their id: the name is looked up as it is sent, so that an erasure reaches it


class Target(Struct):
    number: int  # no other target has had it
    url: str
    service: str  # all of it that is ever shown
    with_names: bool
    waiting: list[Alert] = field(default_factory=list)
    is_failing: bool = False


class Book(Struct):
    targets: list[Target] = field(default_factory=list)
    last_number: int = 0
    read_up_to: int = 0  # the last entry of the log that has been looked at
    # The faults that have been told and have not ended, with their times.
    faults: dict[str, float] = field(default_factory=dict)


def book_of(store: Store) -> Book:
    if (sealed := store.db.get(_NAME)) is None:
        return Book()
    if (content := store.db.keys.unseal(sealed, _NAME)) is None:
        raise StoreError("the list of alerts is damaged: restore a backup with --wholly")
    return msgspec.msgpack.decode(content, type=Book)


@contextmanager
def changing(store: Store) -> Iterator[Book]:
    """A transaction that saves what the block has changed in it."""
    with store.db.transaction():
        book = book_of(store)
        before = msgspec.msgpack.encode(book)
        yield book
        if (after := msgspec.msgpack.encode(book)) != before:
            store.db.set(_NAME, store.db.keys.seal(after, _NAME))
