"""Enrols a person alone, in a drawn accessory, and sends strangers in the very same one."""

import argparse
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from edge import EnrolmentError, Sample, Verifier, load_photo
from edge.bundle.reader import Bundle
from edge.vision.wear import Accessory
from trainer.data.drawn_accessories import wearing
from trainer.workers import in_parallel


@dataclass(frozen=True)
class Shares:
    enrolled: float
    genuine: float  # accepted, of the enrolled
    strangers: float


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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder of two photos for each person")
    parser.add_argument("bundles", type=Path, nargs="+")
    args = parser.parse_args()
    for path in args.bundles:
        print(f"{path.name + ', %':24}{'enrolled':>10}{'genuine':>10}{'strangers':>11}")
        for accessory, each in strangers_in_one_item(Bundle.read(path), args.data, people=60, styles=6).items():
            print(f"{accessory:24}{100 * each.enrolled:10.0f}{100 * each.genuine:10.0f}{100 * each.strangers:11.2f}")


if __name__ == "__main__":
    main()
