"""The groups that people belong to, from a small table: a column that names the person, and any others."""

from dataclasses import replace
from pathlib import Path

from edge.errors import DataError
from edge.sheets import column_name
from edge.table import MAX_BYTES, open_table
from trainer.data.model import Photo, Trials, person_key

_NAMING = ("person", "subject", "name", "folder", "id")


def with_groups(trials: Trials, path: Path) -> tuple[Trials, list[str]]:
    """Each photo gets its person's cells as further columns. The notes say whom the table lacks."""
    cells = _read(path)
    if len(missing := sorted(each for each in trials.people if person_key(each) not in cells)) == len(trials.people):
        raise DataError(f"{path} names none of the people who are measured, such as {missing[0]}")

    def grouped(photo: Photo) -> Photo:
        return replace(photo, columns=tuple((dict(photo.columns) | cells.get(person_key(photo.subject), {})).items()))

    notes = [f"{path.name} lacks {len(missing)} of the people, such as {missing[0]}."] if missing else []
    return trials.changing(grouped), notes


def _read(path: Path) -> dict[str, dict[str, str]]:
    def is_header(cells: list[str]) -> bool:
        return sum(map(bool, cells)) > 1 and not set(_NAMING).isdisjoint(map(column_name, cells))

    headings, rows = open_table(path, is_header, MAX_BYTES)
    if not is_header(headings):
        raise DataError(f"{path} needs a header row with the column person, and one for each kind of group")
    columns = [column_name(each) for each in headings if each]
    naming = next(each for each in _NAMING if each in columns)
    found: dict[str, dict[str, str]] = {}
    for row in rows:
        if row.unheaded:
            raise DataError(f"{row.where}: a cell has no heading")
        groups = {column: _group_name(row.get(column)) for column in columns if column not in _NAMING}
        if found.setdefault(person_key(row.need(naming)), groups) != groups:
            raise DataError(f"{row.where}: {row.get(naming)} is listed twice, in different groups")
    return found


def _group_name(cell: str) -> str:
    """It is spelt as freely as a person's name."""
    return " ".join((person_key(cell) or cell).split())
