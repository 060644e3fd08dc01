"""Keeps what the door knows of its camera in the store, so that it outlives a restart."""

import io
from collections.abc import Sequence

import msgspec
import numpy as np

from edge.access.entries import Entry
from edge.access.events import Event, Kind
from edge.arrays import Array
from edge.config import CameraSettings
from edge.devices.cameras import is_camera
from edge.matching.known_camera import KnownCamera
from edge.matching.live_faces import MOST_PEOPLE, LiveFaces
from edge.matching.passive import Appearance
from edge.matching.sample import Sample
from edge.matching.verifier import Verifier
from edge.store.learnt import Lesson
from edge.store.state import Store
from edge.vision.backdrop import Backdrop


class CameraMemory:
    """Other settings are another camera, which starts afresh. What a recording shows is known only while it plays."""

    def __init__(self, store: Store, settings: CameraSettings) -> None:
        self._store = store
        self._table = store.learnt
        self._lasting = is_camera(settings.source)
        self._source = msgspec.json.encode(msgspec.structs.replace(settings, password_file=None)).decode()
        self._backdrop = Backdrop()
        self._live_faces = LiveFaces()
        self._forgotten: int | None = None
        self._version: object = None

    def camera(self, verifier: Verifier, *, passive: bool = True) -> KnownCamera:
        """Gives the camera, with whatever another process has added or forgotten meanwhile."""
        if self._lasting:
            self._refresh()
        return verifier.camera(self._backdrop, self._live_faces, passive=passive)

    def keep_backdrop(self) -> None:
        if not (self._lasting and self._backdrop.known):
            return
        content = io.BytesIO()
        np.savez_compressed(content, allow_pickle=False, **self._backdrop.kept())
        with self._store.db.transaction():
            if self._table.times_forgotten(Lesson.BACKDROP) == self._forgotten:
                self._table.put(Lesson.BACKDROP, self._source, None, content.getvalue())

    def note_live(self, verifier: Verifier, person: str, samples: Sequence[Sample]) -> None:
        """Learns from the samples of an enrolment at the door, or a visit that passed every other check."""
        with self._store.db.transaction():
            self.camera(verifier).note_live(samples, person)
            if self._lasting and person in self._live_faces.visits:
                self._table.put(Lesson.LIVE_FACES, self._source, person, self._live_faces.visits[person].tobytes())
                self._table.keep_the_latest(Lesson.LIVE_FACES, MOST_PEOPLE)
                self._version = self._table.version(Lesson.LIVE_FACES)

    def appearances_of(self, person: str) -> list[dict[str, float]]:
        content = self._table.get(Lesson.LIVE_FACES, self._source, person) or b""
        return [Appearance(*row)._asdict() for row in _appearances(content).tolist()]

    def note_new_view(self) -> None:
        """It may be another camera's, whose live faces come out differently."""
        if self._lasting:
            with self._store.db.transaction():
                self._table.forget(Lesson.LIVE_FACES)
                self._store.log.append(Entry(Kind.DOOR, outcome=Event.NEW_VIEW_LEARNT))

    def forget(self) -> None:
        with self._store.db.transaction():
            self._table.forget(Lesson.BACKDROP, Lesson.LIVE_FACES)
            self._store.log.append(Entry(Kind.SETTING, outcome=Event.CAMERA_FORGOTTEN))

    def _refresh(self) -> None:
        if (forgotten := self._table.times_forgotten(Lesson.BACKDROP)) != self._forgotten:
            content = self._table.get(Lesson.BACKDROP, self._source)
            self._forgotten = forgotten
            self._backdrop = Backdrop(dict(np.load(io.BytesIO(content)))) if content else Backdrop()
        if (version := self._table.version(Lesson.LIVE_FACES)) != self._version:
            rows = self._table.of_everybody(Lesson.LIVE_FACES, self._source).items()
            self._live_faces = LiveFaces({person: _appearances(each) for person, each in rows})
            self._version = version


def _appearances(content: bytes) -> Array:
    return np.frombuffer(content).reshape(-1, len(Appearance._fields))
