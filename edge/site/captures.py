"""How the door's captures have gone lately: their time, their hints, and their drift from the calibration."""

from collections import Counter, defaultdict
from datetime import datetime
from typing import NamedTuple

from edge.site.site import Site

_DRIFT = 1.5  # a mean has drifted at this many standard deviations from the calibration captures
_DRIFT_CAPTURES = 30  # it takes this many captures to tell
# For each measure, what a low and a high mean look like. Only the poor directions have words.
_DRIFTS = {
    "likeness": ("unlike the training faces in light or pose", None),
    "detail": ("more blurred", None),
    "noise": (None, "noisier"),
    "brightness": ("darker", "brighter"),
    "glare": (None, "more burnt out"),
    "imbalance": (None, "lit more from one side"),
    "turn": (None, "seen more from the side"),
    "size": ("smaller", None),
    "misfit": (None, "harder to find the eyes and mouth in"),
}

Causes = list[tuple[str, float]]  # each hint with its share of the captures, the commonest first


class Captures(NamedTuple):
    captures: int
    milliseconds: float  # the mean time of a capture
    causes: Causes
    hours: list[tuple[int, int, Causes]]  # each hour of the day, with its captures and their causes
    drifts: list[str]


def captures_of(site: Site, days: int) -> Captures:
    counts = Counter[str]()
    totals = defaultdict[str, float](float)
    by_hour: dict[int, Counter[str]] = defaultdict(Counter)
    for start, measure, count, total in site.store.health.recent(24 * days):
        counts[measure] += count
        totals[measure] += total
        by_hour[datetime.fromtimestamp(start).hour][measure] += count
    drifts = (_drift(name, counts[f"drift {name}"], totals[f"drift {name}"]) for name in _DRIFTS)
    return Captures(
        captures=counts["seconds"],
        milliseconds=1000 * totals["seconds"] / max(counts["seconds"], 1),
        causes=_causes(counts),
        hours=[(hour, each["seconds"], _causes(each)) for hour, each in sorted(by_hour.items())],
        drifts=[each for each in drifts if each],
    )


def _drift(measure: str, seen: int, total: float) -> str | None:
    if seen < _DRIFT_CAPTURES or abs(total / seen) <= _DRIFT:
        return None
    low, high = _DRIFTS[measure]
    return high if total > 0 else low


def _causes(counts: Counter[str]) -> Causes:
    hints = [(name, count) for name, count in counts.most_common() if name.startswith("hint ")]
    return [(name.removeprefix("hint "), count / counts["seconds"]) for name, count in hints]
