"""The door itself: how it is, and opening it from afar."""

from fastapi import APIRouter
from pydantic import BaseModel, Field

from edge.access.events import Event, Kind
from edge.access.modes import Mode
from edge.access.token import Scope
from edge.dates import iso_text
from edge.door.kiosk import Status
from edge.door.machine import Phase
from edge.door.remote import Unlock
from edge.site.alerts.targets import faults_in_sending
from edge.site.nightly import last_backup
from edge.site.sharing.overview import standing_of
from edge.store.audit import Entry
from edge.store.unlock_request import Answer
from edge.web.api.gate import Call, GatedRoute, needs
from edge.web.api.problems import Problem, unauthorised

router = APIRouter(tags=["door"], route_class=GatedRoute)

WAIT_SECONDS = 5  # for a visit to end, before an unlock is given up
REFUSALS = {
    Answer.BUSY: (409, "busy"),
    Answer.NOT_ALLOWED: (403, "unlock_off"),
    Answer.LOCKDOWN: (409, "lockdown"),
    Answer.FAULT: (503, "unavailable"),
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
        trusted, now, installed = site.clock.now().trusted, site.store.db.wall(), site.store.bundles.names()[0]
        standing, backup, unsent = standing_of(site.store), last_backup(site.store), faults_in_sending(site.store)
    status = host.kiosk.status if host.kiosk else None
    faults = [*host.faults, *(standing.troubles if standing else ()), *backup.faults, *unsent]
    return Health(
        ok=trusted and not faults and not (status and status.door.alarm),
        faults=faults,
        time=iso_text(now),
        clock_trusted=trusted,
        bundle=host.bundle.name if host.bundle else installed,
        door=_shown(status) if status else None,
        doors=[SiteDoor.model_validate(each.as_json()) for each in (standing.doors if standing else ())],
        last_backup=None if backup.time is None else iso_text(backup.time),
    )


@router.post("/door/unlock", openapi_extra=needs(Scope.UNLOCK))
def unlock(call: Call) -> Unlocked:
    """Off unless kiosk.toml allows it. After any answer but 200 the lock does not open. Refusals are logged too."""
    try:
        _ask_the_door(call)
    except Problem as problem:
        with call.records() as site:
            site.store.log.append(Entry(Kind.DOOR, outcome=Event.REMOTE_UNLOCK_REFUSED, detail=problem.detail))
        raise
    return Unlocked(seconds=call.backend.host.config.lock.seconds)


def _ask_the_door(call: Call) -> None:
    host = call.backend.host
    if not host.config.lock.remote_unlock:
        raise _refusal(Answer.NOT_ALLOWED)
    if host.kiosk is None:
        raise Problem(409, "no_door", "facelatch serve has no lock: ask the running door, on its own port")
    if host.kiosk.status.state.faults:
        raise _refusal(Answer.FAULT)
    host.kiosk.requests.put(request := Unlock(call.token))
    if (answer := request.wait(WAIT_SECONDS)) != Answer.UNLOCKED:
        raise _refusal(answer)


def _refusal(answer: Answer) -> Problem:
    return unauthorised(answer) if answer == Answer.REVOKED else Problem(*REFUSALS[answer], answer)


def _shown(status: Status) -> Door:
    return Door(phase=status.state.phase, mode=status.state.mode, **status.door._asdict())
