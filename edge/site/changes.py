"""What may be changed of a person, and how a change is told."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from msgspec import UNSET, Struct, UnsetType

from edge.access.doors import ALL_DOORS, doors_text
from edge.access.events import Event
from edge.access.person import Person
from edge.access.schedule import Schedule
from edge.dates import end_text, start_text


class Changes(Struct, frozen=True, kw_only=True):
    """What is not given stays as it is, and None takes a rule away."""

    name: str | UnsetType = UNSET
    badges: Sequence[str] | UnsetType = UNSET  # these take the place of all the others, which are revoked
    schedule: str | UnsetType | None = UNSET  # its name
    doors: Mapping[str, str | None] | UnsetType | None = UNSET  # only these, each with a schedule or the usual one
    since: float | UnsetType | None = UNSET
    until: float | UnsetType | None = UNSET
    disabled: bool | UnsetType = UNSET
    badge_only_until: float | UnsetType | None = UNSET  # passed over for somebody who has a face
    head_turn: bool | UnsetType = UNSET
    lockdown_pass: bool | UnsetType = UNSET
    unlock_seconds: int | UnsetType | None = UNSET
    external_id: str | UnsetType | None = UNSET
    consent: str | UnsetType | None = UNSET  # how it was given
    training: bool | UnsetType = UNSET

    @property
    def given(self) -> list[str]:
        return [name for name in self.__struct_fields__ if getattr(self, name) is not UNSET]


NO_CHANGES = Changes()


class Difference(NamedTuple):
    """One change, as the log has it."""

    outcome: Event
    detail: str | None = None
    badge: str | None = None

    def __str__(self) -> str:
        return f"{self.outcome}: {self.detail or self.badge}" if self.detail or self.badge else self.outcome


def named_doors(person: Person, schedules: Mapping[str, Schedule]) -> dict[str, str | None] | None:
    """Gives the person's doors with the names of their schedules."""
    if person.doors is None:
        return None
    return {door: schedules[each].name if each and each in schedules else each for door, each in person.doors}


def differences(before: Person, after: Person, schedules: Mapping[str, Schedule]) -> Iterator[Difference]:
    """Gives the differences in all that `Changes` reaches."""
    if after.name != before.name:
        yield Difference(Event.RENAMED, after.name)
    if after.external_id != before.external_id:
        yield Difference(Event.ID_SET, after.external_id or "none")
    yield from (Difference(Event.BADGE_REVOKED, badge=each) for each in before.badges if each not in after.badges)
    yield from (Difference(Event.BADGE_ADDED, badge=each) for each in after.badges if each not in before.badges)
    if after.schedule != before.schedule:
        yield Difference(Event.SCHEDULE_SET, schedules[after.schedule].name if after.schedule else "none")
    if after.doors != before.doors:
        yield Difference(Event.DOORS_SET, doors_text(named_doors(after, schedules)) or ALL_DOORS)
    if after.since != before.since:
        yield Difference(Event.START_SET, "none" if after.since is None else start_text(after.since))
    if after.until != before.until:
        yield Difference(Event.EXPIRY_SET, "never" if after.until is None else end_text(after.until))
    if after.badge_only_until != before.badge_only_until:
        until = after.badge_only_until
        yield Difference(Event.BADGE_ALONE_SET, "none" if until is None else f"until {end_text(until)}")
    if after.disabled != before.disabled:
        yield Difference(Event.DISABLED if after.disabled else Event.ENABLED)
    if after.lockdown_pass != before.lockdown_pass:
        yield Difference(Event.LOCKDOWN_PASS_SET, "given" if after.lockdown_pass else "none")
    if after.head_turn != before.head_turn:
        yield Difference(Event.HEAD_TURN_SET, "asked" if after.head_turn else "not asked")
    if after.unlock_seconds != before.unlock_seconds:
        seconds = after.unlock_seconds
        yield Difference(Event.UNLOCK_TIME_SET, f"{seconds} seconds" if seconds else "the door's own")
    if after.consent != before.consent:
        if consent := after.consent:
            yield Difference(Event.CONSENT_RECORDED, consent.note + ("; also for training" if consent.training else ""))
        else:
            yield Difference(Event.CONSENT_REMOVED)
