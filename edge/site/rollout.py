"""How far a site is in giving everybody a face or a PIN."""

from typing import NamedTuple

from edge.access.groups import Group
from edge.site.site import Site


class Rollout(NamedTuple):
    people: int
    faces: int
    pins: int
    badge_alone: int
    invited: int
    new_faces: int  # the faces that nobody has reviewed

    @classmethod
    def of(cls, site: Site) -> "Rollout":
        groups = None, Group.WITH_A_FACE, Group.PIN_ALONE, Group.BADGE_ALONE, Group.INVITED, Group.NEW_FACE
        return cls(*(site.roster.count(only=each) for each in groups))

    @property
    def is_under_way(self) -> bool:
        return self.faces + self.pins < self.people or self.new_faces > 0
