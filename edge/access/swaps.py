"""Two people cannot share a name, a badge or an id. To swap them, both first give them up."""

from collections.abc import Iterable

from msgspec.structs import replace

from edge.access.credentials import badge_key
from edge.access.person import Person


def making_way(
    person: Person, name: str | None = None, badges: Iterable[str] = (), external_id: str | None = None
) -> Person:
    """Gives a stand-in for the person, until their next record is written.

    Of what it had, it keeps only what that record is known to have too. Its own id stands in for a name that it loses.
    """
    keys = set(map(badge_key, badges))
    return replace(
        person,
        name=person.name if name == person.name else person.id,
        badges=tuple(each for each in person.badges if badge_key(each) in keys),
        external_id=external_id if external_id == person.external_id else None,
    )
