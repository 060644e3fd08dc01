"""All that a door keeps in its state folder."""

import time
from collections.abc import Callable, Sequence
from pathlib import Path

from edge.errors import FacelatchError
from edge.matching.sample import Sample
from edge.matching.verifier import Verifier
from edge.names import clean_name
from edge.store.audit import Entry, Log
from edge.store.bundles import Bundles
from edge.store.database import Database
from edge.store.faces import Faces
from edge.store.lockouts import Lockouts
from edge.store.roster import Person, Roster
from edge.store.statistics import Health


class Store:
    def __init__(self, state: Path, wall: Callable[[], float] = time.time) -> None:
        self.db = Database(state, wall)
        self.log = Log(self.db)
        self.faces = Faces(self.db, self.log)
        self.roster = Roster(self.db, self.log, self.faces)
        self.lockouts = Lockouts(self.db, self.log)
        self.bundles = Bundles(self.db, self.log, self.faces)
        self.health = Health(self.db)

    def __enter__(self) -> "Store":
        return self

    def __exit__(self, *_: object) -> None:
        self.db.close()

    @property
    def t_r(self) -> float | None:
        """The administrator's choice, if there is one."""
        chosen: float | None = self.db.get("t_r")
        return chosen

    def set_t_r(self, t_r: float | None) -> None:
        with self.db.transaction():
            self.db.set("t_r", t_r)
            self.log.append(Entry("setting", outcome="T_R set", detail="the default" if t_r is None else f"{t_r:g}"))

    def set_password(self, password: str) -> None:
        from edge.store.hashing import hash_secret  # slow to import, and `verify` has no use for it

        if not 10 <= len(password) <= 200:
            raise FacelatchError("the password needs 10 to 200 characters")
        hashed = hash_secret(self.db.keys, password)
        with self.db.transaction():
            self.db.set("password", hashed)
            self.log.append(Entry("setting", outcome="password set"))

    def enroll(
        self,
        verifier: Verifier,
        name: str,
        samples: Sequence[Sample],
        badge: str | None = None,
        consent: str | None = None,
        training: bool = False,
        *,
        strict: bool = True,
    ) -> int:
        """The face, the badge and the consent together, or none of them."""
        enrolled = verifier.enroller.prepare(name, samples, strict=strict)  # reads everybody, so holds no lock
        with self.db.transaction():
            self.faces.enroll(clean_name(name), enrolled)
            if badge:
                self.roster.set_badge(name, badge)
            if consent is not None:
                self.roster.set_consent(name, consent, training)
        return len(enrolled.regions)

    def standing(self, person: Person) -> str:
        return self.roster.barred(person) or ("locked out" if self.lockouts.locked(person.name) else "active")
