"""Schedules, each signed. A damaged or edited one counts as missing, which bars those who have it."""

from collections.abc import Callable, Iterable

import msgspec

from edge.access.merge import changed
from edge.access.schedule import Schedule
from edge.store.database import Database
from edge.store.person_table import new_stamp

_LAST_REMOVED = "highest revision of a removed schedule"
_DECODER = msgspec.json.Decoder(Schedule)


class ScheduleTable:
    def __init__(self, db: Database, before_change: Callable[[], None]) -> None:
        self._db = db
        self._before_change = before_change

    def get(self, schedule: str) -> Schedule | None:
        return self._select("WHERE id = ?", schedule).get(schedule)

    def by_id(self) -> dict[str, Schedule]:
        return self._select("")

    def put(self, schedule: Schedule, restated: Iterable[str] = ()) -> Schedule:
        """Stores the schedule as the next revision.

        A new one begins above any that was removed, so that no old form fits it.
        """
        schedule = changed(self.get(schedule.id) or schedule, schedule, new_stamp(), restated)
        schedule = msgspec.structs.replace(
            schedule, revision=1 + (schedule.revision or self._db.get(_LAST_REMOVED) or 0)
        )
        self.write(schedule)
        return schedule

    def write(self, schedule: Schedule) -> None:
        self._before_change()
        record = msgspec.json.encode(schedule).decode()
        row = schedule.id, record, self._mac(schedule.id, record)
        self._db.query("INSERT OR REPLACE INTO schedules VALUES (?, ?, ?)", *row)

    def delete(self, schedule: str) -> None:
        self._before_change()
        if removed := self.get(schedule):
            self._db.set(_LAST_REMOVED, max(removed.revision, self._db.get(_LAST_REMOVED) or 0))
        self._db.query("DELETE FROM schedules WHERE id = ?", schedule)

    def _select(self, where: str, *parameters: object) -> dict[str, Schedule]:
        rows = self._db.query(f"SELECT id, record, mac FROM schedules {where}", *parameters)
        return {key: _DECODER.decode(record) for key, record, mac in rows if mac == self._mac(key, record)}

    def _mac(self, schedule: str, record: str) -> bytes:
        return self._db.keys.sign(f"schedule {schedule} {record}")
