"""The one function in which two histories of a record meet: after a restore, a snapshot or a second owner."""

from collections.abc import Iterable
from typing import Generic, NamedTuple, TypeVar

from msgspec.structs import replace

from edge.access.aspects import ASPECTS, Aspect, Values
from edge.access.history import WHOLE, History
from edge.access.person import Person
from edge.access.schedule import Schedule
from edge.access.site_rules import SiteRules

R = TypeVar("R", Person, Schedule, SiteRules)


class Merged(NamedTuple, Generic[R]):
    record: R
    taken: list[str]  # the aspects that only the other side had changed
    conflicts: list[str]  # the aspects that both had changed, and differently


def merge(ours: R, theirs: R, stamp: int) -> Merged[R]:
    """What only one side changed stands. Where both did, less access wins, as a new change with that `stamp`."""
    own = history_of(ours)
    other = history_of(theirs)
    record = ours
    stamps = dict(own.stamps)
    disputed: list[str] = list(own.disputed)
    forked: list[str] = []
    taken: list[str] = []
    conflicts: list[str] = []
    for name, aspect in (*ASPECTS[type(ours)].items(), (WHOLE, Aspect(()))):
        differ = _values(ours, aspect) != _values(theirs, aspect)
        we_know = own.knows(name, other.latest(name))
        they_know = other.knows(name, own.latest(name))
        if they_know and not we_know:
            record = replace(record, **_values(theirs, aspect))
            if name in other.stamps:
                stamps[name] = other.stamps[name]
            disputed = [each for each in disputed if each != name]
            if name in other.disputed:
                disputed.append(name)
            if differ:
                taken.append(name)
        elif not we_know or (they_know and differ):
            stamps[name] = own.joined(other, name)
            forked.append(name)
            if differ:
                conflicts.append(name)
    for name in conflicts:
        aspect = ASPECTS[type(ours)][name]
        stricter = aspect.stricter(record, theirs)
        record = replace(record, **stricter)
        forked += aspects_with(record, stricter)
    history = History(max(own.root, other.root), stamps)
    if forked:
        history = history.stamped(dict.fromkeys(forked), stamp)
    history = replace(history, disputed=tuple(dict.fromkeys([*disputed, *conflicts])))
    if history == own:
        return Merged(ours, [], [])
    revision = max(ours.revision + bool(differing(ours, record)), theirs.revision)
    return Merged(replace(record, revision=revision, history=history), taken, conflicts)


def changed(before: R, after: R, stamp: int, restated: Iterable[str] = ()) -> R:
    """`after` as a child of `before`. An aspect that is `restated` counts as changed, for a fork may differ in it."""
    aspects = dict.fromkeys([*differing(before, after), *restated])
    return replace(after, history=history_of(before).stamped(aspects, stamp))


def with_disputes(record: R, aspects: Iterable[str]) -> R:
    return replace(record, history=replace(history_of(record), disputed=tuple(dict.fromkeys(aspects))))


def history_of(record: Person | Schedule | SiteRules) -> History:
    return record.history or History(root=record.revision)


def differing(one: R, other: R) -> list[str]:
    """The aspects in which they do."""
    return [name for name, aspect in ASPECTS[type(one)].items() if _values(one, aspect) != _values(other, aspect)]


def aspects_with(record: Person | Schedule | SiteRules, fields: Iterable[str]) -> list[str]:
    wanted = set(fields)
    return [name for name, aspect in ASPECTS[type(record)].items() if wanted.intersection(aspect.fields)]


def _values(record: object, aspect: Aspect) -> Values:
    return {field: getattr(record, field) for field in aspect.fields}
