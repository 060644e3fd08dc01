"""What the last import said of each person, so that a cell which is as before leaves a change by hand alone."""

from collections.abc import Mapping
from typing import Any

from edge.access.aspects import DISABLED
from edge.access.credentials import badge_key
from edge.access.merge import history_of
from edge.access.person import Person, name_key
from edge.site.importing.rows import Row
from edge.store.import_table import Imported, ImportTable

_ROW = "row"
_DISABLING = "disabling"
_NOTHING = Imported(is_member=False, marks={})


class Memory:
    """Our own export has marks of its own: to the membership list, an edit through it is one by hand."""

    def __init__(self, table: ImportTable, is_our_own: bool) -> None:
        self._table = table
        self._is_our_own = is_our_own
        self._stored = table.everyone()
        self._by_row = {each.marks.get(self._name(_ROW)): person for person, each in self._stored.items()}
        self.new: dict[str, Imported] = {}  # the records to be written, by the person's id

    def is_member(self, person: Person) -> bool | None:
        return self._of(person.id).is_member

    def person_of(self, row: Row) -> str | None:
        """The id of the one whose last row had this id and this name."""
        return self._by_row.get(self._row_mark(row))

    def marks_of(self, row: Row, values: Mapping[str, Any]) -> dict[str, str]:
        """Gives a mark for each field of `Changes`. They are of what the cells mean, however the file spells it."""
        marks = {field: self._mark(field, value) for field, value in values.items()}
        if "disabled" in marks:  # a plain no says more than an active status
            marks["disabled"] = self._mark("disabled", row.cells["disabled"])
        return marks | {_ROW: self._row_mark(row)}

    def is_as_before(self, person: str, field: str, mark: str) -> bool:
        return self._of(person).marks.get(self._name(field)) == mark

    def differs(self, field: str, one: object, other: object) -> bool:
        """Whether two values differ in more than their spelling."""
        return self._mark(field, one) != self._mark(field, other)

    def listed_before(self, person: str, badge: str) -> bool:
        return self._mark("badges", [badge]) in self._of(person).marks.get(self._name("badges"), "").split()

    def was_disabled_by_a_list(self, person: Person) -> bool:
        """Whether an import disabled them, and no administrator has decided on it since."""
        return self._of(person.id).marks.get(_DISABLING) == _latest_decision(person)

    def note_row(self, row: Row, person: Person, marks: Mapping[str, str]) -> None:
        before = self._of(person.id)
        if row.is_handed_over:
            is_member = row.person is None and bool(row.external_id)
            marks = {}
        else:
            is_member = row.person is None or not self._is_our_own
        marks = before.marks | {self._name(field): mark for field, mark in marks.items()}
        if (after := Imported(is_member or before.is_member, marks)) != before:
            self.new[person.id] = after

    def note_leaving(self, person: Person) -> None:
        """If they come back, their whole row counts. One who only may have been a member is disabled only once."""
        self.new[person.id] = Imported(bool(self.is_member(person)), {})

    def note_disabling(self, stored: Person) -> None:
        """Notes the mark of the record as it has been written."""
        before = self.new.get(stored.id) or self._of(stored.id)
        self.new[stored.id] = before._replace(marks=before.marks | {_DISABLING: _latest_decision(stored)})

    def _of(self, person: str) -> Imported:
        return self._stored.get(person, _NOTHING)

    def _name(self, field: str) -> str:
        return f"own {field}" if self._is_our_own else field

    def _row_mark(self, row: Row) -> str:
        return self._table.mark(f"{row.external_id}\n{name_key(row.name)}")

    def _mark(self, field: str, value: Any) -> str:
        if field == "badges":
            return " ".join(sorted({self._table.mark(f"badge {badge_key(each)}") for each in value}))
        if field == "doors" and value:
            value = sorted(value.items())
        text = f"{field} {value!r}"
        return self._table.mark(text.casefold() if field in ("schedule", "doors") else text)


def _latest_decision(person: Person) -> str:
    return str(history_of(person).latest(DISABLED))
