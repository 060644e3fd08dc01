"""Where alerts go."""

from starlette.responses import Response

from edge.errors import FacelatchError
from edge.site.alerts.targets import add_target, describe, remove_target, targets_of, try_targets
from edge.web.admin.call import Call


def listing(call: Call) -> Response:
    return call.page("alerts.html", targets=targets_of(call.site))


def change(call: Call) -> Response:
    if (number := call.number("remove")) is not None:
        remove_target(call.site, number)
        return call.done("/admin/alerts", f"Number {number} is removed.")
    if call.field("test"):
        if failed := [describe(target) for target, has_gone in try_targets(call.site) if not has_gone]:
            raise FacelatchError(
                f"the test did not reach number {'; '.join(failed)}: check the address and the network"
            )
        return call.done("/admin/alerts", "The test was sent.")
    target = add_target(call.site, call.field("url"), with_names=bool(call.field("names")))
    return call.done("/admin/alerts", f"Added number {describe(target)}.")
