"""What holds at every door of a site."""

from msgspec import Struct

from edge.access.history import History
from edge.access.modes import OpenHours
from edge.access.schedule import Holiday


class SiteRules(Struct, frozen=True, omit_defaults=True):
    revision: int = 0
    zone: str | None = None  # the zone in which schedules are read, as the IANA names it; by default each machine's own
    t_r: float | None = None  # as it was last chosen at the owner
    refuse_after_hours: float | None = None  # the hours for which a door goes by its roster without reaching the server
    holidays: tuple[Holiday, ...] = ()  # holidays which every schedule is given
    consent_text: str | None = None  # the text for those who enrol themselves; by default that of the screen's language
    faces_wait: bool = False  # such a face opens nothing until an administrator has looked at it
    lockdown: tuple[str, ...] = ()  # the doors that are locked down
    open_hours: tuple[OpenHours, ...] = ()
    history: History | None = None
