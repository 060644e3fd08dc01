"""Failed attempts by claim. Times are the door's uptime, summed over all its runs, which no wrong date can move."""

from edge.store.audit import DAY
from edge.store.database import Database

_FORGOTTEN = DAY  # failures with no other for this long
_MAX_DOUBLINGS = 4


class Lockouts:
    def __init__(self, db: Database) -> None:
        self._db = db

    def locked(self, claim: str, uptime: float | None = None) -> bool:
        until = self._db.value("SELECT until FROM lockouts WHERE claim = ?", claim_key(self._db, claim))
        return bool(until and until > ((self._db.get("uptime") or 0) if uptime is None else uptime))

    def charge(self, claim: str, uptime: float, allowed: int, seconds: float) -> None:
        """An attempt counts as failed from its start, so that walking away or a power cut is no free try.

        Each failure from the last allowed one on locks the claim, for twice as long as the one before.
        """
        with self._db.transaction():
            self._db.query("DELETE FROM lockouts WHERE max(last, until) < ?", uptime - _FORGOTTEN)
            failures = 1 + (
                self._db.value("SELECT failures FROM lockouts WHERE claim = ?", claim_key(self._db, claim)) or 0
            )
            until = uptime + seconds * 2 ** min(failures - allowed, _MAX_DOUBLINGS) if failures >= allowed else 0
            self._db.query(
                "INSERT OR REPLACE INTO lockouts VALUES (?, ?, ?, ?)",
                claim_key(self._db, claim),
                failures,
                until,
                uptime,
            )
            self._db.set("uptime", uptime)

    def forgive(self, claim: str) -> None:
        self._db.query("DELETE FROM lockouts WHERE claim = ?", claim_key(self._db, claim))


def claim_key(db: Database, claim: str) -> bytes:
    """An unknown claim may be somebody's mistyped badge or PIN, so it is not kept."""
    return db.keys.sign(f"claim {claim}")
