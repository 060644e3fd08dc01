"""Reads that end, and writes that either happen whole or leave the old file as it was."""

import os
from collections.abc import Iterable
from pathlib import Path


def read_at_most(path: Path, limit: int) -> bytes | None:
    """The content, or None if it has more bytes than that. A pipe or a device has no size, and may have no end."""
    with path.open("rb") as file:
        if os.fstat(file.fileno()).st_size > limit:
            return None
        content = file.read(limit + 1)
    return content if len(content) <= limit else None


def write_atomically(path: Path, content: bytes | Iterable[bytes], mode: int = 0o666) -> None:
    """Large content can come in parts."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        with open(partial, "wb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.writelines([content] if isinstance(content, bytes) else content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
