"""How much a caller may ask for."""

import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from edge.web.api.problems import too_many

MAX_JSON_BYTES = 64 * 2**10
MAX_JSON_DEPTH = 8
MAX_PAGE = 1000
MAX_STREAMS = 16  # streams may have this many of the 64 connections that an address takes
MAX_HELD_BYTES = 128 * 2**20  # all the requests that are under way may hold this much
STALL_SECONDS = 30  # a body may pause this long
READ_TRACE_SECONDS = 3600
REFUSAL_TRACE_SECONDS = 600  # this and the one above are the times between the log's entries of the same thing
TOKEN_BURST = 50_000
TOKEN_PER_SECOND = 100
BAD_TOKEN_BURST = 10_000
BAD_TOKEN_PER_SECOND = 10


class Rate:
    """A bucket for each key, which holds `burst` requests and fills again at an even pace."""

    def __init__(self, what: str, burst: int, per_second: float, clock: Callable[[], float] = time.monotonic) -> None:
        self._what = what
        self._burst = burst
        self._per_second = per_second
        self._clock = clock
        self._guard = threading.Lock()
        self._buckets: dict[str, tuple[float, float]] = {}  # what was left, and when

    def spend(self, key: str = "") -> None:
        with self._guard:
            now = self._clock()
            left, then = self._buckets.get(key, (self._burst, now))
            left = min(left + (now - then) * self._per_second, self._burst)
            if left < 1:
                limit = f"the limit is {self._burst} at once, then {self._per_second:g} a second"
                raise too_many(f"too many {self._what}: {limit}", math.ceil((1 - left) / self._per_second))
            self._buckets[key] = left - 1, now


class Allowance:
    """A limited amount of something that requests hold while they last."""

    def __init__(self, what: str, total: int) -> None:
        self._what = what
        self._free = total
        self._guard = threading.Lock()

    @contextmanager
    def holding(self, amount: int) -> Iterator[None]:
        with self._guard:
            if amount > self._free:
                raise too_many(f"too many {self._what} at once", 5)
            self._free -= amount
        try:
            yield
        finally:
            with self._guard:
                self._free += amount
