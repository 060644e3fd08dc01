"""The records that a site's doors share: those that the owner has published, or those that a follower holds."""

from collections.abc import Iterator
from typing import NamedTuple

from edge.store.database import Database

# What a person's record is made from. Schedules are found the same way.
_BASES = """
    SELECT id, hex(mac) || ifnull((SELECT same_face_as FROM faces WHERE person = id), '')
        || ifnull((SELECT group_concat(model) FROM templates WHERE person = id), '') AS basis FROM people
    UNION ALL SELECT id, hex(mac) FROM schedules
"""


class Shared(NamedTuple):
    subject: str  # the id of a person or a schedule, or the name of another record
    address: str  # on the server
    content: bytes  # the owner keeps what finds and opens it, and a follower the record itself


class SharedTable:
    def __init__(self, db: Database) -> None:
        self._db = db

    def bases(self) -> dict[str, str]:
        """By id, something that differs whenever the record of a person or a schedule would."""
        return dict(self._db.query(_BASES))

    def published_bases(self) -> dict[str, str | None]:
        return dict(self._db.query("SELECT subject, basis FROM shared"))

    def addresses(self) -> dict[str, str]:
        """The subject of each."""
        return dict(self._db.query("SELECT address, subject FROM shared"))

    def get(self, subject: str) -> Shared | None:
        return next(self._select("WHERE subject = ?", subject), None)

    def all(self) -> Iterator[Shared]:
        return self._select("ORDER BY subject")

    def put(self, shared: Shared, basis: str | None = None) -> None:
        sealed = self._db.keys.seal(shared.content, f"shared {shared.subject}")
        self._db.query("INSERT OR REPLACE INTO shared VALUES (?, ?, ?, ?)", *shared[:2], sealed, basis)
        self._db.query("DELETE FROM discarded WHERE address = ?", shared.address)

    def delete(self, subject: str) -> None:
        self._db.query("DELETE FROM shared WHERE subject = ?", subject)

    def outdate(self, address: str | None = None) -> None:
        """That one, or all, will be published again."""
        self._db.query("UPDATE shared SET basis = NULL WHERE ?1 IS NULL OR address = ?1", address)

    def discard(self, subject: str) -> None:
        self._db.query("INSERT OR IGNORE INTO discarded SELECT address FROM shared WHERE subject = ?", subject)
        self.delete(subject)

    def discarded(self) -> list[str]:
        """The addresses that are still to be emptied on the server."""
        return [address for (address,) in self._db.query("SELECT address FROM discarded")]

    def forget_discarded(self) -> None:
        self._db.query("DELETE FROM discarded")

    def _select(self, where: str, *parameters: object) -> Iterator[Shared]:
        for subject, address, sealed in self._db.query(
            f"SELECT subject, address, sealed FROM shared {where}", *parameters
        ):
            if (content := self._db.keys.unseal(sealed, f"shared {subject}")) is not None:
                yield Shared(subject, address, content)
