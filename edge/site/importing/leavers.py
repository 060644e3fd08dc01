"""Members who are missing from a whole list. Cleaners and visitors, whom no import brought in, are left alone."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec import UNSET
from msgspec.structs import replace

from edge.access.credentials import badge_key
from edge.access.person import Person
from edge.site.importing.memory import Memory
from edge.site.importing.report import Report
from edge.site.importing.rows import Row
from edge.site.importing.wanted import Wanted

_NAMED = 10  # a note names at most this many of those who are left alone


class Leaver(NamedTuple):
    before: Person
    after: Person  # disabled, and without the badges that the list gives to others


def leavers_among(
    everyone: Sequence[Person],
    rows: Sequence[Row],
    wanted: Sequence[Wanted],
    memory: Memory,
    force: bool,
    report: Report,
) -> list[Leaver]:
    """Gives the leavers for whom anything changes. More than half of the members go only with `force`."""
    in_file = {row.person.id for row in rows if row.person}
    all_have_ids = all(row.external_id for row in rows)

    def is_member(person: Person) -> bool:
        """One of whom it is not known has no id, and so cannot be from a list that gives everybody one."""
        known = memory.is_member(person)
        return not (rows and all_have_ids) if known is None else known

    sound = [each for each in everyone if not each.damaged]
    members = [each for each in sound if is_member(each)]
    missing = [each for each in members if each.id not in in_file]
    going, enabled = (sum(not each.disabled for each in people) for people in (missing, members))
    if 2 * going > enabled and not force:
        share = f"{going} of {enabled} people from earlier lists, which is more than half"
        report.fault(None, f"this would disable {share}: if the list is whole, allow that", option="--force")
    if others := [each.name for each in sound if not (each.id in in_file or each.disabled or is_member(each))]:
        more = f" and {len(others) - _NAMED} more" if len(others) > _NAMED else ""
        names = ", ".join(map(repr, others[:_NAMED]))
        report.note(None, f"those whom no import brought in are left as they are: {names}{more}")

    asked = [each.changes.badges for each in wanted if not each.row.is_handed_over]
    passed_on = {badge_key(badge) for badges in asked if badges is not UNSET for badge in badges}
    leavers = (Leaver(each, _gone(each, passed_on)) for each in missing)
    return [each for each in leavers if each.after != each.before]


def _gone(person: Person, passed_on: set[str]) -> Person:
    taken = tuple(each for each in person.badges if badge_key(each) in passed_on)
    return replace(
        person,
        disabled=True,
        badges=tuple(each for each in person.badges if each not in taken),
        revoked=person.revoked + taken,
        unlisted=person.unlisted + taken,
    )
