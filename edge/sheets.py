"""Users' text in the cells of a spreadsheet, on its way in and out."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterable

# It also matches after apostrophes, so that `from_text` takes off only what was added.
_FORMULA = re.compile(r"['\s]*[-=+@]")


def clean_cell(cell: str) -> str:
    return unicodedata.normalize("NFC", cell.replace("\ufeff", "").replace("\u200b", "")).strip()


def column_name(heading: str) -> str:
    """Gives the heading in lower case, with underscores between words."""
    return re.sub(r"[\s-]+", "_", clean_cell(heading).casefold())


def _as_text(cell: str) -> str:
    """A leading apostrophe keeps a spreadsheet from running the cell as a formula."""
    return f"'{cell}" if _FORMULA.match(cell) else cell


def from_text(cell: str) -> str:
    """The cell as it was before `csv_lines` wrote it."""
    return cell.removeprefix("'") if _FORMULA.match(cell) else cell


def csv_lines(rows: Iterable[Iterable[object]], ending: str) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator=ending)
    writer.writerows([_as_text(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
    return text.getvalue()
