"""Users' text in CSV files that a spreadsheet will open."""

import csv
import io
from collections.abc import Iterable


def _as_text(cell: str) -> str:
    """A leading apostrophe keeps a spreadsheet from running the cell as a formula."""
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def csv_lines(rows: Iterable[Iterable[object]], ending: str) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator=ending)
    writer.writerows([_as_text(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
    return text.getvalue()
