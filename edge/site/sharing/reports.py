"""What a door tells the owner. It is encrypted with the key that only those two have."""

from contextlib import suppress
from typing import Annotated

import msgspec
from msgspec import Meta, Struct, field

from edge.access.entries import LogRow
from edge.store.keys import Keys

ENTRIES_A_REPORT = 250
MOST_MISSING = 1000

_Number = Annotated[int, Meta(ge=0, le=2**53)]
_Short = Annotated[str, Meta(max_length=64)]


class Report(Struct, frozen=True, tag=True):
    time: float
    chain: _Short  # new each time that a door joins
    after: _Number  # the entry that comes before `entries`
    floor: _Number  # up to this one, the door has nothing to send
    entries: tuple[LogRow, ...]
    run: _Short = field(name="era")  # the run of the last head that it has taken in whole
    version: _Number
    resent: _Short  # the last request that it has followed
    faults: Annotated[tuple[str, ...], Meta(max_length=50)] = ()
    missing: tuple[str, ...] = ()  # the addresses of records that the server lacks or has altered
    has_refused: bool = False  # the head that the server has now
    release: _Short = ""  # a door of format 2 says none of these
    connection: _Short = ""  # random; with `number`, it shows a report that the server has played again
    number: _Number = 0
    mode: _Short = ""
    locked_out: Annotated[tuple[_Short, ...], Meta(max_length=MOST_MISSING)] = ()  # people's ids


class HandBack(Struct, frozen=True, tag=True):
    """What the owner once signed, and no longer knows. The records come first, and the head last."""

    records: tuple[bytes, ...] = ()
    head: bytes | None = None
    # The rest comes with the head, and a door of format 2 sends none of it.
    refused: tuple[str, int] | None = None  # the run and the version of the head whose records were left out
    count: int = 0  # the number of the records that came before
    outdated: tuple[str, ...] = ()  # the subjects of which the door has been told of a record, and has not got it


_DECODER = msgspec.msgpack.Decoder(Report | HandBack)


def seal_message(message: Report | HandBack, key: Keys) -> bytes:
    return key.seal(msgspec.msgpack.encode(message), "report")


def unseal_message(sealed: bytes, key: Keys) -> Report | HandBack | None:
    with suppress(msgspec.DecodeError):
        if plain := key.unseal(sealed, "report"):
            message: Report | HandBack = _DECODER.decode(plain)
            return message
    return None
