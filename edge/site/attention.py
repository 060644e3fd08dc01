"""The people and the records that an administrator should look at."""

from typing import NamedTuple

from edge.access.person import Person
from edge.access.schedule import Schedule
from edge.site.faring import who_needs_new_photos
from edge.site.reconciling import disputes
from edge.site.site import Site


class Attention(NamedTuple):
    disputes: list[tuple[Person | Schedule, str]]  # each record, with the aspects in which less access was chosen
    in_need_of_photos: list[tuple[str, str]]  # ids and names
    without_a_way_in: list[Person]


def needing_attention(site: Site, *, asks_for_turns: bool) -> Attention:
    """While a door `asks_for_turns` of everybody, whoever has neither a head turn nor a PIN cannot come in."""
    store = site.store
    return Attention(
        disputes=[] if site.owner else disputes(store),
        in_need_of_photos=who_needs_new_photos(store),
        without_a_way_in=store.people.without_turn_or_pin() if asks_for_turns else [],
    )
