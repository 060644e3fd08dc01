"""What an import asks about a heading or a value, and the answers: those given now, and those that are remembered."""

import re
from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple

from edge.errors import DataError
from edge.sheets import column_name
from edge.store.import_table import ImportTable

OTHERS = "(others)"  # as a value: all that this file has, and that have no answer of their own


class Source(Enum):
    GIVEN = auto()
    REMEMBERED = auto()
    UNDERSTOOD = auto()


class Answer(NamedTuple):
    meaning: str
    source: Source


class Question(NamedTuple):
    heading: str
    value: str | None  # None where it is about the whole column
    choices: Sequence[str]
    answer: Answer | None
    hint: str  # what helps to answer it, such as some of its cells

    @property
    def subject(self) -> str:
        """An answer is this, `=`, and one of the choices."""
        return " ".join(subject_of(self.heading, self.value).split())

    @property
    def about(self) -> str:
        heading = repr(self.heading[:40])
        if self.value is None:
            return f"the column {heading}"
        if self.value == OTHERS:
            return f"every other value under {heading}"
        return f"{self.value[:60]!r} under {heading}" if self.value else f"an empty cell under {heading}"

    def __str__(self) -> str:
        return f"{self.about} is not understood ({self.hint})"


def subject_of(heading: str, value: str | None) -> str:
    return heading if value is None else f"{heading}:{value}"


class Answers:
    """Each is given as HEADING=COLUMN, or as HEADING:VALUE=MEANING. One about a value holds for one column."""

    def __init__(self, table: ImportTable, given: Sequence[str]) -> None:
        self._table = table
        self._stored = table.answers()
        self._recalls = True
        self._given: dict[str, str] = {}
        self._texts: dict[str, str] = {}
        self.new: dict[str, str] = {}  # the answers to be remembered, by the mark of the question
        for text in given:
            subject, _, meaning = text.rpartition("=")
            if not subject.strip():
                raise DataError(f"an answer is HEADING=COLUMN or HEADING:VALUE=MEANING, not {text[:60]!r}")
            if self._given.setdefault(_key(subject), column_name(meaning)) != column_name(meaning):
                raise DataError(f"{subject[:60]!r} has two answers: give one")
            self._texts[_key(subject)] = text

    def stop_recalling(self) -> None:
        """It is for a file to which answers about other lists do not apply."""
        self._recalls = False

    def find(self, subject: str, column: str = "") -> Answer | None:
        """`column` is that of a value."""
        if (given := self._given.get(_key(subject))) is not None:
            return Answer(given, Source.GIVEN)
        if self._recalls and self._stored and (stored := self._stored.get(self._mark(subject, column))):
            return Answer(stored, Source.REMEMBERED)
        return None

    def keep(self, subject: str, meaning: str, column: str = "") -> None:
        if self._recalls and self._stored.get(mark := self._mark(subject, column)) != meaning:
            self.new[mark] = meaning

    def given_for_values_of(self, heading: str) -> dict[str, str]:
        """The meanings by subject, also of values that the file does not have today."""
        return {key: meaning for key, meaning in self._given.items() if key.startswith(f"{_key(heading)}:")}

    def about_none_of(self, headings: Sequence[str], with_values: Sequence[str]) -> list[str]:
        """The given answers that name neither one of the `headings` nor a value of a column `with_values`."""
        fitting = set(map(_key, headings)).union(*map(self.given_for_values_of, with_values))
        return [text for key, text in self._texts.items() if key not in fitting]

    def _mark(self, subject: str, column: str) -> str:
        return self._table.mark(f"answer {column} {_key(subject)}")


def _key(subject: str) -> str:
    return column_name(re.sub(r" ?: ?", ":", " ".join(subject.split())))
