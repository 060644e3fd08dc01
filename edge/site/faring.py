"""How people fare at the door, from the log's latest visits."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from edge.access.entries import LogRow
from edge.access.events import PASSED_TO_THE_PANEL, Event, Kind
from edge.store.log_filter import Filter
from edge.store.state import Store

_VISITS = 10  # a person's latest visits that count
_SEARCHED = 400  # the latest visits of everybody that are searched
_LEAST_VISITS = 3
_TROUBLED = 0.5


class Faring(NamedTuple):
    visits: Sequence[LogRow]  # the visits in which their face was scored since it was enrolled, the latest first

    @property
    def asked_again(self) -> int:
        return sum((each.entry.captures or 0) > 1 for each in self.visits)

    @property
    def turned_away(self) -> int:
        return sum(each.entry.outcome == Event.REJECT for each in self.visits)

    @property
    def needs_new_photos(self) -> bool:
        """Visits that were turned away at once count too, for a face that has changed much."""
        troubled = sum(map(_was_unsure_of_the_face, self.visits))
        return len(self.visits) >= _LEAST_VISITS and troubled >= _TROUBLED * len(self.visits)


def faring_of(store: Store, person: str) -> Faring:
    visits = store.log.read(Filter(person=person, kind=Kind.ATTEMPT), limit=3 * _VISITS)
    return _since_enrolment(store, person, visits)


def who_needs_new_photos(store: Store) -> list[tuple[str, str]]:
    """Gives their ids and names."""
    by_person = defaultdict(list)
    for each in store.log.read(Filter(kind=Kind.ATTEMPT), limit=_SEARCHED):
        if each.entry.person_id:
            by_person[each.entry.person_id].append(each)
    troubled = (who for who, visits in by_person.items() if any(map(_was_unsure_of_the_face, visits)))
    found = (who for who in troubled if _since_enrolment(store, who, by_person[who]).needs_new_photos)
    return [(person.id, person.name) for who in found if (person := store.people.get(who)) and person.face]


def _since_enrolment(store: Store, person: str, visits: Sequence[LogRow]) -> Faring:
    enrolments = store.log.read(Filter(person=person, kind=Kind.PERSON, outcome=Event.ENROLLED), limit=1)
    since = enrolments[0].id if enrolments else 0
    return Faring([each for each in visits if each.id > since and each.entry.score is not None][:_VISITS])


def _was_unsure_of_the_face(visit: LogRow) -> bool:
    """Visits do not count where the rules, the head turn or the checks against pictures were the cause, which leave a
    detail.
    """
    entry = visit.entry
    return entry.detail in (None, PASSED_TO_THE_PANEL) and (entry.outcome == Event.REJECT or (entry.captures or 0) > 1)
