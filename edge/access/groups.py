"""The groups of people that a list can be narrowed to."""

from enum import StrEnum


class Group(StrEnum):
    WITH_A_FACE = "face"
    NO_FACE = "no face"
    NO_BADGE = "no badge"
    BADGE_ALONE = "badge alone"
    INVITED = "invited"
    NEW_FACE = "new face"  # a face that nobody has reviewed
    PIN_ALONE = "PIN alone"
    DISABLED = "disabled"
    EXPIRED = "expired"
