"""A person's badges, one at a time."""

from typing import Annotated

from fastapi import APIRouter, Path, Response

from edge.access.credentials import badge_key
from edge.access.token import Scope
from edge.web.api.gate import Call, GatedRoute, needs
from edge.web.api.person_shapes import Badge, Person, shown
from edge.web.api.problems import Problem
from edge.web.api.revisions import IfMatch, check_revision
from edge.web.api.shapes import Given, Who

router = APIRouter(prefix="/people/{person}/badges", tags=["badges"], route_class=GatedRoute)


class NewBadge(Given):
    badge: Badge


@router.post("", openapi_extra=needs(Scope.WRITE_PEOPLE))
def add_badge(call: Call, person: Who, new: NewBadge, response: Response, if_match: IfMatch = None) -> Person:
    """Adds a badge beside their others. One that is somebody else's gets 409."""
    with call.records() as site, site.roster.unchanged(person, None) as before:
        check_revision(if_match, before.revision)
        return shown(site, site.roster.add_badge(before.id, new.badge), response)


@router.delete("/{badge}", openapi_extra=needs(Scope.WRITE_PEOPLE))
def revoke_badge(
    call: Call, person: Who, badge: Annotated[Badge, Path()], response: Response, if_match: IfMatch = None
) -> Person:
    with call.records() as site, site.roster.unchanged(person, None) as before:
        if badge_key(badge) not in map(badge_key, before.badges):
            raise Problem(404, "not_found", f"{before.name!r} does not have that badge")
        check_revision(if_match, before.revision)
        return shown(site, site.roster.revoke_badge(before.id, badge), response)
