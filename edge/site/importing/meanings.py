"""The words that are understood in a column that says yes or no. Any other is asked about."""

import re
from collections.abc import Callable
from typing import NamedTuple

YES = "yes"
NO = "no"
ACTIVE = "active"
DISABLED = "disabled"
UNSAID = ""

_YES = {"yes", "y", "true", "t", "1", "on", "ja", "wahr", "oui", "vrai", "sí", "si", "verdadero", "✓", "✔", "☑"}
_NO = {"no", "n", "false", "f", "0", "off", "nein", "falsch", "non", "faux", "falso", "nee", "nej", "nie", "não"}
_NO_CONSENT = {"pending", "withdrawn"}

_RECORDED = "recorded: "  # stands before any note that is consent, whatever its words
_WAYS_TO_AGREE = {
    "yes", "agreed", "accepted", "consent", "consented", "given", "signed", "written", "verbal", "form", "contract",
    "letter", "paper", "email", "online",
}  # fmt: skip
_JOINING_WORDS = {"of", "on", "by", "in", "at", "the", "a"}
_DATE = re.compile(r"\b(20\d\d([-./]\d\d?){2}|(\d\d?[-./]){2}20\d\d)([ t]\d\d?(:\d\d){1,2})?\b")
_FORM_NUMBER = re.compile(r"(?<=[a-z]) (no\.? ?|#)?0*[1-9]\d*([-/]\d+)*\b")


class Vocabulary(NamedTuple):
    meanings: tuple[str, str]
    understood: Callable[[str], str | None]  # one of those, UNSAID, or None for a cell that must be asked about


def consent_cell(note: str) -> str:
    """A cell that an import reads as that record of consent, without a question."""
    return note if _consent(note) == YES and not note.startswith(_RECORDED) else _RECORDED + note


def consent_note(cell: str) -> str:
    return cell.removeprefix(_RECORDED)


def _yes_or_no(cell: str) -> str | None:
    word = re.sub(r"[.,]00?$", "", cell.casefold())
    if word in _YES:
        return YES
    if word in _NO:
        return NO
    return None if cell else UNSAID


def _consent(cell: str) -> str | None:
    """A note is understood only if all its words are, as in `signed form 12` or `email of 2027-02-20`."""
    if cell.startswith(_RECORDED):
        return YES
    if (said := _yes_or_no(cell)) is not None:
        return said
    text = " ".join(cell.casefold().split())
    if text in _NO_CONSENT:
        return NO
    text, dates = _DATE.subn(" ", text)
    words = set(re.findall(r"[^ ,.;()]+", _FORM_NUMBER.sub(" ", text))) - _JOINING_WORDS
    return YES if (words or dates) and words <= _WAYS_TO_AGREE else None


def _status(cell: str) -> str | None:
    """What 1 or an empty cell says of a status, only the list's owner knows."""
    return cell.casefold() if cell.casefold() in (ACTIVE, DISABLED) else None


def _active(cell: str) -> str | None:
    return {YES: ACTIVE, NO: DISABLED}.get(_yes_or_no(cell) or UNSAID, _status(cell))


def _disabled(cell: str) -> str | None:
    return {YES: DISABLED, NO: ACTIVE}.get(_yes_or_no(cell) or UNSAID, _status(cell)) if cell else UNSAID


VOCABULARIES = {
    "status": Vocabulary((ACTIVE, DISABLED), _status),
    "active": Vocabulary((ACTIVE, DISABLED), _active),
    "disabled": Vocabulary((ACTIVE, DISABLED), _disabled),
    "consent": Vocabulary((YES, NO), _consent),
    "training": Vocabulary((YES, NO), _yes_or_no),
    "head_turn": Vocabulary((YES, NO), _yes_or_no),
}
