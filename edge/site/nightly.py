"""A site's backups: one on demand, those that a running door or server makes by itself, and how the last one went."""

import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from edge.access.entries import Entry, LogRow
from edge.access.events import Event, Kind
from edge.config import Config
from edge.errors import FacelatchError, StoreError
from edge.site.backup import back_up
from edge.site.site import Site
from edge.store.keys import Keys
from edge.store.log_filter import HERE, Filter
from edge.store.state import Store

_HOUR = 3  # the hour of the night's backup; a machine that was off then catches up
_FIRST_LOOK_SECONDS = 5
_LOOK_SECONDS = 900
_LEFT_FREE = 200 * 2**20  # a door that cannot log does not open


class LastBackup(NamedTuple):
    time: float | None  # the last backup's, whether by night or by hand
    failure: str | None  # why a nightly backup has failed since

    @property
    def faults(self) -> list[str]:
        return [f"the nightly backup failed: {self.failure}"] if self.failure else []


@contextmanager
def backing_up_nightly(state: Path, config: Config) -> Iterator[None]:
    stop = threading.Event()

    def look() -> None:
        pause = _FIRST_LOOK_SECONDS
        while not stop.wait(pause):
            with suppress(FacelatchError, OSError), Site(state, config) as site:  # the door reports a broken store
                back_up_if_due(site)
            pause = _LOOK_SECONDS

    threading.Thread(target=look, name="backups", daemon=True).start()
    try:
        yield
    finally:
        stop.set()


def back_up_site(site: Site, target: Path) -> None:
    back_up(site.store, Keys.read(site.folder.key), target)


def back_up_if_due(site: Site) -> None:
    """A follower makes none: its roster is the owner's, and its log goes there."""
    store = site.store
    now = site.clock.now()
    due = datetime.fromtimestamp(now.time).replace(hour=_HOUR, minute=0, second=0)
    target = folder_of(site) / f"nightly-{due:%Y-%m-%d}.backup"
    is_wanted = site.config.backups.enabled and not store.guard.owner and now.trusted and now.time >= due.timestamp()
    if not is_wanted or target.exists() or not store.log.read(Filter(until=due.timestamp()), limit=1):
        return
    try:
        _make(site, target)
    except (StoreError, OSError) as error:
        if not target.exists() and last_backup(store).failure != str(error):  # another process may have made it
            store.log.append(Entry(Kind.SETTING, outcome=Event.BACKUP_FAILED, detail=str(error)))


def _make(site: Site, target: Path) -> None:
    """The oldest goes only once the new one has been read back."""
    if not site.config.backups.folder:  # another that is missing may be a disk that is not mounted
        target.parent.mkdir(mode=0o700, exist_ok=True)
    if shutil.disk_usage(target.parent).free < 2 * site.folder.database.stat().st_size + _LEFT_FREE:
        raise StoreError(f"there is too little room in {target.parent}")
    back_up_site(site, target)
    older = [each for each in nightly_backups(site) if each != target]
    for each in older[: max(len(older) + 1 - site.config.backups.keep, 0)]:
        each.unlink()


def folder_of(site: Site) -> Path:
    return Path(site.config.backups.folder or site.folder.path / "backups")


def nightly_backups(site: Site) -> list[Path]:
    """The oldest first."""
    return sorted(folder_of(site).glob("nightly-????-??-??.backup"))


def last_backup(store: Store) -> LastBackup:
    def latest(event: Event) -> LogRow | None:
        return next(iter(store.log.read(Filter(kind=Kind.SETTING, outcome=event, door=HERE), limit=1)), None)

    made = latest(Event.BACKED_UP)
    failed = latest(Event.BACKUP_FAILED)
    has_failed_since = failed and (made is None or failed.id > made.id)
    return LastBackup(made.time if made else None, failed.entry.detail if failed and has_failed_since else None)
