"""Relatives, regulars, children and ageing at a door that learns, through `Verifier.learn` and `verify`."""

import argparse
import csv
import itertools
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import date, timedelta
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from benchmarks.pictures import people_of
from benchmarks.simulated_scenes import knocked, relit
from benchmarks.simulated_turns import filmed, morphed
from benchmarks.tally import Tally
from edge import Outcome, Sample, Verifier, load_photo
from edge.arrays import Array
from edge.bundle.reader import Bundle
from edge.matching.policy import MAX_CAPTURES
from trainer.data.ages import read_ages
from trainer.data.read import read_data

FIRST_DAY, OWNER, DAYS = date(2030, 1, 1), "owner", 7
_FROM_THE_AGE, _LONGEST_GAP, _YEARS_LATER = 8, 3, 5
_CHILDREN = {"under six": range(6), "from 6 to 11": range(6, 12)}


class Door:
    """One person is enrolled at a time."""

    def __init__(self, bundle: Bundle) -> None:
        self.verifier = Verifier(bundle)
        self.sample = cache(self._sample)

    def _sample(self, path: Path) -> Sample:
        return replace(self.verifier.analyze(load_photo(path)), glimpse=None, surroundings=None)

    def enrols(self, paths: Iterable[Path]) -> Path | None:
        """The first photo that is good enough."""
        if path := next((each for each in paths if self.sample(each).enrolment_fault is None), None):
            self.verifier.enroll(OWNER, [self.sample(path)])
        return path

    def accepts(self, samples: Sequence[Sample]) -> bool:
        return self.verifier.verify(OWNER, samples).outcome == Outcome.ACCEPT

    def visits(self, samples: Iterable[Sample], first_day: date = FIRST_DAY) -> None:
        """One a day."""
        for days, sample in enumerate(samples):
            self.verifier.learn(OWNER, [sample], first_day + timedelta(days))

    def attempts(self, paths: Sequence[Path]) -> Iterable[bool]:
        starts = range(0, len(paths), MAX_CAPTURES)
        return (self.accepts([self.sample(each) for each in paths[start : start + MAX_CAPTURES]]) for start in starts)

    def week_from(self, photo: Array) -> list[Sample]:
        """Simulated visits: the photo at a slight angle, in other light, and every second day mirrored."""
        rng = np.random.default_rng(0)
        frames = (knocked(photo[:, :: (-1) ** day].copy(), 0j, rng.normal(0, 4)) for day in range(DAYS))
        lit = (relit(each, rng.uniform(0.6, 1.1), rng.uniform(0.8, 1.2), rng.normal(0, 0.3)) for each in frames)
        return [self.verifier.analyze(filmed(each, rng)) for each in lit]


def relatives(door: Door, data: Path, group: str, every: int = 1) -> Tally:
    """Photos that were cut from the enrolment's picture are left out."""
    folder, tally, kin = data / "families", Tally(), defaultdict(set)
    with (folder / "relatives.csv").open() as file:
        for row in csv.DictReader(file):
            kin[row["person"]].add(row["relative"])
            kin[row["relative"]].add(row["person"])
    families = sorted({name.split("-")[0] for name in kin})[1 if group == "eval" else 0 :: 2][::every]
    for person in (name for name in sorted(kin) if name.split("-")[0] in families):
        if not (enrolment := door.enrols(sorted((folder / person).iterdir()))):
            continue
        photos = [[p for p in sorted((folder / each).iterdir()) if p.name != enrolment.name] for each in kin[person]]
        for when in ("on the first day", "after seven days"):
            for passed in itertools.chain.from_iterable(map(door.attempts, photos)):
                tally.add(f"relatives' attempts, {when}", passed)
            if when == "on the first day":
                door.visits(door.week_from(load_photo(enrolment)))
    return tally


def regulars(door: Door, data: Path, group: str) -> Tally:
    """Enrolled from one photo and seen in the next seven, in three orders. The other seven probe."""
    tally, people = Tally(), [sorted(each.iterdir()) for each in people_of(data / "regulars", group)]
    for photos in people:
        for order in (photos, photos[::-1], photos[5:] + photos[:5]):
            door.enrols(order)
            door.visits(map(door.sample, order[1 : 1 + DAYS]))
            for path in order[1 + DAYS :]:
                tally.add("regulars' first captures, after seven days", door.accepts([door.sample(path)]))
            for passed in (each for other in people if other is not photos for each in door.attempts(other)):
                tally.add("strangers' attempts, after learning: regulars", passed)
    return tally


