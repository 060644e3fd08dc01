"""Where a Verifier keeps the people it has enrolled."""

from collections.abc import Sequence
from typing import Protocol

from edge.arrays import Array
from edge.vision.region import Region


class Gallery(Protocol):
    def enroll(self, person: str, model: str, template: Array, regions: Sequence[Region]) -> None:
        """Replaces all the face data that is kept of the person."""

    def template(self, person: str, model: str) -> Array | None:
        """The person's template, only if that model made it."""

    def regions(self, person: str) -> list[Region]:
        """What was kept of the enrolment photos; nothing for an unknown person."""

    def add_template(self, person: str, model: str, template: Array) -> None:
        """Keeps another model's template of an enrolled person."""


class MemoryGallery:
    """Lasts as long as its Verifier, which never changes its model, so it keeps no pictures."""

    def __init__(self) -> None:
        self._templates: dict[tuple[str, str], Array] = {}

    def enroll(self, person: str, model: str, template: Array, regions: Sequence[Region]) -> None:
        self.add_template(person, model, template)

    def template(self, person: str, model: str) -> Array | None:
        return self._templates.get((person, model))

    def regions(self, person: str) -> list[Region]:
        return []

    def add_template(self, person: str, model: str, template: Array) -> None:
        self._templates[person, model] = template
