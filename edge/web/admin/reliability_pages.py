"""The choice of T_R, beside what it costs."""

import math

from starlette.responses import Response

from edge.bundle.manifest import Calibration
from edge.config import t_r_in_force
from edge.errors import FacelatchError
from edge.site.preferences import HIGHEST_T_R, require_usable_t_r
from edge.web.admin.call import Call


def curve(call: Call) -> Response:
    calibration = _calibration(call)
    config = call.host.config
    forced = call.kiosk.connection.t_r if call.kiosk else None
    return call.page(
        "reliability.html",
        calibration=calibration,
        default=t_r_in_force(calibration, config),
        t_r=t_r_in_force(calibration, config, forced, call.site.preferences.t_r),
        forced=forced is not None,
        highest=HIGHEST_T_R,
        place=_place,
    )


def set_t_r(call: Call) -> Response:
    t_r = None
    if not call.field("reset"):
        try:
            t_r = float(call.field("t_r").replace(",", "."))
        except ValueError:
            raise FacelatchError(f"T_R is a number from 0 to {HIGHEST_T_R}") from None
        require_usable_t_r(_calibration(call), t_r)
    call.site.preferences.set_t_r(t_r)
    return call.done("/admin/reliability", f"Saved: T_R is {'the default' if t_r is None else format(t_r, 'g')}.")


def _calibration(call: Call) -> Calibration:
    if (bundle := call.bundle) is None or bundle.manifest.calibration is None:
        raise FacelatchError("the door's models are not loaded: see the overview")
    return bundle.manifest.calibration


def _place(t_r: float) -> float:
    """Gives a place along the chart, from 0 to 1. Each further nine takes the same room."""
    return math.log(1 - min(t_r, HIGHEST_T_R)) / math.log(1 - HIGHEST_T_R)
