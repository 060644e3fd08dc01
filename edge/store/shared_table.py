"""The records that a site's doors share: those that the owner has published, or those that a follower holds."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from edge.store.database import Database

# The signature of a person or a schedule, and then all else that their record is made from.
_FINGERPRINTS = """
    SELECT id, hex(mac) || ifnull((SELECT same_face_as FROM faces WHERE person = id), '')
        || ifnull((SELECT group_concat(model) FROM templates WHERE person = id), '') FROM people
    UNION ALL SELECT id, hex(mac) FROM schedules
"""
OF_THE_RULES = 64  # characters, at the start of a fingerprint
UNREAD = "unread"  # a follower that does not understand a record keeps this in place of its fingerprint


class Shared(NamedTuple):
    subject: str  # the id of a person or a schedule, or the name of another record
    address: str  # the record's address on the server
    content: bytes  # the owner keeps what finds and opens it, and a follower the record itself


class SharedTable:
    def __init__(self, db: Database) -> None:
        self._db = db

    def fingerprints(self) -> dict[str, str]:
        """Gives by id something that differs whenever the record of a person or a schedule would."""
        return dict(self._db.query(_FINGERPRINTS))

    def published_fingerprints(self) -> dict[str, str]:
        return dict(self._db.query("SELECT subject, ifnull(basis, '') FROM shared"))

    def addresses(self) -> dict[str, str]:
        """The subject of each."""
        return dict(self._db.query("SELECT address, subject FROM shared"))

    def get(self, subject: str) -> Shared | None:
        return next(self._select("WHERE subject = ?", subject), None)

    def all(self) -> Iterator[Shared]:
        return self._select("ORDER BY subject")

    def unread(self) -> list[Shared]:
        return list(self._select(f"WHERE basis = '{UNREAD}'"))

    def put(self, shared: Shared, fingerprint: str | None = None) -> None:
        sealed = self._db.keys.seal(shared.content, f"shared {shared.subject}")
        self._db.query("INSERT OR REPLACE INTO shared VALUES (?, ?, ?, ?)", *shared[:2], sealed, fingerprint)
        self._db.query("DELETE FROM discarded WHERE address = ?", shared.address)

    def delete(self, subject: str) -> None:
        self._db.query("DELETE FROM shared WHERE subject = ?", subject)

    def outdate(self, addresses: Iterable[str]) -> None:
        """They will be published again. Call it inside a transaction."""
        for address in addresses:
            self._db.query(
                f"UPDATE shared SET basis = substr(basis, 1, {OF_THE_RULES}) || '!' WHERE address = ?", address
            )

    def discard(self, subject: str) -> None:
        self._db.query("INSERT OR IGNORE INTO discarded SELECT address FROM shared WHERE subject = ?", subject)
        self.delete(subject)

    def discarded(self) -> list[str]:
        """The addresses that are still to be erased on the server."""
        return [address for (address,) in self._db.query("SELECT address FROM discarded")]

    def note_stray(self, address: str) -> None:
        self._db.query("INSERT OR IGNORE INTO discarded VALUES (?)", address)

    def forget_discarded(self, addresses: Iterable[str]) -> None:
        for address in addresses:
            self._db.query("DELETE FROM discarded WHERE address = ?", address)

    def _select(self, where: str, *parameters: object) -> Iterator[Shared]:
        for subject, address, sealed in self._db.query(
            f"SELECT subject, address, sealed FROM shared {where}", *parameters
        ):
            if (content := self._db.keys.unseal(sealed, f"shared {subject}")) is not None:
                yield Shared(subject, address, content)
