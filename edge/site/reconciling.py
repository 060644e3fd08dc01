"""Takes another history of the roster into a store: a backup's, or what a site's doors were told meanwhile."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from edge.access.aspects import DISABLED
from edge.access.entries import Entry
from edge.access.events import Event, Kind
from edge.access.merge import aspects_with, differing, history_of, merge, with_disputes
from edge.access.person import Person, name_key
from edge.access.schedule import Schedule
from edge.access.site_rules import SiteRules
from edge.access.swaps import making_way
from edge.site.preferences import Preferences
from edge.site.roster import Roster
from edge.store.person_table import new_stamp
from edge.store.state import Store


class Version(NamedTuple):
    """A person as the other history has them."""

    person: Person
    put_face: Callable[[], None]  # writes its photos or templates of them into the store


class Reconciler:
    """Call it inside a transaction. It logs what it does, and says so in `taken` and `conflicts`."""

    def __init__(self, store: Store, roster: Roster, source: str) -> None:
        """`source` names the other history."""
        self._store = store
        self._roster = roster
        self._source = source
        self.taken: list[str] = []
        self.conflicts: list[str] = []

    def take_erasures(self, ids: Iterable[str]) -> None:
        for person_id in ids:
            if person := self._store.people.get(person_id):
                self.taken.append(f"the erasure of {person.name}")
            self._roster.erase_by_id(person_id)

    def take_rules(self, theirs: SiteRules) -> None:
        Preferences(self._store).take_site_rules(merge(self._store.rules.get(), theirs, new_stamp()).record)

    def take_schedules(self, schedules: Iterable[Schedule]) -> None:
        table = self._store.schedules
        for theirs in schedules:
            if ours := table.get(theirs.id):
                merged, taken, conflicts = merge(ours, theirs, new_stamp())
            else:
                merged = theirs
                taken = ["as it was then"]
                conflicts = []
            if merged == ours:
                continue
            others = {name_key(each.name) for each in table.by_id().values() if each.id != merged.id}
            table.write(merged)
            if name_key(merged.name) in others:
                table.put(replace(merged, name=_told_apart(merged)))
            for event, detail in self._told(f"the schedule {merged.name}", taken, conflicts):
                self._store.log.append(Entry(Kind.SCHEDULE, outcome=event, detail=f"{merged.name}: {detail}"))

    def take_people(self, versions: Sequence[Version]) -> None:
        """All give up their names and badges first, so that two people can have swapped them."""
        people = self._store.people
        changes = []
        for version in versions:
            theirs = version.person
            if theirs.damaged or people.was_erased(theirs.id):
                continue
            if (ours := people.get(theirs.id)) and not ours.damaged:
                merged, taken, conflicts = merge(ours, theirs, new_stamp())
            else:
                merged = theirs
                taken = ["the whole record"]
                conflicts = []
            if merged != ours:
                changes.append((version, ours, merged, taken, conflicts))
                people.write(making_way(replace(theirs, revoked=())))
        for version, ours, merged, taken, conflicts in sorted(changes, key=lambda change: change[1] is None):
            free = self._without_clashes(merged)
            people.write(free)
            if clashes := differing(merged, free):
                self._dispute(free, clashes)
            if ours is None or ours.damaged or (ours.face, ours.has_face) != (merged.face, merged.has_face):
                self._take_face(version, merged)
            for event, detail in self._told(free.name, taken, [*conflicts, *clashes]):
                self._roster.log(free, event, detail)
            if ours and ours.damaged:
                self.bar(free.id, "their record was damaged")

    def bar(self, person_id: str, why: str) -> None:
        """Nobody knows what the other history took away from them."""
        if (person := self._store.people.get(person_id)) and not person.damaged:
            self._dispute(replace(person, disabled=True, revision=person.revision + 1), [DISABLED])
            self._roster.log(person, Event.CONFLICT, f"disabled, since {why}")
            self.conflicts.append(f"{person.name}: disabled, since {why}")

    def close(self, schedule: Schedule, why: str) -> None:
        """Does for a schedule what `bar` does for a person."""
        closed = self._store.schedules.put(replace(schedule, windows=()))
        self._store.schedules.write(with_disputes(closed, aspects_with(closed, ["windows"])))
        self._store.log.append(
            Entry(Kind.SCHEDULE, outcome=Event.CONFLICT, detail=f"{closed.name}: closed, since {why}")
        )
        self.conflicts.append(f"the schedule {closed.name}: closed, since {why}")

    def _dispute(self, person: Person, aspects: Sequence[str]) -> None:
        history = history_of(person)
        person = replace(person, history=history.stamped(aspects, new_stamp()))
        self._store.people.write(with_disputes(person, [*history.disputed, *aspects]))

    def _take_face(self, version: Version, merged: Person) -> None:
        if merged.face:
            version.put_face()
        else:
            self._store.faces.forget(merged.id)

    def _without_clashes(self, person: Person) -> Person:
        """Whoever has a name, a badge or an id now keeps it. Two with one name or id may be one person, twice."""
        people = self._store.people

        def is_anothers(holder: Person | None) -> bool:
            return holder is not None and holder.id != person.id

        def is_told_apart(other: Person) -> bool:
            both = person, other
            return all(each.external_id for each in both) or all(each.name_in_format_1 for each in both)

        if any(is_anothers(each) and not is_told_apart(each) for each in people.named(person.name)):
            person = replace(person, name=_told_apart(person), disabled=True)
        if is_anothers(people.with_external_id(person.external_id or "")):
            person = replace(person, external_id=None, disabled=True)
        return replace(person, badges=tuple(each for each in person.badges if not is_anothers(people.holder(each))))

    def _told(self, who: str, taken: Sequence[str], conflicts: Sequence[str]) -> list[tuple[Event, str]]:
        """Returns what the log is to say."""
        entries = []
        if taken:
            self.taken.append(f"{who}: {', '.join(taken)}")
            entries.append((Event.RESTORED, f"from {self._source}: {', '.join(taken)}"))
        if conflicts:
            words = f"{self._source} differs in {', '.join(conflicts)}, and less access stands"
            self.conflicts.append(f"{who}: {words}")
            entries.append((Event.CONFLICT, words))
        return entries


def disputes(store: Store) -> list[tuple[Person | Schedule, str]]:
    """Each record in which less access was chosen, with the aspects, until an administrator has looked."""
    records: list[Person | Schedule] = [*store.people.disputed(), *store.schedules.by_id().values()]
    return [(each, ", ".join(history_of(each).disputed)) for each in records if history_of(each).disputed]


def describe_disputes(store: Store) -> list[str]:
    """Each line ends with the command that says that an administrator has looked."""
    return [
        f"less access was chosen for {each.name!r} in {aspects}: check it, then run facelatch "
        + ("people enable or disable" if isinstance(each, Person) else "schedule set")
        for each, aspects in disputes(store)
    ]


def _told_apart(record: Person | Schedule) -> str:
    return f"{record.name} ({record.id[:4]})"
