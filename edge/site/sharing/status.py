"""A machine's place in its site, for `site status` and `doctor`."""

from typing import NamedTuple

from edge.access.site_rules import SiteRules
from edge.site.reconciling import describe_disputes
from edge.site.sharing.overview import Standing, standing_of
from edge.site.site import Site


class SiteStatus(NamedTuple):
    standing: Standing
    has_stood_down: bool  # it owned the roster, and another machine does now
    people: int
    rules: SiteRules
    conflicts: list[str]  # which only the owner can settle


def status_of(site: Site) -> SiteStatus | None:
    """A machine that is in no site has none."""
    store = site.store
    if (standing := standing_of(store)) is None:
        return None
    conflicts = [] if standing.owner else describe_disputes(store)
    return SiteStatus(standing, bool(store.guard.successor), store.people.count(), store.rules.get(), conflicts)
