"""What the doors know of one person, beyond their record."""

from typing import NamedTuple

from edge.site.faring import Faring, faring_of
from edge.site.sharing.overview import doors_that_lock_out
from edge.site.site import Site


class Profile(NamedTuple):
    photos: int  # how many photos are sound
    locked: bool  # out of this door
    locked_at: list[str]  # the other doors that lock them out
    faring: Faring


def profile_of(site: Site, person_id: str) -> Profile:
    store = site.store
    photos, _ = store.faces.photo_counts(person_id)
    return Profile(
        photos, store.lockouts.locked(person_id), doors_that_lock_out(store, person_id), faring_of(store, person_id)
    )
