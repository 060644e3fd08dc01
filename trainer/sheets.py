"""Writes CSV files, in which users' text stays text."""

import csv
import io
from collections.abc import Iterable, Sequence
from pathlib import Path

from edge.files import write_atomically
from edge.sheets import as_text
from trainer.data.model import Photo
from trainer.progress import note

_SKIPS_SHOWN = 10


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    cells = ([as_text(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
    writer = csv.writer(text := io.StringIO(), lineterminator="\n")
    writer.writerow(header)
    writer.writerows(cells)
    write_atomically(path, text.getvalue().encode(errors="backslashreplace"))


def list_skipped(folder: Path, skipped: dict[Photo, str]) -> None:
    """Names the first few on the terminal, and all of them in `skipped.csv`."""
    write_csv(folder / "skipped.csv", ("path", "reason"), [(photo.name, why) for photo, why in skipped.items()])
    for photo, why in list(skipped.items())[:_SKIPS_SHOWN]:
        note(f"skipped {photo.name}: {why}")
    if len(skipped) > _SKIPS_SHOWN:
        note(f"skipped {len(skipped)} photos in all: see {folder / 'skipped.csv'}")
