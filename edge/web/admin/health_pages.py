"""How the camera and the models are doing."""

from starlette.responses import Response

from edge.site.captures import captures_of
from edge.site.health import health_of
from edge.web.admin.call import Call
from edge.web.admin.overview_pages import faults

_DAYS = 7


def health(call: Call) -> Response:
    return call.page(
        "health.html",
        days=_DAYS,
        faults=faults(call, health_of(call.site)),
        status=call.status,
        bundle=call.bundle,
        **captures_of(call.site, _DAYS)._asdict(),
    )
