"""The columns of a roster: the headings that are understood, and a person's cell in each."""

import re
from collections.abc import Collection, Iterable
from difflib import get_close_matches

from edge.access.doors import doors_text
from edge.dates import end_text, start_text
from edge.sheets import column_name, csv_lines
from edge.site.importing.meanings import consent_cell
from edge.site.listing import Listed

_ALWAYS_WRITTEN = (
    "id", "name", "badge", "schedule", "from", "until", "consent", "training", "disabled", "head_turn",
    "unlock_seconds", "doors",
)  # fmt: skip
WRITTEN = (*_ALWAYS_WRITTEN, "badge_only_until")
HANDED_OVER = "handed_over"  # the row is another door's record, which may only take from somebody who is here already
NAMES = ("name", "first_name", "last_name")
STATES = ("status", "active", "disabled")
COLUMNS = tuple(dict.fromkeys([*NAMES, "id", "badge", *STATES, *WRITTEN, "photo", HANDED_OVER]))
REPEATABLE = ("badge", "from", "until", *STATES)  # several headings may stand for one of these
IGNORE = "ignore"

# Headings are compared without their spaces and punctuation.
_ALSO = {
    "name": ("fullname", "membername"),
    "first_name": ("givenname", "forename"),
    "last_name": ("surname", "familyname"),
    "id": ("memberid", "membernumber", "memberno", "membershipid", "membershipnumber", "membershipno"),
    "badge": ("badges", "badgenumber", "badgeno", "badgeid", "cardnumber", "cardno", "cardid", "fob", "fobnumber"),
    "photo": ("photos",),
    "doors": ("door",),
}
_UNDERSTOOD = {key: column for column in COLUMNS for key in (column.replace("_", ""), *_ALSO.get(column, ()))}
# These only make a question easier to answer. It is asked with or without them.
_SUGGESTS = {
    "until": ("until", "till", "end", "expir", "valid"),
    "from": ("from", "start", "begin"),
    "disabled": ("inactive", "blocked", "suspended", "banned"),
    "active": ("active", "enabled"),
    "status": ("status", "state"),
    "badge": ("badge", "card", "fob", "rfid"),
    "consent": ("consent",),
}
_LIKENESS = 0.75  # difflib gives this for two letters exchanged in four

_CONTACT_HEADING = re.compile(
    r"(home|work|mobile|cell|postal|street)?(e?mail|(tele)?phone|tel|mobile|address|street|city|town|post(al)?|zip)"
    r"(address|number|no|code|line)?\d?"
)
_CONTACT_CELL = re.compile(r"[^@\s]+@[^@\s]+|\+[\d ()-]{8,}")
_FEW_VALUES = 12


def understood_as(heading: str) -> str | None:
    return _UNDERSTOOD.get(_bare(heading))


def suggested_for(heading: str) -> str | None:
    bare = _bare(heading)
    alike = [_UNDERSTOOD[each] for each in get_close_matches(bare[:40], _UNDERSTOOD, 1, _LIKENESS)]
    by_a_word = [column for column, words in _SUGGESTS.items() if any(word in bare for word in words)]
    return next(iter(by_a_word + alike), None)


def holds_no_rule(heading: str, cells: Iterable[str]) -> bool:
    """It is empty, or has contact details, or words that differ from row to row.

    A few repeated values may be a status, and anything with a digit may be a date or a badge.
    """
    filled = [cell for cell in cells if cell]
    if _CONTACT_HEADING.fullmatch(_bare(heading)) or all(map(_CONTACT_CELL.fullmatch, filled)):
        return True
    values = set(filled)
    is_free_text = len(values) > max(_FEW_VALUES, len(filled) / 2) and not any(
        re.search(r"\d", each) for each in values
    )
    return is_free_text and suggested_for(heading) is None


def is_our_own(headings: Collection[str]) -> bool:
    """Written by `people list --csv` or a hand-over, and so not the membership system's list."""
    return set(_ALWAYS_WRITTEN) <= set(map(column_name, headings))


def _bare(heading: str) -> str:
    return re.sub(r"[_.?#*]", "", column_name(heading))


def cells_of(person: Listed) -> dict[str, str]:
    """`disabled` never says no, so that an old list enables nobody."""
    return {
        "id": person.external_id or "",
        "name": person.name,
        "badge": "; ".join(person.badges),
        "schedule": person.schedule or "",
        "from": "" if person.since is None else start_text(person.since),
        "until": "" if person.until is None else end_text(person.until),
        "consent": consent_cell(person.consent.note) if person.consent else "",
        "training": "yes" if person.consent and person.consent.training else "",
        "disabled": "yes" if person.disabled else "",
        "head_turn": "" if person.head_turn else "no",
        "unlock_seconds": str(person.unlock_seconds or ""),
        "doors": doors_text(person.doors),
        "badge_only_until": "" if person.badge_only_until is None else end_text(person.badge_only_until),
    }


def as_csv(people: Iterable[Listed]) -> str:
    """Importing it changes nothing."""
    return csv_lines([WRITTEN, *([cells[column] for column in WRITTEN] for cells in map(cells_of, people))], "\r\n")
