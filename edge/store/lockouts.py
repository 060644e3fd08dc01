"""Failed attempts by claim. Times are the door's uptime, summed over all its runs, which no wrong date can move."""

from edge.store.audit import DAY, Entry, Log
from edge.store.database import Database

_FORGOTTEN = DAY  # failures with no other for this long
_MAX_DOUBLINGS = 4


class Lockouts:
    def __init__(self, db: Database, log: Log) -> None:
        self._db, self._log = db, log

    def locked(self, claim: str, uptime: float | None = None) -> bool:
        until = self._db.value("SELECT until FROM lockouts WHERE claim = ?", self._key(claim))
        return bool(until and until > ((self._db.get("uptime") or 0) if uptime is None else uptime))

    def charge(self, claim: str, uptime: float, allowed: int, seconds: float) -> None:
        """An attempt counts as failed from its start, so that walking away or a power cut is no free try.

        Each failure from the last allowed one on locks the claim, for twice as long as the one before.
        """
        with self._db.transaction():
            self._db.query("DELETE FROM lockouts WHERE max(last, until) < ?", uptime - _FORGOTTEN)
            failures = 1 + (self._db.value("SELECT failures FROM lockouts WHERE claim = ?", self._key(claim)) or 0)
            until = uptime + seconds * 2 ** min(failures - allowed, _MAX_DOUBLINGS) if failures >= allowed else 0
            self._db.query(
                "INSERT OR REPLACE INTO lockouts VALUES (?, ?, ?, ?)", self._key(claim), failures, until, uptime
            )
            self._db.set("uptime", uptime)

    def forgive(self, claim: str) -> None:
        self._db.query("DELETE FROM lockouts WHERE claim = ?", self._key(claim))

    def clear(self, person: str) -> None:
        with self._db.transaction():
            self.forgive(person)
            self._log.append(Entry("person", person, "lockout cleared"))

    def _key(self, claim: str) -> bytes:
        """An unknown claim may be somebody's mistyped badge or PIN, so it is not kept."""
        return self._db.keys.sign(f"claim {claim}")
