"""Sets the doors' modes, and says which one this door is in. Every change is logged with it."""

from collections.abc import Sequence
from datetime import datetime

from edge.access.entries import Entry
from edge.access.events import Event, Kind
from edge.access.modes import EVERY_DOOR, OWN_DOOR, Mode, OpenHours
from edge.site.clock import Clock
from edge.site.roster import Roster
from edge.site.schedules import Schedules
from edge.store.state import Store

_FIRST_IN = "first came in"


class Modes:
    """Doors are given by name. None at all stands for every door that this machine owns, or a follower's own."""

    def __init__(self, store: Store, roster: Roster, clock: Clock) -> None:
        self._store = store
        self._rules = store.rules
        self._roster = roster
        self._clock = clock

    def now(self) -> Mode:
        if self._rules.locks_down():
            return Mode.LOCKDOWN
        hours = self.open_hours()
        began = self._window_began(hours) if hours else None
        if hours is None or began is None:
            return Mode.NORMAL
        has_begun = not hours.after_first or began <= (self._store.db.get(_FIRST_IN) or 0) <= self._clock.now().time
        return Mode.HELD_OPEN if has_begun else Mode.NORMAL

    def open_hours(self, door: str | None = None) -> OpenHours | None:
        return next((each for each in self._rules.get().open_hours if each.door == self._rules.key_of(door)), None)

    def note_arrival(self) -> None:
        """Somebody has been let in."""
        if (hours := self.open_hours()) and hours.after_first and self.now() == Mode.NORMAL:
            self._store.db.set(_FIRST_IN, self._clock.now().time)

    def forget_arrivals(self) -> None:
        self._store.db.set(_FIRST_IN, None)

    def _window_began(self, hours: OpenHours) -> float | None:
        """Gives None outside the hours, and wherever the clock, the roster or the schedule cannot be relied on."""
        door = self._roster.door()
        now = self._clock.now()
        if not now.trusted or door.has_old_roster or (schedule := door.schedules.get(hours.schedule)) is None:
            return None
        minutes = schedule.minutes_open(datetime.fromtimestamp(now.time, door.zone))
        return None if minutes is None else 60 * (now.time // 60 - minutes)

    def lock_down(self, doors: Sequence[str] = ()) -> None:
        with self._store.db.transaction():
            keys = self._keys(doors)
            if self._store.guard.owner:
                self._rules.lock_down_here(True)
            else:
                self._rules.set(
                    lockdown=tuple(sorted({*self._rules.get().lockdown, *(keys if doors else [EVERY_DOOR])}))
                )
            self._log(Event.LOCKDOWN, doors)

    def release(self, doors: Sequence[str] = ()) -> None:
        """A follower ends only the lockdown that it began."""
        with self._store.db.transaction():
            keys = self._keys(doors)
            locked = self._rules.get().lockdown
            if self._store.guard.owner:
                self._rules.lock_down_here(False)
                if self._rules.locks_down():
                    self._store.guard.require_owner()
            else:
                named = self._keys(()) if EVERY_DOOR in locked else locked
                self._rules.set(lockdown=tuple(sorted(set(named).difference(keys))) if doors else ())
            self._log(Event.LOCKDOWN_ENDED, doors)

    def hold_open(self, schedule: str | None, doors: Sequence[str] = (), *, after_first: bool = False) -> None:
        """Holds the doors open during the hours of the schedule of that name, or with None never."""
        with self._store.db.transaction():
            self._store.guard.require_owner()
            keys = self._keys(doors)
            found = None if schedule is None else Schedules(self._store).need(schedule)
            kept = [each for each in self._rules.get().open_hours if doors and each.door not in keys]
            given = [OpenHours(key, found.id, after_first) for key in keys] if found else []
            self._rules.set(open_hours=tuple(sorted([*kept, *given])))
            words = f"{found.name}{', once somebody has come in' if after_first else ''}" if found else "none"
            self._log(Event.OPEN_HOURS_SET, doors, words)

    def _keys(self, doors: Sequence[str]) -> list[str]:
        names = [self._roster.need_door(each) for each in doors] or self._store.guard.door_names
        return [self._rules.key_of(each) for each in names] or [OWN_DOOR]

    def _log(self, event: Event, doors: Sequence[str], words: str | None = None) -> None:
        names = self._store.guard.door_names
        where = ", ".join(map(self._roster.need_door, doors)) or ("every door" if len(names) > 1 else "".join(names))
        self._store.log.append(
            Entry(Kind.SETTING, outcome=event, detail=": ".join(filter(None, (where, words))) or None)
        )
