"""Enrols a person alone, in a drawn accessory, and sends strangers in the very same one.

With --sets, it also counts the real masks that are seen, and the bare faces that are refused as covered.
"""

import argparse
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from edge import EnrolmentError, Hint, Sample, Verifier, load_photo
from edge.bundle.reader import Bundle
from edge.vision.wear import Accessory
from trainer.data.drawn_accessories import wearing
from trainer.data.masks import MaskPhoto, read_masks
from trainer.data.read import read_data
from trainer.workers import in_parallel

_SEEN = 0.5  # of Quality.covered


@dataclass(frozen=True)
class Shares:
    enrolled: float
    genuine: float  # accepted, of the enrolled
    strangers: float


@dataclass(frozen=True)
class Count:
    some: int
    of: int

    @classmethod
    def among(cls, cases: Sequence[bool]) -> "Count":
        return cls(sum(cases), len(cases))

    @property
    def share(self) -> float:
        return self.some / max(self.of, 1)

    def __str__(self) -> str:
        return f"{self.some:5} of {self.of:5}{self.share:8.1%}"


@dataclass(frozen=True)
class RealMasks:
    enrolled: Count  # of all masked photos
    seen: Count  # of those that have a face
    owners_rejected: Count  # finally, at one masked capture, after enrolling bare


def _visits(style: tuple[Accessory, int], bundle: Bundle, people: list[list[Path]]) -> tuple[int, int, int]:
    accessory, seed = style
    verifier = Verifier(bundle)

    def worn(path: Path) -> Sample:
        bare = verifier.analyze(load_photo(path))
        return verifier.analyze(wearing(bare.face, [accessory], seed)) if bare.face else bare

    visitors, enrolled, genuine, strangers = [worn(second) for _, second, *_ in people], 0, 0, 0
    for person, (first, *_) in enumerate(people):
        with suppress(EnrolmentError):
            verifier.enroll("owner", [worn(first)])
            accepted = [verifier.verify("owner", [each]).outcome == "accept" for each in visitors]
            enrolled, genuine, strangers = enrolled + 1, genuine + accepted.pop(person), strangers + sum(accepted)
    return enrolled, genuine, strangers


def strangers_in_one_item(bundle: Bundle, root: Path, people: int, styles: int) -> dict[Accessory, Shares]:
    photos = [sorted(folder.iterdir()) for folder in sorted(root.iterdir()) if folder.is_dir()][:people]
    items = [(accessory, seed) for accessory in Accessory for seed in range(styles)]
    counts = np.reshape(list(in_parallel(_visits, items, "accessories", bundle, photos)), (-1, styles, 3)).sum(axis=1)
    return {
        accessory: Shares(
            enrolled / styles / len(photos), *np.divide([genuine, strangers / (len(photos) - 1)], max(enrolled, 1))
        )
        for accessory, (enrolled, genuine, strangers) in zip(Accessory, counts.tolist(), strict=True)
    }


def real_masks(bundle: Bundle, photos: Sequence[MaskPhoto]) -> RealMasks:
    analyze = Verifier(bundle).analyze
    masked = [(each.person, analyze(load_photo(each.path))) for each in photos if each.masked]
    rejected = []
    for bare in (each for each in photos if not each.masked):
        verifier = Verifier(bundle)
        with suppress(EnrolmentError):
            verifier.enroll("owner", [analyze(load_photo(bare.path))])
            own = [sample for person, sample in masked if person == bare.person]
            rejected += [verifier.verify("owner", [sample]).outcome == "reject" for sample in own]
    return RealMasks(
        Count.among([sample.enrolment_fault is None for _, sample in masked]),
        Count.among([sample.quality.covered > _SEEN for _, sample in masked if sample.quality]),
        Count.among(rejected),
    )


def refused_as_covered(bundle: Bundle, paths: Sequence[Path]) -> Count:
    """At enrolment, which is stricter than a visit."""
    analyze = Verifier(bundle).analyze
    return Count.among([analyze(load_photo(path)).enrolment_fault == Hint.FACE_COVERED for path in paths])


def unmasked_photos(sets: Path, group: str) -> dict[str, list[Path]]:
    """By set. Where a set has no groups, every second person or family is in `eval`. A few wear real sunglasses."""

    def half(folder: str, pattern: str) -> list[Path]:
        folders = sorted(each for each in (sets / folder).iterdir() if each.is_dir())
        owners = [each.name.partition("-")[0] for each in folders]  # A family's folders are FAMILY-MEMBER.
        chosen = sorted(set(owners))[1 if group == "eval" else 0 :: 2]
        kept = [each for each, owner in zip(folders, owners, strict=True) if owner in chosen]
        return [path for each in kept for path in sorted(each.glob(pattern))]

    days, door = (getattr(read_data(sets / name).protocol(), group) for name in ("days", "door"))
    return {
        "masks, bare": [each.path for each in read_masks(sets / "masks", group) if not each.masked],
        "screens, live": half("screens", "live.jpg"),
        "days": [photo.path for each in days.enrolments for photo in each.photos] + [each.path for each in days.probes],
        "door, controlled": [each.path for each in door.probes if each.condition == "controlled"],
        "door, simulated poor": [each.path for each in door.probes if each.condition != "controlled"],
        "webcam, live": half("webcam/live", "*/*.jpg"),
        **{name: half(name, "**/*.jpg") for name in ("regulars", "ages", "families", "turns")},
    }


def _print_real(bundle: Bundle, sets: Path, group: str) -> None:
    found = real_masks(bundle, read_masks(sets / "masks", group))
    print(f"real masks, {group}")
    print(f"  {'enrolled':22}{found.enrolled}")
    print(f"  {'seen as covered':22}{found.seen}")
    print(f"  {'owners rejected':22}{found.owners_rejected}")
    print(f"refused as covered, {group}")
    for name, paths in unmasked_photos(sets, group).items():
        print(f"  {name:22}{refused_as_covered(bundle, paths)}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder of two photos for each person")
    parser.add_argument("bundles", type=Path, nargs="+")
    parser.add_argument("--sets", type=Path, metavar="DIR", help="holds masks, screens, days and the other sets")
    parser.add_argument("--group", choices=("dev", "eval"), default="eval", help="of --sets; dev's masks trained")
    args = parser.parse_args()
    for path in args.bundles:
        bundle = Bundle.read(path)
        print(f"{path.name + ', %':24}{'enrolled':>10}{'genuine':>10}{'strangers':>11}")
        for accessory, each in strangers_in_one_item(bundle, args.data, people=60, styles=6).items():
            print(f"{accessory:24}{100 * each.enrolled:10.0f}{100 * each.genuine:10.0f}{100 * each.strangers:11.2f}")
        if args.sets:
            _print_real(bundle, args.sets, args.group)


if __name__ == "__main__":
    main()
