"""Takes a bundle, with its shipped thresholds, to other people and another camera.

Each seeded draw enrols a few people from the first half of their photos, at most five. Everybody else is a
stranger who claims each of them. Attempts are three photos where a person has that many.
"""

import argparse
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from edge import EnrolmentWarning, Sample, Verifier, load_photo
from edge.bundle import Bundle
from edge.matching.analyzer import Analyzer
from edge.matching.policy import MAX_CAPTURES
from edge.vision.albums import is_photo

DRAWS = 20


@dataclass(frozen=True)
class Site:
    """Shares of the attempts that opened the door."""

    strangers: float
    colleagues: float
    genuine_captures: float  # a single photo
    genuine_attempts: float


def read_people(root: Path, bundle: Bundle) -> list[list[Sample]]:
    analyzer = Analyzer(bundle)
    folders = sorted(each for each in root.iterdir() if each.is_dir())
    return [[analyzer.analyze(load_photo(p)) for p in sorted(filter(is_photo, f.iterdir()))] for f in folders]


def visit(bundle: Bundle, people: Sequence[list[Sample]], enrolled: int) -> Site:
    opened: dict[str, list[bool]] = {name: [] for name in Site.__dataclass_fields__}
    for seed in range(DRAWS):
        door = Verifier(bundle)
        chosen = np.random.default_rng(seed).permutation(len(people))[:enrolled]
        for index in chosen:
            with warnings.catch_warnings(action="ignore", category=EnrolmentWarning):
                door.enroll(str(index), people[index][: min(len(people[index]) // 2, 5)])
        for index, photos in enumerate(people):
            probes = photos[min(len(photos) // 2, 5) :] if index in chosen else photos
            attempts = [(probes + probes)[i : i + min(len(probes), MAX_CAPTURES)] for i in range(len(probes))]
            for claim in chosen:
                kind = "genuine_attempts" if claim == index else "colleagues" if index in chosen else "strangers"
                opened[kind] += [door.verify(str(claim), each).outcome == "accept" for each in attempts]
            if index in chosen:
                opened["genuine_captures"] += [door.verify(str(index), [each]).outcome == "accept" for each in probes]
    return Site(*(sum(each) / len(each) if each else np.nan for each in opened.values()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder of photos for each person")
    parser.add_argument("bundles", type=Path, nargs="+")
    args = parser.parse_args()
    print(
        f"{'% accepted':20}{'enrolled':>9}{'strangers':>11}{'colleagues':>12}{'genuine captures':>18}{'attempts':>10}"
    )
    for path in args.bundles:
        bundle = Bundle.read(path)
        people = read_people(args.data, bundle)
        for enrolled in (1, 3, 10):
            site = visit(bundle, people, enrolled)
            impostors = f"{100 * site.strangers:11.3f}{100 * site.colleagues:12.3f}"
            genuine = f"{100 * site.genuine_captures:18.1f}{100 * site.genuine_attempts:10.1f}"
            print(f"{path.name:20}{enrolled:9}{impostors}{genuine}", flush=True)


if __name__ == "__main__":
    main()
