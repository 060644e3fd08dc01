"""Makes, finds and revokes the API's tokens. Every change is logged with it."""

import hashlib
import os
from collections.abc import Collection
from contextlib import suppress

from msgspec.structs import replace

from edge.access.entries import Entry
from edge.access.events import Event, Kind
from edge.access.person import name_key
from edge.access.token import Scope, Token
from edge.errors import FacelatchError, StoreError, TakenError
from edge.names import clean_name
from edge.store.state import Store

DEFAULT_SCOPES = tuple(each for each in Scope if each not in (Scope.UNLOCK, Scope.DOORS, Scope.ALERTS))
_USE_SECONDS = 60
_PREFIX = "facelatch_"  # it lets a scanner of leaked secrets know one
_SECRET_BYTES = 32


class Tokens:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._table = store.tokens

    def all(self) -> list[Token]:
        return self._table.all()

    def add(self, name: str, scopes: Collection[Scope] = DEFAULT_SCOPES) -> str:
        """Returns its secret, which is kept nowhere."""
        secret = _PREFIX + os.urandom(_SECRET_BYTES).hex()
        in_order = tuple(each for each in Scope if each in scopes)
        token = Token(_id_of(secret), clean_name(name), in_order, self._store.db.wall())
        with self._store.db.transaction():
            if taken := self._named(token.name):
                raise TakenError(f"the token {taken.name!r} exists already: revoke it, or choose another name")
            self._table.put(token.id, token)
            self._store.log.append(Entry(Kind.TOKEN, outcome=Event.ADDED, detail=f"{token.name}: {' '.join(in_order)}"))
        return secret

    def revoke(self, name: str) -> None:
        with self._store.db.transaction():
            if (token := self._named(name)) is None:  # the name is not repeated: it may be the secret, by mistake
                raise FacelatchError("no token has that name: facelatch token list shows them")
            self._table.delete(token.id)
            self._store.log.append(Entry(Kind.TOKEN, outcome=Event.REVOKED, detail=token.name))

    def authenticate(self, secret: str) -> Token | None:
        return self._table.get(_id_of(secret))

    def note_use(self, token: Token) -> None:
        """Notes the use once a minute at most. Records that cannot be written hold up no read."""
        now = self._store.db.wall()
        if token.last_used is not None and abs(now - token.last_used) < _USE_SECONDS:
            return
        with suppress(StoreError), self._store.db.transaction():
            if self.is_valid(token):
                self._table.put(token.id, replace(token, last_used=now))

    def is_valid(self, token: Token) -> bool:
        """Whether it has not been revoked since it was found."""
        return self._table.get(token.id) is not None

    def _named(self, name: str) -> Token | None:
        return next((each for each in self.all() if name_key(each.name) == name_key(name)), None)


def _id_of(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
