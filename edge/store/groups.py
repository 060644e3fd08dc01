"""The groups of people that a list can be narrowed to."""

from enum import StrEnum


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
        """In SQL, on a person's record. A record leaves out what has its default."""
        face, pin = _has("face"), _has("pin")
        return {
            Group.WITH_A_FACE: face,
            Group.NO_FACE: f"NOT {face}",
            Group.NO_BADGE: f"NOT {_has('badges')}",
            Group.BADGE_ALONE: f"{_number('badge_only_until')} > {now:f}",
            Group.INVITED: f"{_number('invitation', '.until')} > {now:f}",
            Group.NEW_FACE: _has("review"),
            Group.PIN_ALONE: f"{pin} AND NOT {face}",
            Group.DISABLED: _has("disabled"),
            Group.EXPIRED: f"{_number('until')} <= {now:f}",
        }[self]


def _has(field: str) -> str:
    """Within a text of the record a quotation mark is escaped, so no name can look like a field."""
    return f"""instr(record, ',"{field}":')"""


def _number(field: str, inside: str = "") -> str:
    return f"iif({_has(field)} AND json_valid(record), json_extract(record, '$.{field}{inside}'), NULL)"
