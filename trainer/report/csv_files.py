"""Writes CSV files, in which users' text stays text."""

from collections.abc import Iterable, Sequence
from itertools import chain, islice
from pathlib import Path

from edge.files import write_atomically
from edge.sheets import csv_lines
from trainer.data.model import Photo
from trainer.progress import note

_SKIPS_SHOWN = 10
_ROWS = 10_000  # written at a time


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    remaining = chain([header], rows)
    parts = iter(lambda: csv_lines(islice(remaining, _ROWS), "\n"), "")
    write_atomically(path, (part.encode(errors="backslashreplace") for part in parts))


def list_skipped(folder: Path, skipped: dict[Photo, str]) -> None:
    """Names the first few on the terminal, and all of them in `skipped.csv`."""
    write_csv(folder / "skipped.csv", ("path", "reason"), [(photo.name, why) for photo, why in skipped.items()])
    note_skipped(skipped, f": see {folder / 'skipped.csv'}")


def note_skipped(skipped: dict[Photo, str], where_listed: str = "") -> None:
    for photo, why in list(skipped.items())[:_SKIPS_SHOWN]:
        note(f"skipped {photo.name}: {why}")
    if len(skipped) > _SKIPS_SHOWN:
        note(f"skipped {len(skipped)} photos in all{where_listed}")
