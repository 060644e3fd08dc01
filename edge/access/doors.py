"""The doors that a person is limited to, as text such as `front; workshop=members`."""

import re
from collections.abc import Mapping

from edge.errors import FacelatchError
from edge.names import clean_name

ALL_DOORS = "all"
NO_DOOR = "(none)"  # what is left of two lists that share none; no door can have this name
MAX_DOORS = 200


def clean_door_name(name: str) -> str:
    cleaned = " ".join(clean_name(name).split())
    if not re.fullmatch(r"\w[\w .-]{0,39}", cleaned) or cleaned.casefold() == ALL_DOORS:
        raise FacelatchError(f"a door's name is up to 40 letters, digits, spaces or hyphens, and not {cleaned[:50]!r}")
    return cleaned


def read_doors(text: str) -> dict[str, str | None] | None:
    """Gives each door with the name of its schedule, or None for the person's own. None stands for every door."""
    if text.strip().casefold() in ("", ALL_DOORS):
        return None
    parts = (part.partition("=") for part in re.split(r"[;\n]", text) if part.strip())
    return {door.strip(): schedule.strip() or None for door, _, schedule in parts}


def doors_text(doors: Mapping[str, str | None] | None) -> str:
    return "; ".join(f"{door}={schedule}" if schedule else door for door, schedule in (doors or {}).items())
