"""The columns of a roster: which heading is which, and a person's cell in each."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches

from edge.access.doors import doors_text
from edge.dates import end_text, start_text
from edge.errors import DataError
from edge.sheets import csv_lines
from edge.site.importing.report import Report
from edge.site.listing import Listed

WRITTEN = (
    "id", "name", "badge", "schedule", "from", "until", "consent", "training", "disabled", "head_turn",
    "unlock_seconds", "doors",
)  # fmt: skip
HANDED_OVER = "handed_over"  # the row is another door's record, which may only take from somebody who is here already
COLUMNS = (*WRITTEN, "photo", HANDED_OVER)

_ALSO = {"badges": "badge", "photos": "photo", "door": "doors"}
# Words in a heading which suggest that it limits access, so that passing over it would let somebody in.
_SUGGESTS = {
    "until": ("until", "to", "till", "end", "ends", "expiry", "expires", "expire", "expiration", "valid", "bis"),
    "from": ("from", "since", "start", "starts", "begin", "begins"),
    "schedule": ("schedule", "hours"),
    "disabled": ("disabled", "active", "enabled", "blocked", "suspended", "banned"),
    "badge": ("badge", "card", "fob", "rfid"),
    "consent": ("consent",),
    "doors": ("door", "doors"),
}
_LIKENESS = 0.75  # by difflib's measure: two letters exchanged in four


def recognise(headings: Sequence[str], report: Report) -> dict[str, str]:
    """The heading of each column that the file has. Any other is a fault or a note, unless it begins with #."""
    known = {_ALSO.get(each, each): each for each in headings if _ALSO.get(each, each) in COLUMNS}
    for heading in headings:
        if not heading or heading.startswith("#") or heading in known.values():
            continue
        if heading in COLUMNS or heading in _ALSO:
            raise DataError(f"the file has the column {_ALSO.get(heading, heading)} twice")
        if meant := _meant_by(heading, known):
            remedy = "rename it, or put # before its heading to have it ignored"
            report.fault(None, f"the column {heading[:40]!r} is not known, and may mean {meant!r}: {remedy}")
        else:
            report.note(None, f"the column {heading[:40]!r} is not known, and is ignored")
    return known


def _meant_by(heading: str, present: Iterable[str]) -> str | None:
    if (numbered := heading.rstrip("0123456789_.")) in COLUMNS:
        return numbered
    absent, words = [each for each in COLUMNS if each not in present], set(heading.replace("(", "_").split("_"))
    suggested = [column for column in absent if words.intersection(_SUGGESTS.get(column, ()))]
    return next(iter(suggested or get_close_matches(heading, absent, 1, _LIKENESS)), None)


def cells_of(person: Listed) -> dict[str, str]:
    """`disabled` never says no, so that an old list enables nobody."""
    return {
        "id": person.external_id or "",
        "name": person.name,
        "badge": "; ".join(person.badges),
        "schedule": person.schedule or "",
        "from": "" if person.since is None else start_text(person.since),
        "until": "" if person.until is None else end_text(person.until),
        "consent": person.consent.note if person.consent else "",
        "training": "yes" if person.consent and person.consent.training else "",
        "disabled": "yes" if person.disabled else "",
        "head_turn": "" if person.head_turn else "no",
        "unlock_seconds": str(person.unlock_seconds or ""),
        "doors": doors_text(person.doors),
    }


def as_csv(people: Iterable[Listed]) -> str:
    """Importing it changes nothing."""
    return csv_lines([WRITTEN, *([cells[column] for column in WRITTEN] for cells in map(cells_of, people))], "\r\n")
