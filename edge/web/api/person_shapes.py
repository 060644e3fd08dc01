"""A person, as the API takes and gives them."""

from typing import Annotated, Any

from fastapi import Response
from pydantic import BaseModel, BeforeValidator, Field

from edge.access import person as access
from edge.access.credentials import MAX_BADGES
from edge.access.doors import MAX_DOORS
from edge.dates import day_end, day_start
from edge.site.changes import Changes
from edge.site.listing import as_json
from edge.site.roster import MAX_NOTE
from edge.site.site import Site
from edge.web.api.revisions import tag
from edge.web.api.shapes import TIME, Given, Name, Time

Badge = Annotated[str, Field(min_length=1, max_length=200, examples=["1001", "04:A1:B2:C3"])]
Note = Annotated[str, Field(min_length=1, max_length=MAX_NOTE, examples=["signed form"])]
_DOORS = (
    "In a site of several: only these doors, each with a schedule in place of the usual one, or null. null for all."
)


def _whole(value: object) -> object:
    """To JSON Schema, 12.0 is an integer."""
    return int(value) if isinstance(value, float) and value.is_integer() else value


Seconds = Annotated[int, Field(ge=1, le=access.MAX_UNLOCK_SECONDS), BeforeValidator(_whole)]


class Consent(BaseModel):
    note: str
    time: str
    training: bool


class Person(BaseModel):
    id: str = Field(description="Never changes.")
    name: str
    badges: list[str]
    schedule: str | None
    doors: dict[str, str | None] | None = Field(description=_DOORS)
    since: str | None = Field(alias="from", description="The first moment with access.")
    until: str | None = Field(description="The first moment without access.")
    state: str = Field(description="active, locked out, or why the rules refuse them now.")
    method: str = Field(description="face, PIN, face or PIN, badge alone, or nothing yet.")
    disabled: bool
    consent: Consent | None
    head_turn: bool
    unlock_seconds: int | None
    external_id: str | None
    revoked: list[str] = Field(description="Badges that they once had.")
    badge_only_until: str | None = Field(description="Until then their badge, when it is read, needs no face.")
    invited_until: str | None = Field(description="Until then they can enrol themselves with their code.")
    review: str | None = Field(description="new or waiting, for a face that they enrolled and nobody has looked at.")
    lockdown_pass: bool = Field(description="They come in during a lockdown.")
    revision: int


def _without_defaults(schema: dict[str, Any]) -> None:
    """A field that is left out stays as it is, whatever stands in for it here."""
    for field in schema["properties"].values():
        field.pop("default", None)


class PersonChanges(Given, json_schema_extra=_without_defaults):
    """What is left out stays as it is, and null takes a rule away."""

    name: Name = ""
    badges: list[Badge] = Field([], max_length=MAX_BADGES, description="In place of all others, which are revoked.")
    schedule: Name | None = Field(None, description="Its name.")
    doors: dict[str, Name | None] | None = Field(None, max_length=MAX_DOORS, description=_DOORS)
    since: Time | None = Field(None, alias="from", description=f"{TIME} A day alone is its start.")
    until: Time | None = Field(None, description=f"{TIME} A day alone is the last day of access.")
    badge_only_until: Time | None = Field(None, description=f"{TIME} It is passed over for somebody with a face.")
    disabled: bool = False
    head_turn: bool = True
    lockdown_pass: bool = False
    unlock_seconds: Seconds | None = None
    external_id: Name | None = Field(None, description="The membership system's own key.")
    consent: Note | None = Field(None, description="How they agreed that the door keeps their face.")
    training: bool = Field(False, description="They also agree that their photos train the site's models.")

    def changes(self) -> Changes:
        given = self.model_dump(exclude_unset=True)
        if self.since:
            given["since"] = day_start(self.since)
        if self.until:
            given["until"] = day_end(self.until)
        if self.badge_only_until:
            given["badge_only_until"] = day_end(self.badge_only_until)
        return Changes(**given)


class NewPerson(PersonChanges):
    """They can come in once they have photos or a PIN."""

    name: Name


def shown(site: Site, person: access.Person, response: Response) -> Person:
    """Sets the response's ETag too."""
    tag(response, person.revision)
    return Person.model_validate(as_json(site.roster.describe(person)))
