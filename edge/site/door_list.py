"""Every door that this machine owns: what it has been told, and what it does."""

from typing import NamedTuple

from edge.access.modes import Mode
from edge.site.sharing.overview import DoorStanding, Standing, standing_of
from edge.site.site import Site


class ListedDoor(NamedTuple):
    name: str  # empty for a door by itself
    mode: str  # another door's as it last reported
    is_told_to_lock_down: bool
    open_hours: str | None  # the name of a schedule
    after_first: bool
    standing: DoorStanding | None  # only another door has one

    @property
    def state(self) -> str:
        """The mode in words, which say whether it has confirmed."""
        standing = self.standing
        is_locked_down = self.mode == Mode.LOCKDOWN
        if standing is None:
            return str(self.mode)
        if self.is_told_to_lock_down and standing.heard is not None and standing.release is None:
            return "too old to obey the lockdown: upgrade it"
        if self.is_told_to_lock_down:
            return "lockdown, confirmed" if is_locked_down else "lockdown, not yet confirmed"
        if is_locked_down:
            return (
                "lockdown, begun at the door: end it there"
                if standing.has_latest
                else "lockdown, until it hears of its end"
            )
        return str(self.mode) if standing.is_online else "not known"

    @property
    def is_awaited(self) -> bool:
        """It is online, and has yet to take the latest change."""
        return self.standing is not None and self.standing.is_online and not self.standing.has_latest

    @property
    def hours(self) -> str:
        if self.open_hours is None:
            return ""
        return f"{self.open_hours}, once somebody has come in" if self.after_first else self.open_hours


def list_doors(site: Site) -> list[ListedDoor]:
    """This machine's own door is the first."""
    return doors_by(site, standing_of(site.store))


def doors_by(site: Site, standing: Standing | None) -> list[ListedDoor]:
    """Lists the doors for a caller who has read the standing already."""
    store = site.store

    def listed(name: str, mode: str, other: DoorStanding | None) -> ListedDoor:
        hours = site.modes.open_hours(name or None)
        schedule = None
        if hours:
            found = store.schedules.get(hours.schedule)
            schedule = found.name if found else "a damaged schedule"
        is_told_to_lock_down = store.rules.locks_down(name or None)
        return ListedDoor(name, mode, is_told_to_lock_down, schedule, bool(hours and hours.after_first), other)

    own = listed(standing.name if standing else "", site.modes.now(), None)
    return [own, *(listed(each.name, each.mode, each) for each in (standing.doors if standing else ()))]
