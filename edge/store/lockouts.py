"""Failed attempts by claim. Times are the door's uptime, summed over all its runs, which no wrong date can move."""

from edge.store.audit import DAY
from edge.store.database import Database

_FORGOTTEN = DAY  # failures with no other for this long
_MAX_DOUBLINGS = 4


class Lockouts:
    def __init__(self, db: Database) -> None:
        self._db = db

    def locked(self, claim: str) -> bool:
        return self.seconds_left(claim, self._db.get("uptime") or 0) > 0

    def seconds_left(self, claim: str, uptime: float) -> float:
        until: float | None = self._db.value("SELECT until FROM lockouts WHERE claim = ?", claim_key(self._db, claim))
        return max((until or 0) - uptime, 0)

    def in_force(self) -> frozenset[bytes]:
        """The `claim_key` of each."""
        rows = self._db.query("SELECT claim FROM lockouts WHERE until > ?", self._db.get("uptime") or 0)
        return frozenset(claim for (claim,) in rows)

    def has_one_ended(self, uptime: float) -> bool:
        """Whether a lockout has ended since the uptime was last stored, by which other processes judge."""
        query = "SELECT 1 FROM lockouts WHERE until > ? AND until <= ?"
        return bool(self._db.value(query, self._db.get("uptime") or 0, uptime))

    def failures(self, claim: str) -> int:
        return self._db.value("SELECT failures FROM lockouts WHERE claim = ?", claim_key(self._db, claim)) or 0

    def charge(self, claim: str, uptime: float, allowed: int, seconds: float) -> None:
        """An attempt counts as failed from its start, so that walking away or a power cut is no free try.

        Each failure from the last allowed one on locks the claim, for twice as long as the one before.
        """
        with self._db.transaction():
            self._db.query("DELETE FROM lockouts WHERE max(last, until) < ?", uptime - _FORGOTTEN)
            failures = 1 + self.failures(claim)
            until = uptime + seconds * 2 ** min(failures - allowed, _MAX_DOUBLINGS) if failures >= allowed else 0
            self._db.query(
                "INSERT OR REPLACE INTO lockouts VALUES (?, ?, ?, ?)",
                claim_key(self._db, claim),
                failures,
                until,
                uptime,
            )
            self._db.set("uptime", uptime)

    def refund(self, claim: str) -> None:
        """Takes back the last charge, and any lockout that it began."""
        self._db.query(
            "UPDATE lockouts SET failures = max(failures - 1, 0), until = 0 WHERE claim = ?", claim_key(self._db, claim)
        )

    def count_interruption(self, claim: str, uptime: float) -> int:
        """How many there have now been. They are forgiven and forgotten as failures are."""
        key = self._interruptions_key(claim)
        count: int = 1 + (self._db.value("SELECT failures FROM lockouts WHERE claim = ?", key) or 0)
        self._db.query("INSERT OR REPLACE INTO lockouts VALUES (?, ?, 0, ?)", key, count, uptime)
        return count

    def forgive(self, claim: str) -> None:
        self._db.query(
            "DELETE FROM lockouts WHERE claim IN (?, ?)", claim_key(self._db, claim), self._interruptions_key(claim)
        )

    def _interruptions_key(self, claim: str) -> bytes:
        return self._db.keys.sign(f"interruptions {claim}")


def claim_key(db: Database, claim: str) -> bytes:
    """An unknown claim may be somebody's mistyped badge or PIN, so it is not kept."""
    return db.keys.sign(f"claim {claim}")


def code_claim(person: str) -> str:
    """Under which the wrong codes for an invitation are counted."""
    return f"\ncode {person}"
