"""Tells the photos in a folder from what phones, desktops and file servers leave beside them."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from edge.errors import PhotoError
from edge.vision.photos import holds_picture

_PHOTO_SUFFIXES = {
    ".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".png", ".heic", ".heif", ".hif", ".avif", ".webp", ".tif", ".tiff",
    ".bmp", ".gif", ".pbm", ".pgm", ".ppm", ".pnm", ".jp2", ".j2k",
}  # fmt: skip
# Files that would open, and give only a preview: thumbnails of videos, and cameras' raw files.
_PREVIEW_SUFFIXES = {".thm", ".dng", ".cr2", ".cr3", ".nef", ".nrw", ".arw", ".orf", ".rw2", ".pef", ".srw"}
_SYSTEM_FOLDERS = {
    "@eadir", "@recycle", "@recently-snapshot", "@__thumb", "@tmp", "#recycle", "#snapshot", "$recycle.bin",
    "recycler", "system volume information", "__macosx", "lost+found", "network trash folder", "temporary items",
}  # fmt: skip


def is_photo(path: Path) -> bool:
    """Named like a photo, so that a damaged one is still reported, or a picture under another name. Never hidden."""
    if path.name.startswith(".") or not path.is_file():
        return False
    suffix = path.suffix.lower()
    return suffix in _PHOTO_SUFFIXES or (suffix not in _PREVIEW_SUFFIXES and holds_picture(path))


def is_album(path: Path) -> bool:
    """A folder that somebody made, and not a system's thumbnails, snapshots or bin."""
    return path.is_dir() and not path.name.startswith(".") and path.name.lower() not in _SYSTEM_FOLDERS


def in_order(folder: Path) -> list[Path]:
    """What the folder holds, frame2 before frame10."""
    return sorted(folder.iterdir(), key=lambda path: (re.sub(r"\d+", lambda n: n[0].zfill(20), path.name), path.name))


def photos_under(folder: Path) -> list[Path]:
    """Finds photos at any depth."""
    return [path for path in _walk(folder) if is_photo(path)]


def gather(named: Sequence[Path]) -> tuple[list[Path], list[Path]]:
    """The photos among a command's files and folders, and what was passed over. A shell's `*` names both kinds."""
    photos: list[Path] = []
    others: list[Path] = []
    for path in named:
        if not path.is_dir():
            (photos if _meant_as_photo(path) else others).append(path)
        elif len(named) == 1 or is_album(path.resolve()):
            for each in _walk(path):
                (photos if is_photo(each) else others).append(each)
        else:
            others.append(path)
    if named and not photos:
        if len(named) > 1:
            raise PhotoError(f"there is no photo among {named[0]} and the {len(named) - 1} given with it")
        if named[0].is_dir():
            raise PhotoError(f"there are no photos in {named[0]}")
        return list(named), []  # reading it says what is wrong with it
    return photos, others


def _meant_as_photo(path: Path) -> bool:
    """Judges a file that was named. It may be hidden or a pipe; one that is missing is reported when it is read."""
    return not path.is_file() or is_photo(path) or (path.name.startswith(".") and holds_picture(path))


def _walk(folder: Path) -> Iterator[Path]:
    """The files at any depth, and the folders that are not entered. A link could lead in a circle."""
    for path in in_order(folder):
        if is_album(path) and not path.is_symlink():
            yield from _walk(path)
        else:
            yield path
