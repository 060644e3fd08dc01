"""Finds whom each row is about."""

from contextlib import suppress

from edge.access.credentials import badge_key
from edge.access.person import Person, name_key
from edge.errors import DataError, FacelatchError
from edge.names import clean_name, plain_words
from edge.site.importing import cells
from edge.site.importing.memory import Memory
from edge.site.importing.report import Report
from edge.site.importing.rows import Row
from edge.site.importing.wanted import read_cells
from edge.site.roster import told_apart
from edge.store.erasures import Erasures
from edge.store.person_table import PersonTable


def identify(rows: list[Row], people: PersonTable, erased: Erasures, memory: Memory, report: Report) -> list[Row]:
    """Finds each row's person by id, or else by name. Returns the rows that are clearly about one person each."""
    for row in rows:
        if row.external_id:
            row.person = people.with_external_id(row.external_id)
        if row.external_id and not row.person:
            with report.checking(row.number, "id"):
                row.cells["id"] = cells.whole_number(row.external_id)
            row.person = people.with_external_id(row.external_id)
    found_by_id = {row.person.id: row for row in rows if row.person}
    newly_named = {name_key(row.name): row for row in rows if not _keeps_name(row)}
    first_rows: dict[tuple[str, str], int] = {}
    clear = []
    for row in rows:
        try:
            if not row.name:
                raise DataError("the name is empty")
            row.cells["name"] = clean_name(row.name)
            if row.person is None:
                row.person = _named(row, people, found_by_id, memory, report)
            elif not _keeps_name(row) and memory.person_of(row) != row.person.id:
                _require_same_person(row, row.person, people, found_by_id, newly_named)
            _require_first(row, first_rows)
            if row.person and row.person.damaged:
                raise DataError(f"the record of {row.person.name!r} is damaged: restore a backup, or erase them")
        except FacelatchError as error:
            report.fault(row.number, str(error))
            read_cells(row, {}, report)  # its other cells may have faults too
        else:
            if row.person is None and erased.include(row.name, row.external_id):
                report.note(
                    row.number, "this person has been erased, and is passed over: add them by hand if they are back"
                )
            else:
                clear.append(row)
    return clear


def _keeps_name(row: Row) -> bool:
    return row.person is not None and name_key(row.person.name) == name_key(row.name)


def _named(row: Row, people: PersonTable, found_by_id: dict[str, Row], memory: Memory, report: Report) -> Person | None:
    """Finds the person of a row whose id, if it has one, is nobody's."""
    found = [each for each in people.named(row.name) if each.id not in found_by_id]
    candidates = [each for each in found if not (row.external_id and each.external_id)]
    if len(candidates) > 1:
        raise DataError(f"{row.name!r} could be {' or '.join(map(told_apart, candidates))}: give the row its id")
    if candidates:
        return candidates[0]
    if (as_before := memory.person_of(row)) and as_before not in found_by_id:  # their name or id was changed by hand
        return people.get(as_before)
    for namesake in found:
        if _badges_of(row) & set(map(badge_key, (*namesake.badges, *namesake.revoked))):
            raise DataError(
                f"{namesake.name!r} has this badge and the id {namesake.external_id!r}, not {row.external_id[:40]!r}: "
                "if the list has been renumbered, change their id by hand"
            )
        report.note(row.number, f"this is a new person, and not {told_apart(namesake)}, who is missing from the list")
    return None


def _require_same_person(
    row: Row, person: Person, people: PersonTable, found_by_id: dict[str, Row], newly_named: dict[str, Row]
) -> None:
    """The id may have gone to somebody else, who must not get what the list cannot give: a face, a PIN, a code."""
    if not (person.face or person.pin or person.invitation or person.disabled):
        return
    former = [
        each for each in people.named(row.name) if each.id not in found_by_id or not _keeps_name(found_by_id[each.id])
    ]
    shares_a_word = set(plain_words(row.name)) & set(plain_words(person.name))
    badges = _badges_of(row)
    held = set(map(badge_key, (*person.badges, *person.revoked)))
    if former:
        sign = f"the row seems to be about {told_apart(former[0])}"
    elif other := newly_named.get(name_key(person.name)):
        sign = f"that name is now in row {other.number}"
    elif badges and held and not badges & held and not shares_a_word:
        sign = "the row has another name and another badge"
    else:
        return
    raise DataError(
        f"the id {row.external_id!r} belongs to {person.name!r}, and {sign}: "
        "if the list has been renumbered, change the ids by hand, and otherwise the name"
    )


def _badges_of(row: Row) -> set[str]:
    with suppress(FacelatchError):  # the fault is told with those of the other cells
        return set(map(badge_key, cells.badges(row.cells.get("badge", ""))))
    return set()


def _require_first(row: Row, first_rows: dict[tuple[str, str], int]) -> None:
    """New namesakes are two people if each has an id."""
    who = row.person.id if row.person else "" if row.external_id else name_key(row.name)
    for column, key in (("id", row.external_id), ("name", who)):
        if key and (first := first_rows.setdefault((column, key), row.number)) != row.number:
            remedy = ": namesakes need an id each, here and in the list" if column == "name" else ""
            raise DataError(f"the {column} {row.cells[column]!r} is in row {first} too{remedy}")
