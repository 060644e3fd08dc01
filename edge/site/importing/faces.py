"""Enrols the rows' photos in the draft, with the checks of any enrolment. Only one person's photos are in memory."""

import hashlib
import re
import unicodedata
from functools import cached_property
from pathlib import Path

from msgspec.structs import replace

from edge.access.person import Person
from edge.errors import EnrolmentError, PhotoError
from edge.matching.gallery import Enrolled, MemoryGallery
from edge.matching.photo_checks import MAX_ENROLMENT_PHOTOS, Enroller
from edge.matching.verifier import Verifier
from edge.site.enrolment import examine, with_face
from edge.site.importing.meanings import NO
from edge.site.importing.report import Report
from edge.site.importing.rows import Row
from edge.site.site import Site
from edge.store.person_table import new_id
from edge.store.state import Store
from edge.vision.albums import gather
from edge.vision.photos import MAX_STREAM_BYTES, load_photo


class DraftFaces:
    """The models and the site's templates are loaded once, at the first photo that is new."""

    def __init__(self, site: Site, draft: Store, folder: Path, rows: int, report: Report) -> None:
        self._site = site
        self._draft = draft
        self._folder = folder
        self._rows = rows
        self._report = report
        self._names: dict[str, str] = {}  # the names of those whom this file enrols, by id

    def enroll(self, row: Row, person: Person) -> Person:
        """The person with the row's face. Photos that were imported before are not looked at again."""
        paths = self._photos(row.cells["photo"])
        digest = _digest(paths)
        if digest == person.photos_digest and (person.face or person.pin):
            return person
        if person.pin and not person.face:
            raise EnrolmentError(
                f"{person.name!r} has a PIN in place of a face: empty the photo cell, or use facelatch enroll"
            )
        if (is_refused := row.cells.get("consent") == NO) or person.consent is None:
            said = "it is refused" if is_refused else "none is on record"
            self._report.fault(row.number, f"a face needs consent, and {said}: say how {person.name!r} agreed")
        enrolled = self._examined(row, person, paths)
        self._gallery.enroll(person.id, enrolled)
        self._names[person.id] = f"{person.name}, row {row.number}"
        if not self._report.faults:  # after a fault, nothing will be applied
            self._draft.faces.enroll(person.id, enrolled)
        return replace(with_face(person, new_id()), photos_digest=digest)

    def _examined(self, row: Row, person: Person, paths: list[Path]) -> Enrolled:
        samples = [self._verifier.analyze(load_photo(path)) for path in paths]
        good, same_face, twin, doubts = examine(self._enroller, self._gallery, person, samples, self._name_of)
        if person.face and same_face is None:
            doubts.append(f"the face that {person.name!r} has is damaged, and cannot be compared")
        if doubts:
            raise EnrolmentError(f"{'; '.join(doubts)}; if that is as it should be, use facelatch enroll --force")
        for path, sample in zip(paths, samples, strict=True):
            if sample.enrolment_fault:
                self._report.note(row.number, f"skipped {path}: {sample.enrolment_fault}")
        return self._enroller.enrolled(good, twin)

    def _photos(self, cell: str) -> list[Path]:
        whole = _located(self._folder, cell)
        parts = [cell] if whole.exists() else [part.strip() for part in re.split(r"[;|\r\n]", cell) if part.strip()]
        named = [_located(self._folder, part) for part in parts] or [whole]
        for path in named:
            if not path.is_file() and not path.is_dir():
                raise PhotoError(f"there is no photo or folder {str(path)!r}")
        photos = [photo for path in named for photo in gather([path])[0]]
        if len(photos) > MAX_ENROLMENT_PHOTOS:
            raise PhotoError(f"an enrolment takes at most {MAX_ENROLMENT_PHOTOS} photos, and there are {len(photos)}")
        return photos

    def _name_of(self, person: str) -> str:
        return self._names.get(person) or self._draft.faces.label(person)

    @cached_property
    def _verifier(self) -> Verifier:
        return self._site.models.verifier()

    @cached_property
    def _enroller(self) -> Enroller:
        return self._verifier.enroller_for(self._gallery)

    @cached_property
    def _gallery(self) -> MemoryGallery:
        """Everybody's template in one block, so that a new face is compared with all of them in one product."""
        faces = self._site.store.faces
        model = self._verifier.bundle.model
        everyone = faces.everyone()
        gallery = MemoryGallery(block=len(everyone) + self._rows)
        for person, twin in everyone:
            template = faces.template(person, model)
            if template is None and (regions := faces.regions(person)):
                template = self._verifier.matcher.rebuild(regions)
            if template is not None:
                gallery.enroll(person, Enrolled(model, template, (), twin))
        return gallery


def _located(folder: Path, cell: str) -> Path:
    """Windows parts folders with a backslash, and a Mac may store an accent apart from its letter."""
    text = cell.replace("\\", "/")
    path = folder / text
    decomposed = folder / unicodedata.normalize("NFD", text)
    return decomposed if decomposed != path and not path.exists() and decomposed.exists() else path


def _digest(paths: list[Path]) -> str:
    """Gives the hash of the files' content, whatever their names and their order."""
    digests = []
    for path in paths:
        if path.stat().st_size > MAX_STREAM_BYTES:
            raise PhotoError(f"{path} is too large: the limit is {MAX_STREAM_BYTES >> 20} MB")
        with path.open("rb") as file:
            digests.append(hashlib.file_digest(file, "sha256").digest())
    return hashlib.sha256(b"".join(sorted(digests))).hexdigest()
