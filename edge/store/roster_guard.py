"""Every change to people, schedules or the bundle passes here, so that one machine of a site alone can make it."""

import json
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from edge.errors import FollowerError
from edge.store.database import Database

NAMES = "door names"


class RosterGuard:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._mirroring = False

    @property
    def owner(self) -> str | None:
        """The machine that this door follows, if any."""
        name: str | None = self._db.get("owner")
        return name

    @property
    def door_names(self) -> list[str]:
        """The names of the site's doors, with this one's first. A door by itself has none."""
        return list(json.loads(self._db.get(NAMES) or "[]"))

    @property
    def own_name(self) -> str | None:
        """The name of this door in its site."""
        return next(iter(self.door_names), None)

    def set_place(self, door_names: Sequence[str], owner: str | None) -> None:
        self._db.set(NAMES, json.dumps(door_names))
        self._db.set("owner", owner)

    @property
    def successor(self) -> str | None:
        """Where the owner is, for which this one has stood down."""
        where: str | None = self._db.get("successor")
        return where

    def set_successor(self, where: str | None) -> None:
        self._db.set("successor", where)

    @property
    def mark(self) -> bytes:
        """Differs after every change."""
        return self._db.get("roster mark") or b""

    def require_owner(self) -> None:
        if not self._mirroring and (owner := self.owner):
            raise FollowerError(f"this door follows the roster of {owner!r}: make the change there")
        if successor := self.successor:
            raise FollowerError(
                f"this machine has stood down as the site's owner, for {successor}, and lets nobody in: "
                "make changes there, or take the site back with facelatch site settle"
            )

    def note_change(self) -> None:
        self.require_owner()
        self._db.set("roster mark", os.urandom(8))

    @contextmanager
    def mirroring(self) -> Iterator[None]:
        """A transaction in which a follower writes what the owner has signed."""
        before = self._mirroring
        self._mirroring = True
        try:
            with self._db.transaction():
                yield
        finally:
            self._mirroring = before
