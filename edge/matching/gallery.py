"""Where a Verifier keeps the people it has enrolled."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Protocol

import numpy as np
from msgspec import Struct

from edge.arrays import Array
from edge.matching.acquaintance import Acquaintance
from edge.vision.region import Region

BLOCK = 256


class Enrolled(Struct, frozen=True):
    """What an enrolment gives."""

    model: str
    template: Array
    regions: Sequence[Region]
    same_face_as: str | None  # somebody enrolled earlier who has this face


class Gallery(Protocol):
    def version(self) -> object:
        """Changes whenever anybody is enrolled or removed."""

    def enroll(self, person: str, enrolled: Enrolled) -> None:
        """Replaces all the face data that is kept of the person."""

    def template(self, person: str, model: str) -> Array | None:
        """The person's template, only if that model made it."""

    def templates(self, model: str) -> Iterator[tuple[list[str], Array]]:
        """Names and templates of everybody, a block at a time."""

    def lacking(self, model: str) -> list[str]:
        """Those who have regions, and no template of that model."""

    def regions(self, person: str) -> list[Region]:
        """What was kept of the enrolment photos; nothing for an unknown person."""

    def add_template(self, person: str, model: str, template: Array) -> None:
        """Keeps another model's template of an enrolled person."""

    def cohort(self, size: int) -> list[str]:
        """The people enrolled last, without those whose face was enrolled before under another name."""

    def same_face_as(self, person: str) -> str | None: ...

    def has_twin(self, person: str) -> bool:
        """Whether somebody was enrolled later with their face."""

    def acquaintance(self, person: str, source: str) -> Acquaintance | None:
        """What was learnt of them since their enrolment, only if by the models that `source` names."""

    def keep_acquaintance(self, person: str, source: str, acquaintance: Acquaintance) -> None: ...


class MemoryGallery:
    """Lasts as long as its Verifier, which never changes its model, so it keeps no pictures."""

    def __init__(self, block: int = BLOCK) -> None:
        """Room is made for a `block` of people at a time, and they are scored together."""
        self._block = block
        self._blocks: list[tuple[list[str], Array]] = []
        self._rows: dict[str, Array] = {}
        self._same_face: dict[str, str | None] = {}
        self._acquaintances: dict[str, Acquaintance] = {}
        self._changes = 0

    def version(self) -> object:
        return self._changes

    def enroll(self, person: str, enrolled: Enrolled) -> None:
        if person not in self._rows:
            if len(self._rows) % self._block == 0:
                self._blocks.append(([], np.empty((self._block, len(enrolled.template)), np.float32)))
            names, block = self._blocks[-1]
            self._rows[person] = block[len(names)]
            names.append(person)
        self.add_template(person, enrolled.model, enrolled.template)
        self._same_face[person] = enrolled.same_face_as
        self._acquaintances.pop(person, None)
        self._changes += 1

    def template(self, person: str, model: str) -> Array | None:
        return self._rows.get(person)

    def templates(self, model: str) -> Iterator[tuple[list[str], Array]]:
        return ((names, block[: len(names)]) for names, block in self._blocks)

    def lacking(self, model: str) -> list[str]:
        return []

    def regions(self, person: str) -> list[Region]:
        return []

    def add_template(self, person: str, model: str, template: Array) -> None:
        self._rows[person][:] = template

    def cohort(self, size: int) -> list[str]:
        return list(islice((name for name in reversed(self._rows) if self._same_face[name] is None), size))

    def same_face_as(self, person: str) -> str | None:
        return self._same_face.get(person)

    def has_twin(self, person: str) -> bool:
        return person in self._same_face.values()

    def acquaintance(self, person: str, source: str) -> Acquaintance | None:
        return self._acquaintances.get(person)

    def keep_acquaintance(self, person: str, source: str, acquaintance: Acquaintance) -> None:
        self._acquaintances[person] = acquaintance
