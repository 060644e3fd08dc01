"""What an administrator has chosen for the door: T_R and the password."""

import os

from edge.errors import FacelatchError
from edge.store.audit import Entry
from edge.store.state import Store


class Preferences:
    def __init__(self, store: Store) -> None:
        self._db, self._log = store.db, store.log

    @property
    def t_r(self) -> float | None:
        chosen: float | None = self._db.get("t_r")
        return chosen

    def set_t_r(self, t_r: float | None) -> None:
        with self._db.transaction():
            self._db.set("t_r", t_r)
            self._log.append(Entry("setting", outcome="T_R set", detail="the default" if t_r is None else f"{t_r:g}"))

    @property
    def has_password(self) -> bool:
        return bool(self._db.get("password"))

    @property
    def sign_ins(self) -> object:
        """A sign-in lasts while this stays the same."""
        return self._db.get("password"), self._db.get("sign-ins")

    def sign_everybody_out(self) -> None:
        self._db.set("sign-ins", os.urandom(8))

    def set_password(self, password: str) -> None:
        from edge.store.hashing import hash_secret  # slow to import, as below, and `verify` has no use for it

        if not 10 <= len(password) <= 200:
            raise FacelatchError("the password needs 10 to 200 characters")
        hashed = hash_secret(self._db.keys, password)
        with self._db.transaction():
            self._db.set("password", hashed)
            self._log.append(Entry("setting", outcome="password set"))

    def try_password(self, password: str, client: str) -> bool:
        from edge.store.hashing import matches

        right = self.has_password and matches(self._db.keys, self._db.get("password"), password)
        self._log.append(Entry("admin", outcome="signed in" if right else "wrong password", detail=client))
        return right
