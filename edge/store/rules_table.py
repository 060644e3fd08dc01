"""The rules of the whole site, and when a door last knew that its roster was the latest."""

import msgspec
from msgspec.structs import replace

from edge.access.merge import aspects_with, changed
from edge.access.modes import EVERY_DOOR, OWN_DOOR
from edge.access.site_rules import SiteRules
from edge.errors import StoreError
from edge.store.database import Database
from edge.store.person_table import new_stamp
from edge.store.roster_guard import RosterGuard

_NAME = "site rules"
_HERE = "locked down here"
_CONFIRMED = "roster confirmed"
_CONFIRMED_UPTIME = "roster confirmed uptime"
_DECODER = msgspec.json.Decoder(SiteRules)


class RulesTable:
    def __init__(self, db: Database, guard: RosterGuard) -> None:
        self._db = db
        self._guard = guard

    def get(self) -> SiteRules:
        if (sealed := self._db.get(_NAME)) is None:
            return SiteRules()
        if (content := self._db.keys.unseal(sealed, _NAME)) is None:
            raise StoreError("the site's rules are damaged: restore a backup with --wholly, or join afresh")
        return _DECODER.decode(content)

    def set(self, **values: object) -> None:
        """Call it inside a transaction."""
        before = self.get()
        after = replace(before, revision=before.revision + 1, **values)
        self.write(changed(before, after, new_stamp(), aspects_with(after, values)))

    def write(self, rules: SiteRules) -> None:
        self._guard.note_change()
        self._db.set(_NAME, self._db.keys.seal(msgspec.json.encode(rules), _NAME))

    def key_of(self, door: str | None) -> str:
        """Gives the key under which the rules know the door of that name, or with None this one."""
        own = self._guard.own_name or OWN_DOOR
        return OWN_DOOR if door in (None, own) and self._guard.owner is None else door or own

    def locks_down(self, door: str | None = None) -> bool:
        if door in (None, self._guard.own_name) and self.is_locked_down_here:
            return True
        doors = self.get().lockdown
        return bool(doors) and (EVERY_DOOR in doors or self.key_of(door) in doors)

    @property
    def is_locked_down_here(self) -> bool:
        """Whether the door is locked down by a follower's own command, which needs no owner."""
        return bool(self._db.get(_HERE))

    def lock_down_here(self, is_locked_down: bool) -> None:
        self._db.set(_HERE, is_locked_down)

    def confirm_roster(self, now: float) -> None:
        self._db.set(_CONFIRMED, now)
        self._db.set(_CONFIRMED_UPTIME, self._db.get("uptime"))

    def age_of_roster(self, now: float) -> float:
        """Gives the age in seconds, by the calendar or by the door's running time, whichever says more.

        An owner's is 0.
        """
        if (confirmed := self._db.get(_CONFIRMED)) is None:
            return 0
        return float(max(now - confirmed, (self._db.get("uptime") or 0) - (self._db.get(_CONFIRMED_UPTIME) or 0)))
