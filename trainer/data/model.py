"""What a data set is, whichever way it was stored."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from edge.errors import DataError
from edge.matching.policy import MAX_CAPTURES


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


@dataclass(frozen=True)
class DataSet:
    root: Path
    protocols: dict[str, Protocol]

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
