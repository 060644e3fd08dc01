"""What an administrator has chosen for the door: T_R."""

from edge.access.aspects import T_R
from edge.access.entries import Entry
from edge.access.events import Event, Kind
from edge.access.merge import history_of
from edge.access.site_rules import SiteRules
from edge.bundle.manifest import Calibration
from edge.errors import FacelatchError
from edge.store.state import Store

HIGHEST_T_R = 0.999
_HIGHEST_UNMEASURED = 0.99  # the highest T_R for a bundle whose curve ends sooner
_MOST_TURNED_AWAY = 0.5


class Preferences:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._db = store.db
        self._log = store.log

    @property
    def t_r(self) -> float | None:
        chosen: float | None = self._db.get("t_r")
        return chosen

    def set_t_r(self, t_r: float | None) -> None:
        """An owner's goes to every door. A door's own stands until the owner next chooses."""
        with self._db.transaction():
            self._db.set("t_r", t_r)
            if self._store.guard.owner is None:
                self._store.rules.set(t_r=t_r)
            self._log.append(Entry(Kind.SETTING, outcome=Event.T_R_SET, detail=_words(t_r)))

    def take_site_rules(self, rules: SiteRules) -> None:
        """Those that another machine has set. Call it inside a transaction."""
        if rules == (before := self._store.rules.get()):
            return
        self._store.rules.write(rules)
        if T_R in history_of(rules).stamps and history_of(rules).latest(T_R) != history_of(before).latest(T_R):
            self._db.set("t_r", rules.t_r)
            self._log.append(Entry(Kind.SETTING, outcome=Event.T_R_SET, detail=f"{_words(rules.t_r)}, for the site"))


def _words(t_r: float | None) -> str:
    return "the default" if t_r is None else f"{t_r:g}"


def require_usable_t_r(calibration: Calibration, t_r: float) -> None:
    """Refuses one that keeps most people out, by the next value that the bundle was measured at."""
    measured = next((each for each in calibration.curve if each.t_r >= t_r), None)
    highest = max(calibration.curve[-1].t_r, _HIGHEST_UNMEASURED)
    if not 0 <= t_r <= highest:
        raise FacelatchError(f"T_R is a number from 0 to {highest}: above that, hardly anybody would get in")
    if measured and t_r > calibration.t_r and measured.false_rejects > _MOST_TURNED_AWAY:
        raise FacelatchError(f"a T_R of {t_r:g} would turn away up to {measured.false_rejects:.0%} of enrolled people")
