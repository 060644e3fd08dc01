"""The door itself: how it is, and opening it from afar."""

from fastapi import APIRouter
from pydantic import BaseModel, Field

from edge.access.entries import Entry
from edge.access.events import Event, Kind
from edge.access.modes import Mode
from edge.access.token import Scope
from edge.access.unlocking import UnlockAnswer
from edge.dates import iso_text
from edge.door.kiosk import Status
from edge.door.machine import Phase
from edge.door.remote import Unlock
from edge.site.health import health_of
from edge.web.api.gate import Call, GatedRoute, needs
from edge.web.api.problems import Problem, unauthorised

router = APIRouter(tags=["door"], route_class=GatedRoute)

WAIT_SECONDS = 5  # an unlock waits this long for a visit to end, and is then given up
REFUSALS = {
    UnlockAnswer.BUSY: (409, "busy"),
    UnlockAnswer.NOT_ALLOWED: (403, "unlock_off"),
    UnlockAnswer.LOCKDOWN: (409, "lockdown"),
    UnlockAnswer.FAULT: (503, "unavailable"),
}


class Door(BaseModel):
    phase: Phase
    unlocked: bool
    open: bool
    alarm: str | None
    mode: Mode


class SiteDoor(BaseModel):
    name: str
    online: bool = Field(description="Heard within three minutes.")
    latest: bool = Field(description="It has every change so far.")
    faults: list[str] = Field(description="And alarms.")
    release: str | None
    mode: str


class Health(BaseModel):
    ok: bool = Field(description="No fault and no alarm, here or at a door of this site, and a clock that is believed.")
    faults: list[str]
    time: str
    clock_trusted: bool
    bundle: str
    door: Door | None = Field(description="null under facelatch serve, which runs no door.")
    doors: list[SiteDoor] = Field(description="The other doors, at a site's owner.")
    last_backup: str | None


class Unlocked(BaseModel):
    seconds: float = Field(description="For which the lock stays open.")


@router.get("/health", openapi_extra=needs(Scope.HEALTH))
def read_health(call: Call) -> Health:
    host = call.backend.host
    with call.records() as site:
        health = health_of(site)
        installed, _ = site.installer.names()
    status = host.kiosk.status if host.kiosk else None
    faults = [*host.faults, *health.faults]
    other_doors = health.standing.doors if health.standing else []
    return Health(
        ok=health.clock_trusted and not faults and not (status and status.door.alarm),
        faults=faults,
        time=iso_text(health.time),
        clock_trusted=health.clock_trusted,
        bundle=host.bundle.name if host.bundle else installed,
        door=_shown(status) if status else None,
        doors=[SiteDoor.model_validate(each.as_json()) for each in other_doors],
        last_backup=None if health.last_backup is None else iso_text(health.last_backup),
    )


@router.post("/door/unlock", openapi_extra=needs(Scope.UNLOCK))
def unlock(call: Call) -> Unlocked:
    """Off unless kiosk.toml allows it. After any answer but 200 the lock does not open. Refusals are logged too."""
    try:
        _ask_the_door(call)
    except Problem as problem:
        with call.records() as site:
            site.log.append(Entry(Kind.DOOR, outcome=Event.REMOTE_UNLOCK_REFUSED, detail=problem.detail))
        raise
    return Unlocked(seconds=call.backend.host.config.lock.seconds)


def _ask_the_door(call: Call) -> None:
    host = call.backend.host
    if not host.config.lock.remote_unlock:
        raise _refusal(UnlockAnswer.NOT_ALLOWED)
    if host.kiosk is None:
        raise Problem(409, "no_door", "facelatch serve has no lock: ask the running door, on its own port")
    if host.kiosk.status.state.faults:
        raise _refusal(UnlockAnswer.FAULT)
    request = Unlock(call.token)
    host.kiosk.requests.put(request)
    if (answer := request.wait(WAIT_SECONDS)) != UnlockAnswer.UNLOCKED:
        raise _refusal(answer)


def _refusal(answer: UnlockAnswer) -> Problem:
    return unauthorised(answer) if answer == UnlockAnswer.REVOKED else Problem(*REFUSALS[answer], answer)


def _shown(status: Status) -> Door:
    return Door(phase=status.state.phase, mode=status.state.mode, **status.door._asdict())
