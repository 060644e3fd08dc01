"""Photos of people from childhood on, as FG-NET has them: PERSON/AGE.jpg, with a letter after a repeated age."""

import re
from pathlib import Path
from typing import NamedTuple

from edge.errors import DataError

_NAME = re.compile(r"(\d{1,3})[a-z]?")


class AgedPhoto(NamedTuple):
    path: Path
    person: str
    age: int


def read_ages(folder: Path, group: str) -> list[AgedPhoto]:
    """By person and age. Every second person is in `eval`; the others are in `dev`, which also trains."""
    found = ((path, _NAME.fullmatch(path.stem)) for path in sorted(folder.glob("*/*")))
    photos = [AgedPhoto(path, path.parent.name, int(name[1])) for path, name in found if name]
    if not photos:
        raise DataError(f"{folder} has no photos named like PERSON/AGE.jpg")
    people = sorted({each.person for each in photos})[1 if group == "eval" else 0 :: 2]
    return sorted((each for each in photos if each.person in people), key=lambda each: (each.person, each.age))
