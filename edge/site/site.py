"""A site's people and rules, from Python."""

import threading
import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO, Any

import numpy as np

from edge.arrays import Array
from edge.bundle.reader import Bundle
from edge.config import Config, load_config, state_folder
from edge.errors import EnrolmentWarning
from edge.matching.photo_checks import MAX_ENROLMENT_PHOTOS
from edge.matching.policy import MAX_CAPTURES, Decision
from edge.matching.sample import Sample
from edge.site.administrators import Administrators
from edge.site.attempts import Attempts
from edge.site.camera_memory import CameraMemory
from edge.site.clock import Clock
from edge.site.enrolment import Enrolment, Request
from edge.site.installer import Installer
from edge.site.listing import Listed
from edge.site.logbook import Logbook
from edge.site.models import Models
from edge.site.modes import Modes
from edge.site.preferences import Preferences
from edge.site.roster import Roster
from edge.site.schedules import Schedules
from edge.site.set_asides import erase_from_set_asides
from edge.site.tokens import Tokens
from edge.store.database import Database
from edge.store.folder import Folder
from edge.store.state import Store
from edge.vision.albums import gather
from edge.vision.photos import load_photo

Photo = str | Path | bytes | IO[bytes] | Array


class Site:
    """Its methods may be called from any thread, and take turns. The services that it holds are for one thread."""

    def __init__(
        self,
        state: Path,
        config: Config,
        bundle: Bundle | None = None,
        *,
        create: bool = False,
        wall: Callable[[], float] = time.time,
    ) -> None:
        self.folder = Folder(state)
        self.config = config
        self._turn = threading.RLock()
        store = Store(Database(str(self.folder.database), wall))
        self.store = store
        try:
            self._connect(create)
        except BaseException:
            store.db.close()
            raise
        self.clock = Clock(store.db, config.clock_set_file)
        self.roster = Roster(store, self.clock, partial(erase_from_set_asides, self.folder))
        self.schedules = Schedules(store)
        self.modes = Modes(store, self.roster, self.clock)
        self.tokens = Tokens(store)
        self.administrators = Administrators(store)
        self.log = Logbook(store)
        self.preferences = Preferences(store)
        self.models = Models(store, self.preferences, self.clock, config, bundle)
        self.installer = Installer(store, self.folder.trusted_key, config.threads)
        self.enrolment = Enrolment(store, self.roster, self.models)
        self.camera = CameraMemory(store, config.camera)
        self.attempts = Attempts(store, self.roster, self.clock, config.attempts)

    @classmethod
    def open(
        cls, state: str | Path | None = None, *, config: str | Path | None = None, bundle: str | Path | None = None
    ) -> "Site":
        """Opens a site as the command does with --state, --config and --bundle.

        A folder without a store gets a new one.
        """
        settings = load_config(Path(config) if config else None)
        return cls(state_folder(state, settings), settings, Bundle.read(bundle) if bundle else None, create=True)

    def __enter__(self) -> "Site":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        with self._turn:
            self.store.db.close()

    def transaction(self) -> AbstractContextManager[None]:
        """All that the services change inside it is stored together, or not at all."""
        return self.store.db.transaction()

    @property
    def door_names(self) -> list[str]:
        """The site's doors, with this machine first. A machine in no site has none."""
        return self.store.guard.door_names

    @property
    def owner(self) -> str | None:
        """The machine that this one follows."""
        return self.store.guard.owner

    def enroll(
        self,
        name: str,
        photos: Photo | Iterable[Photo],
        *,
        badge: str | None = None,
        consent: str | None = None,
        training: bool = False,
        add: bool = False,
        force: bool = False,
    ) -> int:
        """Enrols as `facelatch enroll`.

        Returns the number of photos used. Each doubt that `force` overrides is a warning.
        """
        with self._in_turn():
            samples = list(self._samples(photos, MAX_ENROLMENT_PHOTOS + 1))
            result = self.enrolment.enroll(Request(name, badge, consent, training, add, force), samples)
        for doubt in result.doubts:
            warnings.warn(doubt, EnrolmentWarning, stacklevel=2)
        return result.photos

    def verify(self, name: str, photos: Photo | Iterable[Photo]) -> Decision:
        """One attempt, which is logged. Whom the rules refuse gets a reject, whatever the face."""
        with self._in_turn():
            return self.attempts.verify(self.models.verifier(), name, self._samples(photos, MAX_CAPTURES))[0]

    def people(self) -> list[Listed]:
        with self._in_turn():
            return self.roster.listed()

    def disable(self, name: str) -> None:
        with self._in_turn():
            self.roster.set_disabled(name, True)

    def enable(self, name: str) -> None:
        with self._in_turn():
            self.roster.set_disabled(name, False)

    def erase(self, name: str) -> None:
        with self._in_turn():
            self.roster.erase(name)

    @property
    def was_replaced(self) -> bool:
        """Whether a restore has put another database in the place of the open one."""
        return not self.folder.database.exists() or self.folder.database.stat().st_ino != self._inode

    def follow_restore(self) -> None:
        if self.was_replaced:
            self._connect(create=False)

    def _connect(self, create: bool) -> None:
        before = self.folder.database.stat().st_ino if self.folder.database.exists() else None
        self.folder.open(self.store.db, create=create)
        self._inode = before or self.folder.database.stat().st_ino

    @contextmanager
    def _in_turn(self) -> Iterator[None]:
        with self._turn:
            self.follow_restore()
            yield

    def _samples(self, photos: Photo | Iterable[Photo], most: int) -> Iterator[Sample]:
        analyze = self.models.verifier().analyze
        for photo in islice(_one_by_one(photos), most):
            yield analyze(photo if isinstance(photo, np.ndarray) else load_photo(photo))


def _one_by_one(photos: Any) -> Iterator[Photo]:
    """Gives each photo of a photo, a folder, or any number of either."""
    if isinstance(photos, str | Path):
        yield from gather([Path(photos)])[0]
    elif isinstance(photos, Iterable) and not (
        isinstance(photos, bytes | bytearray | np.ndarray) or hasattr(photos, "read")
    ):
        for each in photos:
            yield from _one_by_one(each)
    else:
        yield photos
