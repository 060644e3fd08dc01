"""Follows the log on a thread of its own, and sends what it finds. An alert stays in the store until it has gone."""

import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from edge.config import Config
from edge.errors import FacelatchError
from edge.locks import locked
from edge.site.alerts.book import Target, book_of, changing
from edge.site.alerts.noticing import alerts_of_entry, alerts_of_silence, queue
from edge.site.alerts.targets import send
from edge.site.site import Site

_LOOK_SECONDS = 2
_RETRY_SECONDS = 60
_SETTLING_SECONDS = 200  # for this long after a start, doors are heard again and a missed backup is made
_BATCH = 1000  # entries; a note of how far it has read waits for as many, since an SD card wears


class Alerter:
    def __init__(self, site: Site, clock: Callable[[], float] = time.monotonic) -> None:
        self._site = site
        self._store = site.store
        self._clock = clock
        self._started = clock()
        self._read_up_to = 0
        self._failed_at: dict[int, float] = {}  # the keys are the targets' numbers

    def step(self) -> None:
        """Of two processes on one state folder, only one at a time takes a step."""
        if not book_of(self._store).targets:
            return
        turn = self._site.folder.path / "alerts.lock"
        turn.touch()
        with locked(turn, wait=True):
            self._notice()
            for target in book_of(self._store).targets:
                if self._clock() - self._failed_at.get(target.number, -math.inf) >= _RETRY_SECONDS:
                    self._deliver(target)

    def _notice(self) -> None:
        store = self._store
        own_name = self._store.guard.own_name
        with changing(store) as book:
            read_before = max(book.read_up_to, self._read_up_to)
            entries = store.log.after(read_before, _BATCH)
            alerts = [alert for each in entries for alert in alerts_of_entry(book, each, own_name)]
            if self._clock() - self._started >= _SETTLING_SECONDS:
                alerts += alerts_of_silence(book, self._site)
            read_up_to = entries[-1].id if entries else read_before
            if alerts or read_up_to - book.read_up_to >= _BATCH:
                book.read_up_to = read_up_to
            queue(book, alerts)
        self._read_up_to = read_up_to

    def _deliver(self, target: Target) -> None:
        """Sends the alerts in their order. A kill just after one has gone sends it twice, and never loses it."""
        for alert in target.waiting:
            has_gone = False
            with suppress(FacelatchError):  # Apprise has been removed
                has_gone = send(self._store, target, alert)
            with changing(self._store) as book:
                for stored in (each for each in book.targets if each.number == target.number):
                    stored.is_failing = not has_gone
                    stored.waiting = stored.waiting[has_gone:]
            if not has_gone:
                self._failed_at[target.number] = self._clock()
                return


@contextmanager
def alerting(state: Path, config: Config) -> Iterator[None]:
    stop = threading.Event()

    def follow() -> None:
        while not stop.wait(_LOOK_SECONDS):
            with suppress(FacelatchError, OSError), Site(state, config) as site:  # the door reports a broken store
                alerter = Alerter(site)
                while not site.was_replaced:
                    alerter.step()
                    if stop.wait(_LOOK_SECONDS):
                        return

    threading.Thread(target=follow, name="alerts", daemon=True).start()
    try:
        yield
    finally:
        stop.set()
