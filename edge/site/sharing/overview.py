"""How a site's doors stand, as this machine knows it."""

from typing import NamedTuple

from edge.site.sharing.membership import Following, Ownership, membership_of
from edge.store.state import Store

_SILENT_SECONDS = 180  # three heartbeats


class DoorStanding(NamedTuple):
    name: str
    heard: float | None
    is_silent: bool
    has_latest: bool  # every change so far, erasures included
    faults: tuple[str, ...]


class Standing(NamedTuple):
    name: str  # of this machine
    owner: str | None  # unless it is this one
    server: str
    faults: list[str]
    doors: list[DoorStanding]  # the others, which only the owner knows


def standing_of(store: Store) -> Standing | None:
    match membership_of(store):
        case Following() as place:
            removed = "this door has been removed from its site" if place.removed else None
            faults = list(filter(None, (removed, place.problem)))
            return Standing(place.name, place.invitation.owner, place.server.url, faults, [])
        case Ownership() as ours:
            all_sent, now = ours.published == store.guard.mark, store.db.wall()
            doors = [
                DoorStanding(
                    door.name,
                    door.heard,
                    door.heard is None or now - door.heard > _SILENT_SECONDS,
                    all_sent and bool(door.basis) and door.taken == door.version,
                    door.faults,
                )
                for door in ours.present
            ]
            return Standing(ours.name, None, ours.server.url, list(filter(None, [ours.problem])), doors)
    return None
