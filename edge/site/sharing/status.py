"""A machine's place in its site, for `site status` and `doctor`."""

from typing import NamedTuple

from edge.access.site_rules import SiteRules
from edge.site.reconciling import describe_disputes
from edge.site.sharing.membership import need_membership
from edge.site.sharing.overview import Standing, standing_of
from edge.site.sharing.server_address import Server
from edge.site.site import Site


class SiteStatus(NamedTuple):
    standing: Standing
    server: Server
    site_id: str
    has_stood_down: bool  # it owned the roster, and another machine does now
    people: int
    rules: SiteRules
    conflicts: list[str]  # only the owner can settle them


def status_of(site: Site) -> SiteStatus | None:
    """A machine that is in no site has none."""
    store = site.store
    if (standing := standing_of(store)) is None:
        return None
    place = need_membership(store)
    conflicts = [] if standing.owner else describe_disputes(store)
    return SiteStatus(
        standing=standing,
        server=place.server,
        site_id=place.site,
        has_stood_down=bool(store.guard.successor),
        people=store.people.count(),
        rules=store.rules.get(),
        conflicts=conflicts,
    )
