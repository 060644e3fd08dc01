"""How the camera and the models are doing."""

from collections import Counter, defaultdict
from datetime import datetime

from starlette.responses import Response

from edge.web.admin.call import Call
from edge.web.admin.overview_pages import faults

_DAYS = 7
_DRIFT, _DRIFT_CAPTURES = 1.5, 30  # standard deviations from the calibration captures, and the captures to tell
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


def health(call: Call) -> Response:
    counts, totals = Counter[str](), defaultdict[str, float](float)
    by_hour: dict[int, Counter[str]] = defaultdict(Counter)
    for start, measure, count, total in call.site.store.health.recent(24 * _DAYS):
        counts[measure] += count
        totals[measure] += total
        by_hour[datetime.fromtimestamp(start).hour][measure] += count
    captures = counts["seconds"]
    drifts = []
    for name, words in _DRIFTS.items():
        seen, total = counts[f"drift {name}"], totals[f"drift {name}"]
        if seen >= _DRIFT_CAPTURES and abs(total / seen) > _DRIFT and words[total > 0]:
            drifts.append(words[total > 0])
    return call.page(
        "health.html",
        days=_DAYS,
        faults=faults(call),
        status=call.status,
        bundle=call.bundle,
        captures=captures,
        milliseconds=1000 * totals["seconds"] / max(captures, 1),
        causes=_causes(counts),
        hours=[(hour, each["seconds"], _causes(each)) for hour, each in sorted(by_hour.items())],
        drifts=drifts,
    )


def _causes(counts: Counter[str]) -> list[tuple[str, float]]:
    """Each hint's share of the captures, the commonest first."""
    hints = [(name, count) for name, count in counts.most_common() if name.startswith("hint ")]
    return [(name.removeprefix("hint "), count / counts["seconds"]) for name, count in hints]
