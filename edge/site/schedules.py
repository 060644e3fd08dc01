"""Finds and changes schedules. Every change is logged with it."""

from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from edge.access.entries import Entry
from edge.access.events import Event, Kind
from edge.access.hours import hours_text, read_holiday, read_hours
from edge.access.merge import aspects_with, changed, differing, history_of
from edge.access.person import name_key
from edge.access.schedule import Holiday, Schedule
from edge.errors import FacelatchError, StaleError, TakenError, UnknownScheduleError
from edge.names import clean_name
from edge.store.person_table import new_id, new_stamp
from edge.store.state import Store

MAX_SCHEDULES = 500
MAX_HOLIDAYS = 500
NO_SCHEDULE = ("none", "always")  # what people type to take a schedule away


class Schedules:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._table = store.schedules

    def all(self) -> list[Schedule]:
        return sorted(self._table.by_id().values(), key=lambda each: name_key(each.name))

    def people_on_each(self) -> dict[str, int]:
        """The keys are the schedules' ids."""
        return self._store.people.count_by_schedule()

    def find(self, name: str) -> Schedule | None:
        return next((each for each in self.all() if name_key(each.name) == name_key(name)), None)

    def need(self, name: str) -> Schedule:
        if schedule := self.find(name):
            return schedule
        known = ", ".join(repr(each.name) for each in self.all()[:10])
        remedy = f"there are {known}" if known else "make it first"
        raise UnknownScheduleError(f"there is no schedule {name[:40]!r}: {remedy}")

    def set(
        self, name: str, hours: str, holidays: Iterable[str] | None = None, revision: int | None = None
    ) -> Schedule:
        """Makes or changes it. Without `holidays` it keeps those that it has. A `revision` of 0 expects a new one."""
        windows = read_hours(hours)
        days = None if holidays is None else _in_order(map(read_holiday, holidays))
        with self._store.db.transaction():
            before = self.find(name) or self._new(name)
            if revision == 0 and before.revision:
                raise TakenError(
                    f"there is a schedule {before.name!r} already: change that one, or choose another name"
                )
            _require_revision(before, revision)
            holidays_now = _in_order([*(before.holidays if days is None else days), *self.calendar])
            after = replace(before, windows=windows, holidays=holidays_now)
            return self._save(before, after, ["windows"] if days is None else ["windows", "holidays"])

    def add_holidays(self, name: str, holidays: Iterable[str]) -> Schedule:
        with self._store.db.transaction():
            before = self.need(name)
            return self._save(
                before, replace(before, holidays=_in_order([*before.holidays, *map(read_holiday, holidays)]))
            )

    def remove_holidays(self, name: str, holidays: Iterable[str]) -> Schedule:
        with self._store.db.transaction():
            before = self.need(name)
            gone = {*map(read_holiday, holidays)}
            if missing := gone.difference(before.holidays):
                raise FacelatchError(f"{before.name!r} has no holiday {min(missing)}: give it as the list shows it")
            if common := gone.intersection(self.calendar):
                raise FacelatchError(f"{min(common)} is in the site's calendar: facelatch schedule calendar --remove")
            return self._save(before, replace(before, holidays=_in_order({*before.holidays} - gone)))

    @property
    def calendar(self) -> tuple[Holiday, ...]:
        """The holidays of the whole site."""
        return self._store.rules.get().holidays

    def set_calendar(self, holidays: Iterable[Holiday]) -> None:
        """They are written into every schedule, which is all that a door reads."""
        with self._store.db.transaction():
            before = self.calendar
            after = _in_order(holidays)
            self._store.rules.set(holidays=after)
            for schedule in self.all():
                own = (each for each in schedule.holidays if each not in before)
                self._save(schedule, replace(schedule, holidays=_in_order([*own, *after])))
            if after != before:
                detail = f"the site's holidays are {', '.join(map(str, after)) or 'none'}"
                self._store.log.append(Entry(Kind.SCHEDULE, outcome=Event.SET, detail=detail))

    def remove(self, name: str, revision: int | None = None) -> None:
        with self._store.db.transaction():
            schedule = self.need(name)
            _require_revision(schedule, revision)
            if count := self._store.people.count_by_schedule().get(schedule.id):
                who = "1 person has" if count == 1 else f"{count} people have"
                raise TakenError(f"{who} the schedule {schedule.name!r}: give them another first")
            if any(each.schedule == schedule.id for each in self._store.rules.get().open_hours):
                raise TakenError(f"the schedule {schedule.name!r} holds a door open: end that first")
            self._table.delete(schedule.id)
            self._store.log.append(Entry(Kind.SCHEDULE, outcome=Event.REMOVED, detail=schedule.name))

    def _new(self, name: str) -> Schedule:
        name = clean_name(name)
        if name_key(name) in NO_SCHEDULE:
            raise FacelatchError(f"{name!r} stands for having no schedule: choose another name")
        if len(self.all()) >= MAX_SCHEDULES:
            raise FacelatchError(f"a site has at most {MAX_SCHEDULES} schedules")
        return Schedule(new_id(), name)

    def _save(self, before: Schedule, after: Schedule, given: Sequence[str] = ("holidays",)) -> Schedule:
        """What is `given` counts as decided now, even where it is as before. Giving the hours ends any dispute."""
        restated = [*aspects_with(after, given), *(history_of(before).disputed if "windows" in given else ())]
        if before.revision and not differing(before, after):
            after = changed(before, before, new_stamp(), restated)
            self._table.write(after)
            return after
        detail = f"{after.name}: {hours_text(after.windows)}"
        if after.holidays != before.holidays:
            detail += f"; holidays {', '.join(map(str, after.holidays)) or 'none'}"
        self._store.log.append(Entry(Kind.SCHEDULE, outcome=Event.SET, detail=detail))
        return self._table.put(after, restated)


def _require_revision(schedule: Schedule, revision: int | None) -> None:
    if revision not in (None, schedule.revision):
        raise StaleError(f"the schedule {schedule.name!r} was changed meanwhile, and nothing was written")


def _in_order(holidays: Iterable[Holiday]) -> tuple[Holiday, ...]:
    ordered = tuple(sorted(set(holidays)))
    if len(ordered) > MAX_HOLIDAYS:
        raise FacelatchError(f"a schedule has at most {MAX_HOLIDAYS} holidays: remove past ones")
    return ordered
