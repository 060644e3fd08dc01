"""Progress bars, drawn only on a terminal, and notes, which go to standard error everywhere."""

import sys
from collections.abc import Iterable, Iterator
from typing import TypeVar

from tqdm import tqdm

T = TypeVar("T")


def progress(items: Iterable[T], doing: str, total: int | None = None, unit: str = "photo") -> Iterator[T]:
    yield from tqdm(items, doing, total, unit=unit, leave=False, disable=None)


def note(message: str) -> None:
    tqdm.write(message, file=sys.stderr)
