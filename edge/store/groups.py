"""The groups of people that a list can be narrowed to."""

from enum import StrEnum

from edge.store.schema import has


class Group(StrEnum):
    WITH_A_FACE = "face"
    NO_FACE = "no face"
    NO_BADGE = "no badge"
    BADGE_ALONE = "badge alone"
    INVITED = "invited"
    NEW_FACE = "new face"  # that nobody has reviewed
    PIN_ALONE = "PIN alone"
    DISABLED = "disabled"
    EXPIRED = "expired"

    def condition(self, now: float) -> str:
        """In SQL, on a person's record."""
        face, pin = has("face"), has("pin")
        return {
            Group.WITH_A_FACE: face,
            Group.NO_FACE: f"NOT {face}",
            Group.NO_BADGE: f"NOT {has('badges')}",
            Group.BADGE_ALONE: _compared("badge_only_until", f"> {now:f}"),
            Group.INVITED: _compared("invitation", f"> {now:f}", ".until"),
            Group.NEW_FACE: has("review"),
            Group.PIN_ALONE: f"{pin} AND NOT {face}",
            Group.DISABLED: has("disabled"),
            Group.EXPIRED: _compared("until", f"<= {now:f}"),
        }[self]


def _compared(field: str, comparison: str, inside: str = "") -> str:
    return f"{has(field)} AND iif(json_valid(record), json_extract(record, '$.{field}{inside}'), NULL) {comparison}"
