"""A following door tells the owner how it is, and sends its log."""

from collections.abc import Callable, Sequence

from msgspec.structs import replace

from edge import __version__
from edge.devices.feeds import STARTING
from edge.site.sharing.broker import Broker
from edge.site.sharing.membership import Following, changing, following_of
from edge.site.sharing.overview import faults_in_following
from edge.site.sharing.reports import ENTRIES_A_REPORT, MOST_MISSING, HandBack, Report, seal_message
from edge.site.site import Site
from edge.store.keys import Keys
from edge.store.lockouts import claim_key
from edge.store.person_table import new_id

Faults = Callable[[], Sequence[str]]
"""Those of the running door, and its alarms."""

_MOST_FAULTS = 20
_LONGEST_FAULT = 300


class Reporter:
    def __init__(self, site: Site, broker: Broker, faults: Faults) -> None:
        self._site = site
        self._store = site.store
        self._broker = broker
        self._faults = faults
        self._invitation = following_of(site.store).invitation
        self._connection = new_id()
        self._number = 0
        self._told: Report | None = None  # what the last report said of the door
        # The claims that are locked out, and whose they are.
        self._lockouts: tuple[frozenset[bytes], tuple[str, ...]] = frozenset(), ()
        self.missing: list[str] = []
        self.has_refused = False
        self.bundle_fault: str | None = None

    def has_news(self) -> bool:
        place = following_of(self._store)
        return not place.removed and (self._store.log.newest > place.sent or self._state(place) != self._told)

    async def send(self, message: Report | HandBack) -> None:
        await self._broker.report(self._invitation.door, seal_message(message, Keys(self._invitation.key)))

    async def report(self, has_time: Callable[[], bool]) -> bool:
        """Returns whether the whole log has been sent."""
        log = self._store.log
        while not (place := following_of(self._store)).removed:
            with self._store.db.transaction("DEFERRED"):
                floor = max(log.floor, place.first)
                after = max(place.sent, floor)
                entries = tuple(log.after(after, ENTRIES_A_REPORT))
                newest = log.newest
            state = self._state(place)
            self._number = self._number + 1
            now = self._store.db.wall()
            await self.send(replace(state, time=now, after=after, floor=floor, entries=entries, number=self._number))
            with changing(self._store, following_of) as place:
                place.sent = entries[-1].id if entries else max(after, newest)
                self._told = state
            if place.sent >= newest or not has_time():
                return place.sent >= newest
        return True

    def _state(self, place: Following) -> Report:
        """A report without its entries."""
        own = faults_in_following(self._store)
        clock = None if self._site.clock.now().trusted else "its clock is not set, or has gone back"
        faults = [each for each in (*self._faults(), self.bundle_fault, clock, *own) if each and each != STARTING]
        return Report(
            time=0,
            chain=place.chain,
            after=0,
            floor=0,
            entries=(),
            run=place.run,
            version=0 if self._store.shared.unread() else place.version,
            resent=place.resent,
            faults=tuple(each[:_LONGEST_FAULT] for each in faults[:_MOST_FAULTS]),
            missing=tuple(self.missing[:MOST_MISSING]),
            has_refused=self.has_refused,
            release=__version__,
            connection=self._connection,
            mode=self._site.modes.now(),
            locked_out=self._locked_out(),
        )

    def _locked_out(self) -> tuple[str, ...]:
        if (claims := self._store.lockouts.in_force()) != self._lockouts[0]:
            people = self._store.people.everyone() if claims else []
            self._lockouts = claims, tuple(each.id for each in people if claim_key(self._store.db, each.id) in claims)
        return self._lockouts[1][:MOST_MISSING]
