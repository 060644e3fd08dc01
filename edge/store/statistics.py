"""Counts and sums by the hour, of no person in particular: what the health page is drawn from."""

import time
from collections.abc import Mapping

from edge.store.database import Database

HOUR = 3600
KEPT_HOURS = 30 * 24


class Health:
    def __init__(self, db: Database) -> None:
        self._db = db

    def add(self, measures: Mapping[str, float]) -> None:
        now = int(self._db.wall())
        hour = (now - (now + time.localtime(now).tm_gmtoff) % HOUR) / HOUR  # a local one, which may begin at half past
        statement = (
            "INSERT INTO health VALUES (?1, ?2, 1, ?3) ON CONFLICT DO UPDATE SET count = count + 1, total = total + ?3"
        )
        with self._db.transaction():
            for measure, value in measures.items():
                self._db.query(statement, hour, measure, float(value))
            self._db.query("DELETE FROM health WHERE hour < ?", hour - KEPT_HOURS)

    def recent(self, hours: int) -> list[tuple[float, str, int, float]]:
        """(The hour's start in seconds, measure, count, total.)"""
        return self._db.query(
            f"SELECT hour * {HOUR}, measure, count, total FROM health WHERE hour > ?", self._db.wall() // HOUR - hours
        )
