"""The rules of the whole site, and when a door last knew that its roster was the latest."""

from collections.abc import Callable

import msgspec
from msgspec.structs import replace

from edge.access.merge import aspects_with, changed
from edge.access.site_rules import SiteRules
from edge.errors import StoreError
from edge.store.database import Database
from edge.store.person_table import new_stamp

_NAME = "site rules"
_CONFIRMED, _CONFIRMED_UPTIME = "roster confirmed", "roster confirmed uptime"
_DECODER = msgspec.json.Decoder(SiteRules)


class RulesTable:
    def __init__(self, db: Database, before_change: Callable[[], None] = lambda: None) -> None:
        self._db, self._before_change = db, before_change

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
        self._before_change()
        self._db.set(_NAME, self._db.keys.seal(msgspec.json.encode(rules), _NAME))

    def confirm_roster(self, now: float) -> None:
        self._db.set(_CONFIRMED, now)
        self._db.set(_CONFIRMED_UPTIME, self._db.get("uptime"))

    def age_of_roster(self, now: float) -> float:
        """In seconds, by the calendar or by the door's running time, whichever says more. An owner's is 0."""
        if (confirmed := self._db.get(_CONFIRMED)) is None:
            return 0
        return float(max(now - confirmed, (self._db.get("uptime") or 0) - (self._db.get(_CONFIRMED_UPTIME) or 0)))
