"""A table of signed records, such as the API's tokens. A damaged or edited one counts as missing."""

from typing import Generic, TypeVar

import msgspec

from edge.store.database import Database

Record = TypeVar("Record")


class SignedTable(Generic[Record]):
    def __init__(self, db: Database, subject: str, shape: type[Record]) -> None:
        """The table's name is the plural of `subject`."""
        self._db = db
        self._subject = subject
        self._table = f"{subject}s"
        self._decoder = msgspec.json.Decoder(shape)

    def get(self, key: str) -> Record | None:
        return next(iter(self._select("WHERE id = ?", key)), None)

    def all(self) -> list[Record]:
        """The oldest first."""
        return self._select("ORDER BY rowid")

    def put(self, key: str, record: Record) -> None:
        text = msgspec.json.encode(record).decode()
        in_place = "ON CONFLICT (id) DO UPDATE SET record = excluded.record, mac = excluded.mac"
        self._db.query(f"INSERT INTO {self._table} VALUES (?, ?, ?) {in_place}", key, text, self._mac(key, text))

    def delete(self, key: str) -> None:
        self._db.query(f"DELETE FROM {self._table} WHERE id = ?", key)

    def clear(self) -> None:
        self._db.query(f"DELETE FROM {self._table}")

    def _select(self, where: str, *parameters: object) -> list[Record]:
        rows = self._db.query(f"SELECT id, record, mac FROM {self._table} {where}", *parameters)
        return [self._decoder.decode(text) for key, text, mac in rows if mac == self._mac(key, text)]

    def _mac(self, key: str, text: str) -> bytes:
        return self._db.keys.sign(f"{self._subject} {key} {text}")
