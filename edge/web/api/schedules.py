"""Opening hours and their holidays."""

from typing import Annotated

from fastapi import APIRouter, Path, Response
from pydantic import BaseModel, Field

from edge.access import schedule as access
from edge.access.hours import MAX_TEXT, hours_text
from edge.access.token import Scope
from edge.errors import StaleError
from edge.site.schedules import MAX_HOLIDAYS
from edge.site.site import Site
from edge.web.api.gate import Call, GatedRoute, needs
from edge.web.api.problems import Problem
from edge.web.api.revisions import IfMatch, check_revision, tag
from edge.web.api.shapes import Given, Name

router = APIRouter(prefix="/schedules", tags=["schedules"], route_class=GatedRoute)

_ONE = "/{name:path}"  # a name such as 24/7 has a slash
ScheduleName = Annotated[Name, Path()]
Holiday = Annotated[str, Field(max_length=140, examples=["2027-05-01", "2027-12-24..2027-12-26"])]


class Schedule(BaseModel):
    name: str
    hours: str
    holidays: list[str]
    revision: int


class Schedules(BaseModel):
    schedules: list[Schedule]


class Hours(Given):
    hours: str = Field(min_length=1, max_length=MAX_TEXT, examples=["Mon-Fri 08:00-18:00; Sat 22:00-06:00"])
    holidays: list[Holiday] | None = Field(None, max_length=MAX_HOLIDAYS, description="If left out, they stay.")


@router.get("", openapi_extra=needs(Scope.READ_SCHEDULES))
def list_schedules(call: Call) -> Schedules:
    with call.records() as site:
        return Schedules(schedules=[_shown(each) for each in site.schedules.all()])


@router.get(_ONE, openapi_extra=needs(Scope.READ_SCHEDULES))
def read_schedule(call: Call, name: ScheduleName, response: Response) -> Schedule:
    with call.records() as site:
        schedule = _need(site, name)
    tag(response, schedule.revision)
    return _shown(schedule)


@router.put(_ONE, responses={201: {"model": Schedule}}, openapi_extra=needs(Scope.WRITE_SCHEDULES))
def set_schedule(call: Call, name: ScheduleName, new: Hours, response: Response, if_match: IfMatch = None) -> Schedule:
    """Makes it, or with If-Match changes it."""
    with call.records() as site, site.transaction():
        if before := site.schedules.find(name):
            check_revision(if_match, before.revision, required=True)
        elif if_match is not None:
            raise StaleError(f"there is no schedule {name!r} to change: make it without If-Match")
        schedule = site.schedules.set(name, new.hours, new.holidays)
    response.status_code = 200 if before else 201
    tag(response, schedule.revision)
    return _shown(schedule)


@router.delete(_ONE, status_code=204, openapi_extra=needs(Scope.WRITE_SCHEDULES))
def remove_schedule(call: Call, name: ScheduleName, if_match: IfMatch = None) -> None:
    """One that somebody has gets 409."""
    with call.records() as site, site.transaction():
        check_revision(if_match, _need(site, name).revision)
        site.schedules.remove(name)


def _need(site: Site, name: str) -> access.Schedule:
    if schedule := site.schedules.find(name):
        return schedule
    raise Problem(404, "not_found", f"there is no schedule {name!r}")


def _shown(schedule: access.Schedule) -> Schedule:
    hours = hours_text(schedule.windows)
    holidays = [str(each) for each in schedule.holidays]
    return Schedule(name=schedule.name, hours=hours, holidays=holidays, revision=schedule.revision)
