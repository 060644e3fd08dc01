"""A backup is the database, then a keyed hash of all of it. Its faces stay encrypted, and the key is not in it."""

import hmac
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from edge.access.entries import Entry
from edge.access.events import Event, Kind
from edge.errors import StoreError
from edge.files import write_atomically
from edge.store.database import Database
from edge.store.folder import unlock
from edge.store.keys import Keys
from edge.store.migration import key_of_unsigned_backup
from edge.store.scratch import CHUNK, Scratch, scratch_copy
from edge.store.state import Store

_MARK = b"facelatch backup"
_MAC_BYTES = 32


def back_up(store: Store, door_key: Keys, target: Path) -> None:
    if target.exists():
        raise StoreError(f"{target} exists already: choose another name")
    if not target.absolute().parent.is_dir():
        raise StoreError(f"there is no folder {target.parent}")
    with scratch_copy(store.db, "the backup", target.absolute().parent) as copy:  # the store's own disk may be full
        copy.db.query("DELETE FROM learnt")  # what a door has learnt stays at that door
        if damage := copy.db.damage():
            raise StoreError(f"no backup was made, since {store.db.name} is damaged: {damage}")
        write_atomically(target, _signed(copy.content(), door_key), 0o600, replace=False)
    if not _reads_back(target, door_key):
        target.unlink()
        raise StoreError(f"{target} did not read back as it was written, and has been removed")
    with suppress(StoreError):  # a store that cannot be written needs its backup most
        store.log.append(Entry(Kind.SETTING, outcome=Event.BACKED_UP))


def _reads_back(path: Path, key: Keys) -> bool:
    with suppress(StoreError):
        return _signer_of(path, [key]) is not None
    return False


def _signed(content: Iterable[bytes], key: Keys) -> Iterator[bytes]:
    signer = key.signer("backup")
    for chunk in content:
        signer.update(chunk)
        yield chunk
    yield _MARK + signer.digest()


@dataclass(frozen=True)
class Backup:
    """A copy to work on, in the present format."""

    store: Store
    scratch: Scratch
    key: Keys  # the key of the door that made it
    signed: bool  # a backup of format 1 is not signed


@contextmanager
def read_backup(path: Path, keys: Sequence[Keys]) -> Iterator[Backup]:
    """Opens the backup with whichever of the keys is its own."""
    signer = _signer_of(path, keys)
    with closing(Database("the backup")) as source:
        source.connect(path, "mode=ro&immutable=1")
        key = signer or key_of_unsigned_backup(source, keys)
        with scratch_copy(source, "the backup") as scratch:
            if scratch.db.damage():
                raise StoreError("it is damaged")
            unlock(scratch.db, key, "the key that was tried")
            yield Backup(Store(scratch.db), scratch, key, signed=signer is not None)


def _signer_of(path: Path, keys: Sequence[Keys]) -> Keys | None:
    """Gives the key that signed the file, or None if it bears no signature."""
    left = path.stat().st_size - len(_MARK) - _MAC_BYTES
    signers = [key.signer("backup") for key in keys]
    with path.open("rb") as file:
        while left > 0 and (chunk := file.read(min(CHUNK, left))):
            left -= len(chunk)
            for signer in signers:
                signer.update(chunk)
        if file.read(len(_MARK)) != _MARK:
            return None
        mac = file.read(_MAC_BYTES)
    for key, signer in zip(keys, signers, strict=True):
        if hmac.compare_digest(signer.digest(), mac):
            return key
    raise StoreError("it has been edited or damaged, or this is not the key of the door that made it")
