"""Locks between processes. The system drops one when its holder ends, however that happens."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import portalocker


@contextmanager
def locked(path: Path, *, wait: bool) -> Iterator[bool]:
    """Holds a file or a folder that exists, and gives True. Without `wait`, it gives False if another holds it."""
    descriptor = _open(path)
    try:
        yield _take(descriptor, wait)
    finally:
        os.close(descriptor)


def _open(path: Path) -> int:
    if sys.platform == "win32":  # it cannot lock a folder, and its lock on a file keeps readers out
        return os.open(path / "lock" if path.is_dir() else f"{path}.lock", os.O_RDWR | os.O_CREAT)
    return os.open(path, os.O_RDONLY)


def _take(descriptor: int, wait: bool) -> bool:
    flags = portalocker.LockFlags.EXCLUSIVE
    try:
        portalocker.lock(descriptor, flags if wait else flags | portalocker.LockFlags.NON_BLOCKING)
    except portalocker.AlreadyLocked:
        return False
    except portalocker.LockException as error:
        raise OSError(f"cannot lock the state folder: {error}") from error
    return True
