"""Faults, the door's state and the latest visits."""

from starlette.responses import Response

from edge.access.events import ALARMS, Kind
from edge.access.modes import Mode
from edge.site.alerts.targets import faults_in_sending
from edge.site.door_list import list_doors
from edge.site.faring import who_needs_new_photos
from edge.site.nightly import last_backup
from edge.site.reconciling import disputes
from edge.site.rollout import Rollout
from edge.site.sharing.overview import standing_of
from edge.store.audit import DAY
from edge.store.groups import Group
from edge.store.log_filter import Filter
from edge.web.admin.call import Call

_VISITS = 10


def overview(call: Call) -> Response:
    return call.page("overview.html", **_now(call))


def current(call: Call) -> Response:
    return call.part("current.html", "", **_now(call))


def _now(call: Call) -> dict[str, object]:
    store = call.site.store
    now, backup = store.db.wall(), last_backup(store)
    visits = store.log.read(Filter(kind=Kind.ATTEMPT, until=now + DAY), limit=_VISITS)  # a clock may have run ahead
    of_the_day = (Filter(kind=Kind.DOOR, outcome=each, since=now - DAY, until=now + DAY) for each in ALARMS)
    alarms = [logged for where in of_the_day for logged in store.log.read(where, limit=_VISITS)]
    learning = call.status and call.status.learning
    return {
        "without_a_way_in": store.people.without_turn_or_pin() if learning and not learning.hands_free else [],
        "faults": faults(call),
        "status": call.status,
        "people": (rollout := Rollout.of(store)).people,
        "rollout": rollout,
        "new_faces": store.people.everyone(limit=_VISITS, only=Group.NEW_FACE) if rollout.new_faces else [],
        "modes": [each for each in list_doors(call.site) if each.is_told_to_lock_down or each.mode != Mode.NORMAL],
        "visits": visits,
        "alarms": sorted(alarms, key=lambda each: -each.time)[:_VISITS],
        "backup_age": None if backup.time is None else max(now - backup.time, 0),
        "disputes": [] if store.guard.owner else disputes(store),
        "in_need_of_photos": who_needs_new_photos(store),
        "site": standing_of(store),
    }


def faults(call: Call) -> list[str]:
    found = call.host.faults
    if not call.site.clock.now().trusted:
        found.append("the clock is not believed, so people with a schedule, a first day or a last day are refused")
    if call.session.unlogged:
        found.append(f"the records cannot be written: {call.session.unlogged}")
    if site := standing_of(call.site.store):
        found += site.troubles
    return found + last_backup(call.site.store).faults + faults_in_sending(call.site.store)
