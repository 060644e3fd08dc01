"""What is wrong at this machine and at its site's doors, as the store knows it. The pages and the API share it."""

from typing import NamedTuple

from edge.site.alerts.targets import faults_in_sending
from edge.site.nightly import last_backup
from edge.site.sharing.overview import Standing, standing_of
from edge.site.site import Site


class SiteHealth(NamedTuple):
    time: float
    clock_trusted: bool
    standing: Standing | None
    last_backup: float | None
    faults: list[str]  # a running door has its own besides

    @property
    def backup_age(self) -> float | None:
        return None if self.last_backup is None else max(self.time - self.last_backup, 0)


def health_of(site: Site) -> SiteHealth:
    standing = standing_of(site.store)
    backup = last_backup(site.store)
    troubles = standing.troubles if standing else []
    return SiteHealth(
        time=site.store.db.wall(),
        clock_trusted=site.clock.now().trusted,
        standing=standing,
        last_backup=backup.time,
        faults=[*troubles, *backup.faults, *faults_in_sending(site.store)],
    )
