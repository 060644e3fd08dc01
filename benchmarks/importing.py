"""Times `people import` beside the analysis of its photos alone, on one thread.

A data set has too few people for a large site, so each further person is a mosaic of four: the left and right of the
upper and lower half of the face. Rows that the import refuses, such as look-alikes, are left out beforehand.
The rows are shuffled, so that every size has the same share of mosaics. The peak of memory counts only in a second
run, which finds the photos made.
"""

import argparse
import resource
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from edge import Site, Verifier, load_photo
from edge.arrays import Array
from edge.sheets import csv_lines
from edge.site.importing.plan import plan_import

_SPARE = 1.25  # candidates for each person that is needed
_SEAM = 6  # pixels over which two faces are blended


def faces(data: Path) -> Iterator[Array]:
    """The first photo of each person, then mosaics. The photos must be of one size, with the face in the middle."""
    photos = [load_photo(min(folder.iterdir())) for folder in sorted(data.iterdir()) if folder.is_dir()]
    yield from photos
    height, width = photos[0].shape[:2]
    lower = np.clip((np.arange(height) - 0.54 * height) / _SEAM + 0.5, 0, 1).astype(np.float32)[:, None, None]
    right = np.clip((np.arange(width) - 0.5 * width) / _SEAM + 0.5, 0, 1).astype(np.float32)[None, :, None]
    for seed in count():
        a, b, c, d = (photos[i] for i in np.random.default_rng(seed).choice(len(photos), 4, replace=False))
        yield ((a * (1 - right) + b * right) * (1 - lower) + (c * (1 - right) + d * right) * lower).astype(np.uint8)


def write_roster(path: Path, numbers: list[int]) -> Path:
    header = ["id", "name", "badge", "schedule", "until", "photo", "consent"]
    rows = [[n, f"member {n}", 100_000 + n, "members", "2099-12-31", f"{n}.jpg", "signed form"] for n in numbers]
    path.write_text(csv_lines([header, *rows], "\n"))
    return path


@contextmanager
def new_site(bundle: Path | None) -> Iterator[Site]:
    with TemporaryDirectory(dir="/var/tmp") as state, Site.open(state, bundle=bundle) as site:
        site.schedules.set("members", "Mon-Fri 08:00-18:00")
        yield site


def accepted(data: Path, folder: Path, bundle: Path | None, people: int) -> list[int]:
    """The numbers of photos that make a roster without faults. They are kept in the folder for the next run."""
    if not (kept := folder / f"accepted-{people}.txt").exists():
        numbers = np.random.default_rng(0).permutation(int(people * _SPARE)).tolist()
        for number, face in enumerate(islice(faces(data), len(numbers))):
            cv2.imwrite(str(folder / f"{number}.jpg"), face)
        with new_site(bundle) as site, plan_import(site, write_roster(folder / "all.csv", numbers)) as plan:
            refused = {numbers[fault.row - 2] for fault in plan.faults if fault.row}
        kept.write_text(" ".join(str(number) for number in numbers if number not in refused))
    return [int(number) for number in kept.read_text().split()][:people]


def measure(folder: Path, bundle: Path | None, numbers: list[int]) -> None:
    verifier, start = Verifier.load(bundle), time.process_time()
    for number in numbers:
        verifier.analyze(load_photo(folder / f"{number}.jpg"))
    analysis = time.process_time() - start
    roster = write_roster(folder / "members.csv", numbers)
    with new_site(bundle) as site:
        start, wall = time.process_time(), time.perf_counter()
        with plan_import(site, roster) as plan:
            locked = time.perf_counter()
            plan.apply()
            locked = time.perf_counter() - locked
        first, wall, start = time.process_time() - start, time.perf_counter() - wall, time.process_time()
        with plan_import(site, roster) as plan:
            plan.apply()
        second = time.process_time() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(
        f"{len(numbers):,} people, in processor time: analysis alone {analysis:.1f} s, import {first:.1f} s "
        f"({first / analysis:.2f} times), again {second:.1f} s. By the clock: import {wall:.1f} s, "
        f"store locked {locked:.1f} s. Peak memory so far {peak:.0f} MB",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder of photos for each person")
    parser.add_argument("folder", type=Path, help="for the roster and its photos; one for each bundle")
    parser.add_argument("--bundle", type=Path, help="default: the starter")
    parser.add_argument("--people", type=int, nargs="+", default=[1000, 10_000, 1000], help="a repeat shows drift")
    args = parser.parse_args()
    cv2.setNumThreads(1)
    threadpool_limits(1)
    args.folder.mkdir(parents=True, exist_ok=True)
    numbers = accepted(args.data, args.folder, args.bundle, max(args.people))
    for people in args.people:
        measure(args.folder, args.bundle, numbers[:people])


if __name__ == "__main__":
    main()
