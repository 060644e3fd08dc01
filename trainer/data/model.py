"""What a data set is, whichever way it was stored."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from edge.errors import DataError
from edge.matching.policy import MAX_CAPTURES

_ENROLMENT_PHOTOS = 5  # at most, and never more than half of a person's


@dataclass(frozen=True)
class Photo:
    path: Path
    name: str  # as the data set spells it
    subject: str
    condition: str = "controlled"
    columns: tuple[tuple[str, str], ...] = ()  # any further ones of its row
    eyes: tuple[complex, complex] | None = None  # supplied pupils, the picture's left one first
    site: int = 0  # which of several joined data sets it is from
    spoilt: int = 0  # above 0, the seed of a simulated poor capture of the photo
    has_condition: bool = False  # the data set gave one; any other photo is only treated as controlled


@dataclass(frozen=True)
class Enrolment:
    name: str
    subject: str
    photos: tuple[Photo, ...]

    @property
    def site(self) -> int:
        return self.photos[0].site


@dataclass(frozen=True)
class Trials:
    """One group's enrolments, and the probes that claim them."""

    enrolments: Sequence[Enrolment]
    probes: Sequence[Photo]
    attempts: Sequence[tuple[Photo, ...]]
    claims: dict[Photo, frozenset[str]] = field(default_factory=dict)  # a probe not listed claims everyone

    @property
    def people(self) -> set[str]:
        return {each.subject for each in self.enrolments} | {each.subject for each in self.probes}

    @property
    def photos(self) -> list[Photo]:
        return [*(photo for each in self.enrolments for photo in each.photos), *self.probes]

    def of_people(self, people: Container[str]) -> "Trials":
        return replace(
            self,
            enrolments=[each for each in self.enrolments if each.subject in people],
            probes=[probe for probe in self.probes if probe.subject in people],
            attempts=[attempt for attempt in self.attempts if attempt[0].subject in people],
        )

    def changing(self, change: Callable[[Photo], Photo]) -> "Trials":
        """With each photo changed, wherever it appears."""
        return Trials(
            [replace(each, photos=tuple(map(change, each.photos))) for each in self.enrolments],
            list(map(change, self.probes)),
            [tuple(map(change, attempt)) for attempt in self.attempts],
            {change(probe): names for probe, names in self.claims.items()},
        )

    def from_one_photo(self) -> "Trials":
        return replace(self, enrolments=[replace(each, photos=each.photos[:1]) for each in self.enrolments])

    @property
    def largest_site(self) -> int:
        """The people enrolled at it."""
        return max(
            Counter(site for site, _ in {(each.site, each.subject) for each in self.enrolments}).values(), default=0
        )


@dataclass(frozen=True)
class Protocol:
    world: Sequence[Photo]
    dev: Trials
    eval: Trials

    @property
    def photos(self) -> list[Photo]:
        return list(dict.fromkeys([*self.world, *self.dev.photos, *self.eval.photos]))


@dataclass(frozen=True)
class DataSet:
    root: Path
    protocols: dict[str, Protocol]
    has_own_groups: bool = True  # False where a seed has dealt the people to them

    @property
    def name(self) -> str:
        return self.root.resolve().name

    def protocol_name(self, asked: str | None = None) -> str:
        """By default P, where there is one, and otherwise the first."""
        known = {name.casefold(): name for name in self.protocols}
        if asked is None:
            return known.get("p", next(iter(self.protocols)))
        if asked.casefold() not in known:
            raise DataError(f"{self.root} has no protocol {asked}; it has {', '.join(self.protocols)}")
        return known[asked.casefold()]

    def protocol(self, asked: str | None = None) -> Protocol:
        return self.protocols[self.protocol_name(asked)]


def by_subject(photos: Iterable[Photo]) -> list[Enrolment]:
    grouped = defaultdict(list)
    for photo in photos:
        grouped[photo.subject].append(photo)
    return [Enrolment(subject, subject, tuple(each)) for subject, each in sorted(grouped.items())]


def trials_of(photos: Iterable[Photo]) -> Trials:
    """For photos without roles. Somebody's only photo enrols, and probes everybody else."""
    enrolments, probes = [], list[Photo]()
    for person in by_subject(photos):
        count = min(len(person.photos) // 2, _ENROLMENT_PHOTOS)
        enrolments.append(replace(person, photos=person.photos[: max(count, 1)]))
        probes += person.photos[count:]
    return Trials(enrolments, probes, visits(probes))


def visits(probes: Iterable[Photo]) -> list[tuple[Photo, ...]]:
    """Attempts for a set that lists none: each probe, then the next of that person in that condition."""
    grouped = defaultdict(list)
    for probe in probes:
        grouped[probe.subject, probe.condition].append(probe)
    return [
        tuple((each + each)[start : start + min(len(each), MAX_CAPTURES)])
        for each in grouped.values()
        for start in range(len(each))
    ]


def person_key(subject: str) -> str:
    """Ada, ada and "Ada." are one person, as are 007 and the 7 that a spreadsheet makes of it."""
    subject = unicodedata.normalize("NFKC", subject).rstrip(" .,;:")
    return subject.lstrip("0") if subject.isdecimal() else subject.casefold()
