"""Adds, changes and removes administrators, and checks their passwords. Every change is logged with it."""

import os

from msgspec.structs import replace

from edge.access.administrator import UNNAMED, Administrator, Role
from edge.access.entries import Entry
from edge.access.events import Event, Kind
from edge.errors import FacelatchError, StoreError, TakenError
from edge.names import clean_name, plain_words
from edge.store.hashing import hash_secret, matches
from edge.store.state import Store

SHORTEST_PASSWORD = 10
LONGEST_PASSWORD = 200


class Administrators:
    def __init__(self, store: Store) -> None:
        self._db = store.db
        self._table = store.administrators
        self._log = store.log

    def all(self) -> list[Administrator]:
        return self._table.all()

    def get(self, name: str) -> Administrator | None:
        return self._table.get(_storable(name))

    def need(self, name: str) -> Administrator:
        if (administrator := self.get(name)) is None:
            raise FacelatchError(f"there is no administrator {name[:40]!r}: facelatch admin list shows them")
        return administrator

    def free_name(self, name: str) -> str:
        """Gives the name in the spelling that a new administrator would have."""
        name = clean_name(name)
        if not plain_words(name):
            raise FacelatchError("an administrator's name needs a letter or a digit")
        if taken := self.get(name):
            raise TakenError(f"the administrator {taken.name!r} exists already: change them, or choose another name")
        return name

    def add(self, name: str, role: Role, password: str) -> Administrator:
        password_hash = self._hash(password)
        with self._db.transaction():
            administrator = Administrator(self.free_name(name), role, password_hash)
            self._table.put(administrator)
            self._log.append(Entry(Kind.ADMIN, outcome=Event.ADDED, detail=f"{administrator.name}: {role}"))
        return administrator

    def set_password(self, password: str, name: str = UNNAMED) -> None:
        """The administrator without a name comes to be in this way."""
        password_hash = self._hash(password)
        with self._db.transaction():
            if name == UNNAMED:
                self._table.put(Administrator(UNNAMED, Role.ADMIN, password_hash))
                self._log.append(Entry(Kind.SETTING, outcome=Event.PASSWORD_SET))
            else:
                before = self.need(name)
                self._table.put(replace(before, password_hash=password_hash, revision=before.revision + 1))
                self._log.append(Entry(Kind.ADMIN, outcome=Event.PASSWORD_SET, detail=before.label))

    def set_role(self, name: str, role: Role) -> None:
        with self._db.transaction():
            if (before := self.need(name)).role == role:
                return
            if before.name == UNNAMED:
                raise FacelatchError(f"the administrator without a name is always an {Role.ADMIN}")
            self._table.put(replace(before, role=role, revision=before.revision + 1))
            self._log.append(Entry(Kind.ADMIN, outcome=Event.ROLE_SET, detail=f"{before.name}: {role}"))

    def remove(self, name: str) -> Administrator:
        with self._db.transaction():
            administrator = self.need(name)
            self._table.delete(administrator)
            self._log.append(Entry(Kind.ADMIN, outcome=Event.REMOVED, detail=administrator.label))
        return administrator

    def authenticate(self, name: str, password: str) -> Administrator | None:
        """A name that nobody has takes as long as a wrong password."""
        if (administrator := self.get(name)) is None:
            hash_secret(self._db.keys, password)
            return None
        return administrator if matches(self._db.keys, administrator.password_hash, password) else None

    @property
    def era(self) -> object:
        """A sign-in lasts while this and its administrator stay the same."""
        return self._db.get("sign-ins")

    def sign_everybody_out(self) -> None:
        self._db.set("sign-ins", os.urandom(8))

    def log_sign_in(self, administrator: Administrator, client: str) -> str | None:
        """Returns why it cannot. That keeps no administrator out, who has to see the fault to mend it."""
        return self._try_to_log(Entry(Kind.ADMIN, outcome=Event.SIGNED_IN, detail=client, actor=administrator.actor))

    def log_wrong_password(self, name: str, client: str) -> None:
        """A name that nobody has is left out, since it may be a password in the wrong field."""
        meant = self.get(name)
        detail = f"{client}, as {meant.name}" if meant and meant.name else client
        self._try_to_log(Entry(Kind.ADMIN, outcome=Event.WRONG_PASSWORD, detail=detail))

    def _try_to_log(self, entry: Entry) -> str | None:
        try:
            self._log.append(entry)
        except StoreError as error:
            return str(error)
        return None

    def _hash(self, password: str) -> str:
        if not SHORTEST_PASSWORD <= len(password) <= LONGEST_PASSWORD:
            raise FacelatchError(f"the password needs {SHORTEST_PASSWORD} to {LONGEST_PASSWORD} characters")
        return hash_secret(self._db.keys, password)


def _storable(name: str) -> str:
    """A command line can carry bytes that are no text, which SQLite refuses."""
    return name.encode(errors="replace").decode()
