"""What a door does, whoever stands before it."""

from enum import StrEnum
from typing import NamedTuple

OWN_DOOR = ""
"""Stands for the owner's own door, which has no name until there is a site."""
EVERY_DOOR = "*"
"""Those that join later too. No door can have either name."""


class Mode(StrEnum):
    NORMAL = "normal"
    HELD_OPEN = "held open"
    LOCKDOWN = "lockdown"


class OpenHours(NamedTuple):
    door: str
    schedule: str  # its id
    after_first: bool  # only once somebody has been let in during that window
