"""How a site's doors stand, as this machine knows it."""

from typing import NamedTuple
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from edge import __version__
from edge.access.modes import Mode
from edge.errors import FollowerError
from edge.site.clock import Clock
from edge.site.modes import Modes
from edge.site.roster import Roster
from edge.site.sharing.membership import Following, KnownDoor, Ownership, membership_of
from edge.store.audit import DAY
from edge.store.state import Store

_SILENT_SECONDS = 180  # three heartbeats
_HOUR = 3600  # a roster that is this old is a fault
_CONFIRMED_SECONDS = 300 + _SILENT_SECONDS  # a door notes only that often that it has reached the server


class DoorStanding(NamedTuple):
    name: str
    heard: float | None
    is_online: bool
    has_latest: bool  # every change so far, erasures included
    faults: tuple[str, ...]  # they include the alarms
    release: str | None  # it is None if the door has not said
    mode: str  # as it last reported
    locked_out: tuple[str, ...] = ()  # people's ids

    def as_json(self) -> dict[str, object]:
        return {
            "name": self.name,
            "online": self.is_online,
            "latest": self.has_latest,
            "faults": list(self.faults),
            "release": self.release,
            "mode": str(self.mode),
        }


class Standing(NamedTuple):
    name: str  # the name of this machine
    owner: str | None  # it is None at the owner itself
    server: str
    faults: list[str]
    doors: list[DoorStanding]  # the others, which only the owner knows
    itself: DoorStanding | None = None  # only a follower has this

    @property
    def troubles(self) -> list[str]:
        """This machine's faults, and all that is wrong at the other doors."""
        offline = [f"{door.name} is offline" for door in self.doors if not door.is_online]
        return [*self.faults, *offline, *(f"{door.name}: {fault}" for door in self.doors for fault in door.faults)]


def standing_of(store: Store) -> Standing | None:
    match membership_of(store):
        case Following() as place:
            return _of_a_follower(store, place)
        case Ownership() as ours:
            doors = [_of_a_door(store, ours, door) for door in ours.present]
            return Standing(ours.name, None, ours.server.url, _faults_in_owning(store, ours), doors)
    return None


def doors_that_lock_out(store: Store, person_id: str) -> list[str]:
    """The other doors that have last reported so."""
    standing = standing_of(store)
    return [door.name for door in standing.doors if person_id in door.locked_out] if standing else []


def _of_a_follower(store: Store, place: Following) -> Standing:
    clock = Clock(store.db, None)
    age = store.rules.age_of_roster(clock.now().time)
    faults = faults_in_following(store)
    if place.removed:
        faults.append("this door has been removed from its site")
    elif place.is_second:
        faults.append("another machine has joined with this door's invitation, so it lets nobody in: join by a new one")
    elif age >= _HOUR:
        faults.append(f"this door {_cut_off(store, age)}")
    faults += [place.problem] if place.problem else []
    is_online = not place.problem and age < _CONFIRMED_SECONDS
    has_latest = is_online and place.version > 0 and not faults
    mode = Modes(store, Roster(store, clock), clock).now()
    itself = DoorStanding(place.name, None, is_online, has_latest, tuple(faults), __version__, mode)
    return Standing(place.name, place.invitation.owner, place.server.url, faults, [], itself)


def faults_in_following(store: Store) -> list[str]:
    """What a door cannot make of the roster that it has."""
    faults = []
    if unread := len(store.shared.unread()):
        faults.append(f"it does not understand {unread} of the site's records, and bars whom they concern: upgrade it")
    try:
        zone = store.rules.get().zone or "UTC"
        ZoneInfo(zone)
    except ZoneInfoNotFoundError:
        faults.append(f"it does not know the time zone {zone}, and bars all who have a schedule: install tzdata")
    return faults


def _faults_in_owning(store: Store, ours: Ownership) -> list[str]:
    try:
        store.guard.require_owner()
    except FollowerError as error:
        return [str(error)]
    faults = [ours.problem] if ours.problem else []
    if ours.place and ours.rivals:
        owners = " and ".join(each.where for each in (ours.place, *ours.rivals))
        faults.append(f"the site has two owners, {owners}: run facelatch site settle on the one that is to stay")
    if ours.place and store.rules.get().zone is None:
        faults.append("this machine's time zone has no name, so each door reads schedules in its own: set one")
    return faults


def _of_a_door(store: Store, ours: Ownership, door: KnownDoor) -> DoorStanding:
    now = store.db.wall()
    faults = list(door.faults)
    is_online = door.heard is not None and now - door.heard <= _SILENT_SECONDS
    if door.heard is not None and now - door.heard >= _HOUR:
        faults.append(f"it {_cut_off(store, now - door.heard)}")
    if door.heard is not None and not door.release:
        faults.append("it runs an older release, which takes no lockdown, time zone or T_R from here: upgrade it")
    if door.second_heard is not None and now - door.second_heard < DAY:
        faults.append("a second machine has joined with its invitation, and is given nobody: invite that one anew")
    has_latest = ours.published == store.guard.mark and bool(door.told) and door.taken == door.version
    locked_out = door.locked_out if is_online else ()
    return DoorStanding(
        door.name,
        door.heard,
        is_online,
        has_latest,
        tuple(faults),
        door.release or None,
        door.mode or Mode.NORMAL,
        locked_out,
    )


def _cut_off(store: Store, seconds: float) -> str:
    hours = int(seconds // _HOUR)
    limit = store.rules.get().refuse_after_hours
    effect = "refuses everybody" if limit and seconds >= limit * _HOUR else "decides by an old roster"
    return f"has been cut off for {hours} {'hour' if hours == 1 else 'hours'}, and {effect}"
