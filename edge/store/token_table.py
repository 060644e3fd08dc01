"""The API's tokens, each signed. A damaged or edited one counts as missing."""

import msgspec

from edge.access.token import Token
from edge.store.database import Database

_DECODER = msgspec.json.Decoder(Token)


class TokenTable:
    def __init__(self, db: Database) -> None:
        self._db = db

    def get(self, token: str) -> Token | None:
        return next(iter(self._select("WHERE id = ?", token)), None)

    def all(self) -> list[Token]:
        """The oldest first."""
        return self._select("ORDER BY rowid")

    def put(self, token: Token) -> None:
        record = msgspec.json.encode(token).decode()
        self._db.query("INSERT INTO tokens VALUES (?, ?, ?)", token.id, record, self._mac(token.id, record))

    def delete(self, token: str) -> None:
        self._db.query("DELETE FROM tokens WHERE id = ?", token)

    def clear(self) -> None:
        self._db.query("DELETE FROM tokens")

    def _select(self, where: str, *parameters: object) -> list[Token]:
        rows = self._db.query(f"SELECT id, record, mac FROM tokens {where}", *parameters)
        return [_DECODER.decode(record) for key, record, mac in rows if mac == self._mac(key, record)]

    def _mac(self, token: str, record: str) -> bytes:
        return self._db.keys.sign(f"token {token} {record}")
