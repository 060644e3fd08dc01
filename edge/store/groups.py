"""Each group of people, as a condition in SQL on a person's record."""

from edge.access.groups import Group
from edge.store.schema import has


def condition_of(group: Group, now: float) -> str:
    face = has("face")
    pin = has("pin")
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
    }[group]


def _compared(field: str, comparison: str, inside: str = "") -> str:
    return f"{has(field)} AND iif(json_valid(record), json_extract(record, '$.{field}{inside}'), NULL) {comparison}"
