"""People: their records, their PINs, and what the rules say of them."""

from typing import Annotated

from fastapi import APIRouter, Query, Response
from pydantic import BaseModel, Field

from edge.access.groups import Group
from edge.access.token import Scope
from edge.dates import day_start
from edge.names import MAX_NAME
from edge.site.data_request import export_person
from edge.site.explanation import explain
from edge.site.listing import as_json
from edge.web.api import API
from edge.web.api.gate import Call, GatedRoute, needs
from edge.web.api.person_shapes import NewPerson, Person, PersonChanges, shown
from edge.web.api.revisions import IfMatch, check_revision
from edge.web.api.shapes import MAX_NUMBER, TIME, Given, Limit, Time, Who, binary

router = APIRouter(prefix="/people", tags=["people"], route_class=GatedRoute)


class People(BaseModel):
    people: list[Person]
    next: int | None = Field(description="The offset of the next page, if there is one.")


class Check(BaseModel):
    allowed: bool
    refusal: str | None
    explanation: str
    person: str | None = Field(description="Their id.")


class NewPin(Given):
    pin: str = Field(pattern="^[0-9]{6,12}$")


@router.get("", openapi_extra=needs(Scope.READ_PEOPLE))
def list_people(
    call: Call,
    q: Annotated[str, Query(max_length=MAX_NAME, description="A part of a name, or a whole badge.")] = "",
    only: Annotated[Group | None, Query(description="Those of that group alone.")] = None,
    limit: Limit = 100,
    offset: Annotated[int, Query(ge=0, le=MAX_NUMBER)] = 0,
) -> People:
    """Lists people in the order of their names."""
    with call.records() as site:
        found = site.roster.listed(q, limit + 1, offset, only)
        call.note_read(site, "the roster")
    people = [Person.model_validate(as_json(each)) for each in found[:limit]]
    return People(people=people, next=offset + limit if len(found) > limit else None)


@router.post("", status_code=201, openapi_extra=needs(Scope.WRITE_PEOPLE))
def add_person(call: Call, new: NewPerson, response: Response) -> Person:
    """A badge or an external id that is somebody else's gets 409. So does a name, unless both have an external id."""
    with call.records() as site:
        person = site.roster.add(new.name, new.changes())
        response.headers["location"] = f"{API}/people/{person.id}"
        return shown(site, person, response)


@router.get("/{person}", openapi_extra=needs(Scope.READ_PEOPLE))
def read_person(call: Call, person: Who, response: Response) -> Person:
    with call.records() as site:
        return shown(site, site.roster.need(person), response)


@router.patch("/{person}", openapi_extra=needs(Scope.WRITE_PEOPLE))
def edit_person(call: Call, person: Who, edit: PersonChanges, response: Response, if_match: IfMatch = None) -> Person:
    """All of it or none. It needs If-Match."""
    with call.records() as site, site.roster.unchanged(person, None) as before:
        check_revision(if_match, before.revision, required=True)
        return shown(site, site.roster.update(before.id, edit.changes()), response)


@router.delete("/{person}", status_code=204, openapi_extra=needs(Scope.WRITE_PEOPLE))
def erase_person(call: Call, person: Who, if_match: IfMatch = None) -> None:
    """Erases a person with their face data. Their log entries stay, and no longer say whose they are."""
    with call.records() as site, site.roster.unchanged(person, None) as before:
        check_revision(if_match, before.revision)
        site.roster.erase(before.id)


@router.put("/{person}/pin", openapi_extra=needs(Scope.WRITE_PEOPLE))
def set_pin(call: Call, person: Who, new: NewPin, response: Response, if_match: IfMatch = None) -> Person:
    """It goes with a badge, and a face that they have is kept. It needs If-Match."""
    with call.records() as site, site.roster.unchanged(person, None) as before:
        check_revision(if_match, before.revision, required=True)
        return shown(site, site.roster.set_pin(before.id, new.pin, keep_face=bool(before.face)), response)


@router.delete("/{person}/pin", openapi_extra=needs(Scope.WRITE_PEOPLE))
def remove_pin(call: Call, person: Who, response: Response, if_match: IfMatch = None) -> Person:
    with call.records() as site, site.roster.unchanged(person, None) as before:
        check_revision(if_match, before.revision)
        return shown(site, site.roster.set_pin(before.id, None) if before.pin else before, response)


@router.get("/{person}/check", openapi_extra=needs(Scope.READ_PEOPLE))
def check_person(call: Call, person: Who, at: Annotated[Time | None, Query(description=TIME)] = None) -> Check:
    """Whether the rules would let a person or a badge in, and why. By default, now."""
    with call.records() as site:
        found, refusal, text = explain(site, person, day_start(at) if at else None)
    return Check(allowed=refusal is None, refusal=refusal, explanation=text, person=found.id if found else None)


@router.get(
    "/{person}/data", response_class=Response, responses=binary("application/zip"), openapi_extra=needs(Scope.EXPORT)
)
def export_data(call: Call, person: Who) -> Response:
    """All that is held about them, with photos and log entries. It is not encrypted, and it is logged."""
    with call.faces() as site:
        archive = export_person(site, person)
    return Response(archive, 200, {"content-disposition": 'attachment; filename="person.zip"'}, "application/zip")
