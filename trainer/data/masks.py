"""Photos of people in real masks and bare, as RMFRD has them: PERSON/masked0.jpg and PERSON/bare0.jpg."""

import re
from pathlib import Path
from typing import NamedTuple

from edge.errors import DataError

_NAME = re.compile(r"(masked|bare)\d+")


class MaskPhoto(NamedTuple):
    path: Path
    person: str
    masked: bool


def read_masks(folder: Path, group: str) -> list[MaskPhoto]:
    """Every second person is in `eval`. The others are in `dev`, which also trains, since there are so few."""
    found = ((path, _NAME.fullmatch(path.stem)) for path in sorted(folder.glob("*/*")))
    photos = [MaskPhoto(path, path.parent.name, name[1] == "masked") for path, name in found if name]
    if {each.masked for each in photos} != {True, False}:
        raise DataError(f"{folder} needs photos named like PERSON/masked0.jpg, and others like PERSON/bare0.jpg")
    people = set(sorted({each.person for each in photos})[1 if group == "eval" else 0 :: 2])
    return [each for each in photos if each.person in people]
