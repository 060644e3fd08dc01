"""Marks of the photos and names that a bundle was made from, by which they are known again. None shows a face."""

import hashlib
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from edge.arrays import Array, Pack
from trainer.data.model import Photo, person_key


class Known(NamedTuple):
    surely: set[str]
    by_number_alone: set[str]  # which another set may give to somebody else


def marks_of(photos: Iterable[Photo], before: Pack | None = None) -> Pack:
    photos = list(photos)
    marks = {"photos": _photo_marks(photos), "names": _name_marks(photos)}
    return {kind: np.union1d(each, (before or {}).get(kind, each)) for kind, each in marks.items()}


def without_names(marks: Pack) -> Pack:
    return marks | {"names": marks["names"][:0]}


def known_among(photos: Sequence[Photo], packs: Sequence[Pack]) -> Known:
    """A person is known by any of their files, or by their name. A number counts in a set that has a known file."""
    if not packs:
        return Known(set(), set())
    subjects = np.array([photo.subject for photo in photos])
    by_file, by_name = (
        set(subjects[np.isin(marks, np.concatenate([pack[kind] for pack in packs]))].tolist())
        for kind, marks in (("photos", _photo_marks(photos)), ("names", _name_marks(photos)))
    )
    numbers = set() if by_file else {each for each in by_name if any(map(str.isdigit, _name(each)))}
    return Known(by_file | (by_name - numbers), numbers)


def _photo_marks(photos: Sequence[Photo]) -> Array:
    marks = {}
    for path in {photo.path for photo in photos}:
        marks[path] = _mark(bytes(path))  # of a file that is empty or cannot be read, and is skipped elsewhere
        with suppress(OSError):
            if path.is_file() and path.stat().st_size:
                with path.open("rb") as file:
                    marks[path] = _mark(hashlib.file_digest(file, "sha256").digest())
    return np.array([marks[photo.path] for photo in photos], np.uint64)


def _name_marks(photos: Sequence[Photo]) -> Array:
    return np.array([_mark(_name(photo.subject).encode(errors="replace")) for photo in photos], np.uint64)


def _name(subject: str) -> str:
    """Without the number of its set, which joining puts before it."""
    return person_key(subject.rpartition("/")[2])


def _mark(content: bytes) -> int:
    return int.from_bytes(hashlib.sha256(content).digest()[:8])
