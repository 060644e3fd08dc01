"""Every door that this machine owns: its mode, its open hours, and opening it once."""

from fastapi import APIRouter
from pydantic import BaseModel, Field

from edge.access.doors import MAX_DOORS
from edge.access.token import Scope
from edge.access.unlocking import UnlockAnswer
from edge.site.door_list import list_doors
from edge.site.sharing.office import unlock
from edge.site.site import Site
from edge.web.api.door import REFUSALS
from edge.web.api.gate import Call, GatedRoute, needs
from edge.web.api.problems import Problem
from edge.web.api.shapes import Given, Name

router = APIRouter(prefix="/doors", tags=["door"], route_class=GatedRoute)


class DoorMode(BaseModel):
    name: str = Field(description="Empty for a door that is in no site.")
    mode: str = Field(description="normal, held open or lockdown. Another door's is as it last reported.")
    lockdown: bool = Field(description="Whether it has been told to lock down. Its mode confirms that.")
    state: str = Field(description="In words.")
    open_hours: str | None = Field(description="The name of a schedule.")
    after_first: bool


class Doors(BaseModel):
    doors: list[DoorMode]


class Chosen(Given):
    doors: list[Name] | None = Field(min_length=1, max_length=MAX_DOORS, description="null for every door.")


class OpenHours(Chosen):
    schedule: Name | None = Field(description="Its name, or null for none.")
    after_first: bool = Field(False, description="Only once somebody has been let in.")


class OneDoor(Given):
    door: Name


@router.get("", openapi_extra=needs(Scope.HEALTH))
def read_doors(call: Call) -> Doors:
    with call.records() as site:
        return _shown(site)


@router.post("/lockdown", openapi_extra=needs(Scope.DOORS))
def lock_down(call: Call, chosen: Chosen) -> Doors:
    with call.records() as site:
        site.modes.lock_down(chosen.doors or ())
        return _shown(site)


@router.post("/release", openapi_extra=needs(Scope.DOORS))
def release(call: Call, chosen: Chosen) -> Doors:
    with call.records() as site:
        site.modes.release(chosen.doors or ())
        return _shown(site)


@router.put("/open-hours", openapi_extra=needs(Scope.DOORS))
def set_open_hours(call: Call, hours: OpenHours) -> Doors:
    with call.records() as site:
        site.modes.hold_open(hours.schedule, hours.doors or (), after_first=hours.after_first)
        return _shown(site)


@router.post("/unlock", status_code=204, openapi_extra=needs(Scope.UNLOCK))
def unlock_a_door(call: Call, chosen: OneDoor) -> None:
    """Any door of the site whose kiosk.toml allows it."""
    with call.faces() as site:  # the connection that may be kept waiting
        answer = unlock(site, chosen.door)
    if answer != UnlockAnswer.UNLOCKED:
        raise Problem(*REFUSALS.get(answer, (503, "unavailable")), answer)


def _shown(site: Site) -> Doors:
    return Doors(
        doors=[
            DoorMode(
                name=each.name,
                mode=each.mode,
                lockdown=each.is_told_to_lock_down,
                state=each.state,
                open_hours=each.open_hours,
                after_first=each.after_first,
            )
            for each in list_doors(site)
        ]
    )
