"""What an import has to say about a file."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

from edge.errors import FacelatchError, StoreError
from edge.site.importing.answers import Question


class Remark(NamedTuple):
    row: int | None  # as a spreadsheet numbers it; None for the file as a whole
    text: str
    option: str = ""  # the command's, that is the remedy

    def __str__(self) -> str:
        return f"row {self.row}: {self.text}" if self.row else self.text


@dataclass
class Report:
    faults: list[Remark] = field(default_factory=list)  # each of them stops the import
    notes: list[Remark] = field(default_factory=list)
    questions: list[Question] = field(default_factory=list)  # the questions, with their answers, where they have one

    @property
    def unanswered(self) -> list[Question]:
        """Each of them stops the import too."""
        return [each for each in self.questions if each.answer is None]

    def fault(self, row: int | None, text: str, option: str = "") -> None:
        self.faults.append(Remark(row, text, option))

    def note(self, row: int | None, text: str) -> None:
        self.notes.append(Remark(row, text))

    @contextmanager
    def checking(self, row: int, column: str | None = None) -> Iterator[None]:
        """Records a refusal as a fault of the row, and goes on after the block."""
        try:
            yield
        except StoreError:
            raise
        except FacelatchError as error:
            self.fault(row, f"{column}: {error}" if column else str(error))
        except OSError as error:
            self.fault(row, f"cannot read {error.filename}: {error.strerror}")


def in_order(remarks: list[Remark]) -> list[Remark]:
    return sorted(remarks, key=lambda each: each.row or 0)
