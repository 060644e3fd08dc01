"""The `condition` column. Any name is a condition, so a slip in one of BANCA's would silently make a new one."""

import re
import unicodedata

from edge.errors import DataError
from edge.table import Row

_BANCA = ("controlled", "degraded", "adverse")
_WORDS = re.compile(r"[^\W\d_]+|\d+")
_GAP_BETWEEN_LETTERS = re.compile(r"(?<=[^\W\d_])[\s_-]+(?=[^\W\d_])")


class ConditionNames:
    """Gives each condition of a data set one spelling: BANCA's, or else the first that was met."""

    def __init__(self) -> None:
        self._by_cell = {"": "controlled"}
        self._by_key: dict[str, str] = {}

    def of(self, row: Row) -> str:
        cell = row.get("condition").casefold()
        if cell not in self._by_cell:
            self._by_cell[cell] = _banca_name(cell, row) or self._other_name(cell)
        return self._by_cell[cell]

    def _other_name(self, cell: str) -> str:
        """Signs and points stay, since +15 is not -15."""
        name = " ".join(cell.split()).rstrip(" .,;:")
        return self._by_key.setdefault(_GAP_BETWEEN_LETTERS.sub("", name), name)


def _banca_name(cell: str, row: Row) -> str | None:
    words = _WORDS.findall(unicodedata.normalize("NFKC", cell))
    letters, typed = "".join(words), row.get("condition")
    if not words:
        raise DataError(f"{row.where}: condition is {typed!r}: name one, or leave the cell empty for controlled")
    if letters in _BANCA:
        return letters
    for known in _BANCA:
        # "controlled 2" is meant as another condition, and so is "uncontrolled", which is two slips away.
        if known not in words and _one_slip_apart(letters, known):
            raise DataError(
                f"{row.where}: condition is {typed!r}, which looks like a slip for {known}: "
                "correct it, or give another condition a clearly different name"
            )
    return None


def _one_slip_apart(typed: str, known: str) -> bool:
    """A letter is added, missing or wrong, or two neighbours are swapped."""
    while typed and known and typed[0] == known[0]:
        typed, known = typed[1:], known[1:]
    added, missing, wrong = typed[1:] == known, typed == known[1:], typed[1:] == known[1:]
    swapped = typed[:2] == known[:2][::-1] and typed[2:] == known[2:]
    return added or missing or wrong or swapped
