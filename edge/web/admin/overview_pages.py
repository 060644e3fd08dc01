"""Faults, the door's state and the latest visits."""

from starlette.responses import Response

from edge.access.groups import Group
from edge.access.modes import Mode
from edge.site.attention import needing_attention
from edge.site.door_list import doors_by
from edge.site.health import SiteHealth, health_of
from edge.site.rollout import Rollout
from edge.web.admin.call import Call

_VISITS = 10


def overview(call: Call) -> Response:
    return call.page("overview.html", **_now(call))


def current(call: Call) -> Response:
    return call.part("current.html", "", **_now(call))


def _now(call: Call) -> dict[str, object]:
    site = call.site
    status = call.status
    health = health_of(site)
    rollout = Rollout.of(site)
    doors = doors_by(site, health.standing)
    asks_for_turns = bool(status and status.learning and not status.learning.hands_free)
    return {
        "faults": faults(call, health),
        "status": status,
        "site": health.standing,
        "backup_age": health.backup_age,
        "people": rollout.people,
        "rollout": rollout,
        "new_faces": site.roster.everyone(limit=_VISITS, only=Group.NEW_FACE) if rollout.new_faces else [],
        "modes": [each for each in doors if each.is_told_to_lock_down or each.mode != Mode.NORMAL],
        "visits": site.log.latest_visits(_VISITS),
        "alarms": site.log.alarms_of_the_day(_VISITS),
        **needing_attention(site, asks_for_turns=asks_for_turns)._asdict(),
    }


def faults(call: Call, health: SiteHealth) -> list[str]:
    found = call.host.faults
    if not health.clock_trusted:
        found.append("the clock is not believed, so people with a schedule, a first day or a last day are refused")
    if call.session.unlogged:
        found.append(f"the records cannot be written: {call.session.unlogged}")
    return found + health.faults
