"""Whether the rules would let somebody in, and why, in words."""

from datetime import date
from typing import NamedTuple

from edge.access.credentials import BadgeRead, Typed
from edge.access.hours import hours_text
from edge.access.person import Person
from edge.access.rules import Refusal
from edge.dates import end_text, start_text
from edge.site.roster import LOCKED_OUT
from edge.site.sharing.overview import doors_that_lock_out
from edge.site.site import Site
from edge.store.state import Store


class Explanation(NamedTuple):
    person: Person | None
    refusal: str | None  # a Refusal, or a lockout
    text: str


def explain(site: Site, who: str, at: float | None = None, door: str | None = None) -> Explanation:
    """Explains the case of a person or a badge. Only now, with no time given, do a lockout and a wrong clock count."""
    store = site.store
    roster = site.roster
    person = roster.find(who)
    credential = None
    if person is None and (person := roster.claimed(Typed(who))):
        credential = BadgeRead(who)
    if person is None:
        return Explanation(None, Refusal.UNKNOWN, f"refused: {who!r} is nobody's name, id or badge")
    door = roster.door(person, door and roster.need_door(door)).name
    refusal: str | None = roster.refusal(person, credential, at, door)
    is_here = door in (None, store.guard.own_name)
    is_locked_out = store.lockouts.locked(person.id) if is_here else door in doors_that_lock_out(store, person.id)
    if refusal is None and at is None and is_locked_out:
        refusal = LOCKED_OUT
    moment = store.db.wall() if at is None else at
    verdict = f"is refused: {refusal}" if refusal else f"may come in, by {person.method_at(moment)}"
    rules = _rules_of(store, person, door, date.fromtimestamp(moment))
    return Explanation(person, refusal, f"{person.name} {verdict}{f' ({rules})' if rules else ''}")


def _rules_of(store: Store, person: Person, door: str | None, day: date) -> str:
    rules = [f"only at {', '.join(dict(person.doors))}"] if person.doors else []
    if person.since is not None:
        rules.append(f"from {start_text(person.since)}")
    if person.until is not None:
        rules.append(f"until {end_text(person.until)}")
    if person.badge_only_until is not None and not person.has_face:
        rules.append(f"a badge alone until {end_text(person.badge_only_until)}")
    if schedule := store.schedules.get(person.schedule_at(door) or ""):
        rules.append(f"schedule {schedule.name}: {hours_text(schedule.windows)}")
        rules.append(f"{day} is a {'holiday' if schedule.is_holiday(day) else format(day, '%A')}")
    return "; ".join(rules)