def children(door: Door, data: Path, group: str) -> Tally:
    tally, photos = Tally(), read_ages(data / "ages", group)
    for name, ages in _CHILDREN.items():
        young = [each for each in photos if each.age in ages]
        for enrolment in (each for each in young if door.enrols([each.path])):
            for other in (each for each in young if each.person != enrolment.person):
                tally.add(f"other children's captures, {name}", door.accepts([door.sample(other.path)]))
            for own in (each for each in photos if each.person == enrolment.person and each != enrolment):
                if abs(own.age - enrolment.age) <= 2:
                    tally.add(f"own captures within two years, {name}", door.accepts([door.sample(own.path)]))
    return tally


def ageing(door: Door, data: Path, group: str) -> Tally:
    """Each life is walked through from the age of eight, for as long as no three years pass without a photo."""
    tally, photos = Tally(), read_ages(data / "ages", group)
    for person, whole_life in itertools.groupby(photos, lambda each: each.person):
        life = [each for each in whole_life if each.age >= _FROM_THE_AGE]
        life = list(itertools.dropwhile(lambda each: not door.enrols([each.path]), life))
        for index, (before, photo) in enumerate(itertools.pairwise(life)):
            if photo.age - before.age > _LONGEST_GAP:
                break
            door.verifier.today = day = FIRST_DAY + timedelta(365 * photo.age + index)
            if photo.age - life[0].age >= _YEARS_LATER:
                tally.add("first captures from the fifth year on", door.accepts([door.sample(photo.path)]))
            door.verifier.learn(OWNER, [door.sample(photo.path)], day)
        for other in (each for each in photos if each.person != person and life):
            tally.add("strangers' captures, after learning: ages", door.accepts([door.sample(other.path)]))
    return tally


def strangers(door: Door, data: Path, group: str) -> Tally:
    """The worst case: the owner's own threshold has eased to nothing, and years have widened what may be learnt."""
    tally = Tally()
    for name in ("days", "door", "webcam"):
        trials = getattr(read_data(data / name).protocol(), "eval" if name == "webcam" else group)
        attempts = trials.attempts[:: max(len(trials.attempts) // 200, 1)]
        for enrolment in (each for each in trials.enrolments if door.enrols(photo.path for photo in each.photos)):
            own = [photo.path for photo in trials.probes if photo.subject == enrolment.subject]
            door.visits(map(door.sample, own[:: max(len(own) // DAYS, 1)]))
            door.verifier.today = FIRST_DAY + timedelta(3650)
            for attempt in (each for each in attempts if each[0].subject != enrolment.subject):
                passed = door.accepts([door.sample(photo.path) for photo in attempt])
                tally.add(f"strangers' attempts, years after learning: {name}", passed)
    return tally


def slow_steps(door: Door, data: Path, group: str, every: int = 1) -> Tally:
    """Fifty days' morphs from the owner's photo to a stranger's. Then both come, that day and a year later."""
    tally, rng = Tally(), np.random.default_rng(0)
    people = [sorted(each.iterdir()) for each in people_of(data / "regulars", group)]
    for owner, other in list(itertools.pairwise(people))[::every]:
        paths = door.enrols(owner), other[0]
        assert paths[0]
        faces = [face for path in paths if path and (face := door.sample(path).face)]
        photos, landmarks = [load_photo(path) for path in paths if path], [face.landmarks for face in faces]
        door.visits(map(door.verifier.analyze, morphed(photos, landmarks, np.linspace(0, 1, 50), rng)))
        for when, days in (("at once", 0), ("a year later", 365)):
            door.verifier.today += timedelta(days)
            for name, photos_of in (("the owner's", owner[1:]), ("the stranger's", other)):
                for passed in door.attempts(photos_of):
                    tally.add(f"{name} attempts after fifty slow steps, {when}", passed)
    return tally


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds the sets families, regulars, ages, days, door and webcam")
    parser.add_argument("bundle", type=Path)
    parser.add_argument("--group", choices=("dev", "eval"), default="eval")
    args = parser.parse_args()
    cv2.setNumThreads(1)
    print("these are let in")
    for measure in (relatives, regulars, children, ageing, slow_steps, strangers):
        print(measure(Door(Bundle.read(args.bundle)), args.data, args.group).table(), flush=True)


if __name__ == "__main__":
    main()
