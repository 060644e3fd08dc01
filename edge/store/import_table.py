"""What imports remember. All that came from a list is kept as keyed hashes, and a person's part goes with them."""

from typing import NamedTuple

import msgspec

from edge.store.database import Database

_MARK_BYTES = 8
_DECODER = msgspec.json.Decoder(dict[str, str])


class Imported(NamedTuple):
    is_member: bool | None  # the membership list has had them; None for somebody from before this was noted
    marks: dict[str, str]  # the marks of their last row, by what each stands for


class ImportTable:
    def __init__(self, db: Database) -> None:
        self._db = db

    def mark(self, text: str) -> str:
        """Tells whether a later text is the same, and nothing else."""
        return self._db.keys.sign(f"imported {text}")[:_MARK_BYTES].hex()

    def everyone(self) -> dict[str, Imported]:
        """Gives the records by the person's id."""
        return {
            person: Imported(None if is_member is None else bool(is_member), _marks(marks))
            for person, is_member, marks in self._db.query("SELECT person, is_member, marks FROM imported")
        }

    def put(self, person: str, imported: Imported) -> None:
        marks = msgspec.json.encode(imported.marks).decode()
        self._db.query("INSERT OR REPLACE INTO imported VALUES (?, ?, ?)", person, imported.is_member, marks)

    def answers(self) -> dict[str, str]:
        """Gives the answers by the mark of the question."""
        return dict(self._db.query("SELECT question, answer FROM import_answers"))

    def put_answer(self, question: str, answer: str) -> None:
        self._db.query("INSERT OR REPLACE INTO import_answers VALUES (?, ?)", question, answer)


def _marks(stored: str) -> dict[str, str]:
    """If the marks are damaged, the next row counts as changed."""
    try:
        return _DECODER.decode(stored)
    except (msgspec.DecodeError, TypeError):
        return {}
