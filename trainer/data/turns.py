"""Photos of heads that really turn, as Pointing'04 has them: PERSON/SERIES/tilt+0_pan-30.jpg."""

import re
from pathlib import Path
from typing import NamedTuple

from edge.errors import DataError

_NAME = re.compile(r"tilt([+-]\d+)_pan([+-]\d+)")


class TurnedPhoto(NamedTuple):
    path: Path
    person: str
    series: str
    tilt: int  # in degrees
    pan: int  # toward the person's own right


def read_turns(folder: Path, group: str | None = None) -> list[TurnedPhoto]:
    """Every second person is in `eval`. The others are in `dev`, which also trains, since there are so few."""
    found = ((path, _NAME.fullmatch(path.stem)) for path in sorted(folder.glob("*/*/*")))
    photos = [
        TurnedPhoto(path, path.parts[-3], path.parts[-2], int(name[1]), int(name[2])) for path, name in found if name
    ]
    if not photos:
        raise DataError(f"{folder} has no photos named like PERSON/SERIES/tilt+0_pan-30.jpg")
    if group is None:
        return photos
    people = sorted({each.person for each in photos})[1 if group == "eval" else 0 :: 2]
    return [each for each in photos if each.person in people]
