"""Reads that end, and writes that either happen whole or leave the old file as it was."""

import errno
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

_NO_UNNAMED_FILES = (errno.EOPNOTSUPP, errno.EISDIR)  # FAT and NFS give these, for example
_CREATE = os.O_WRONLY | os.O_CREAT | os.O_TRUNC | getattr(os, "O_BINARY", 0)


def read_at_most(path: Path, limit: int) -> bytes | None:
    """The content, or None if it has more bytes than that. A pipe or a device has no size, and may have no end."""
    with path.open("rb") as file:
        if os.fstat(file.fileno()).st_size > limit:
            return None
        content = file.read(limit + 1)
    return content if len(content) <= limit else None


def write_atomically(path: Path, content: bytes | Iterable[bytes], mode: int = 0o666, *, replace: bool = True) -> None:
    """Large content can come in parts. On Linux the file has no name until it is whole, so a kill leaves no part.

    Without `replace`, a file that is there already gives a FileExistsError.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    unnamed = _unnamed_file(path.parent, mode)
    try:
        with os.fdopen(unnamed or os.open(partial, _CREATE, mode), "wb") as file:
            file.writelines([content] if isinstance(content, bytes) else content)
            file.flush()
            os.fsync(file.fileno())
            if path.exists() and not replace:
                raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), str(path))
            if unnamed:
                with _folder(path.parent) as folder:
                    name = partial.name if replace and path.exists() else path.name
                    os.link(f"/proc/self/fd/{unnamed}", name, dst_dir_fd=folder)
        if partial.exists():
            partial.replace(path)
        if sys.platform != "win32":  # Windows cannot open a folder
            with _folder(path.parent) as folder:
                os.fsync(folder)
    except OSError as error:
        raise type(error)(error.errno, error.strerror, str(path)) from error
    finally:
        partial.unlink(missing_ok=True)


def leave_to_folders_owner(path: Path) -> None:
    """A file that root's command made in a service's folder must become the service's."""
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        folder = path.parent.stat()
        os.chown(path, folder.st_uid, folder.st_gid, follow_symlinks=False)


def _unnamed_file(folder: Path, mode: int) -> int | None:
    try:
        return os.open(folder, os.O_TMPFILE | os.O_WRONLY, mode) if hasattr(os, "O_TMPFILE") else None
    except OSError as error:
        if error.errno in _NO_UNNAMED_FILES:
            return None
        raise


@contextmanager
def _folder(path: Path) -> Iterator[int]:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)
