"""Where somebody who has been erased may remain."""

from edge.access.person import Person
from edge.site.nightly import folder_of, last_backup, nightly_backups
from edge.site.set_asides import set_asides_that_may_hold
from edge.site.site import Site


def remains_of(site: Site, person: Person) -> list[str]:
    """A clause for each place that this machine knows of."""
    places = [f"{each} may still hold them" for each in set_asides_that_may_hold(site.folder, person.id, person.name)]
    if nightly_backups(site):
        places.append(f"the backups in {folder_of(site)} hold them for {site.config.backups.keep} more nights")
    if last_backup(site.store).time:
        places.append("any backup that was made by hand holds them until it is deleted")
    if len(site.store.guard.door_names) > 1:
        places.append("each other door holds them until it has the latest change")
    return places
