"""How the door is doing, and the choice of T_R."""

from collections import Counter, defaultdict
from datetime import datetime

from starlette.responses import Response

from edge.config import t_r_in_force
from edge.errors import FacelatchError
from edge.web.admin.call import Call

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


def overview(call: Call) -> Response:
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
    status = call.status
    return call.page(
        "health.html",
        days=_DAYS,
        faults=[*status.state.faults, *status.reader_faults] if status else [],
        frame=status and status.frame,
        door=status and status.door,
        bundle=call.bundle,
        clock_is_sound=call.site.clock.now().trusted,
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


def reliability(call: Call) -> Response:
    bundle = call.bundle
    if bundle is None or bundle.manifest.calibration is None:
        raise FacelatchError("the door's models are not loaded: see the health page")
    calibration = bundle.manifest.calibration
    default = t_r_in_force(calibration, call.host.config)
    t_r = t_r_in_force(calibration, call.host.config, call.site.preferences.t_r)
    return call.page("reliability.html", calibration=calibration, default=default, t_r=t_r)


def set_t_r(call: Call) -> Response:
    try:
        t_r = None if call.field("reset") else float(call.field("t_r").replace(",", "."))
    except ValueError:
        t_r = -1
    if t_r is not None and not 0 <= t_r <= 0.99:
        raise FacelatchError("T_R must be a number from 0 to 0.99")
    call.site.preferences.set_t_r(t_r)
    return call.done("/admin/reliability", "Saved. The door uses it from the next attempt.")
