"""Where alerts go."""

from starlette.responses import Response

from edge.errors import FacelatchError
from edge.site.alerts.book import book_of
from edge.site.alerts.targets import add_target, describe, remove_target, try_targets
from edge.web.admin.call import Call


def listing(call: Call) -> Response:
    return call.page("alerts.html", targets=book_of(call.site.store).targets)


def change(call: Call) -> Response:
    store = call.site.store
    if (number := call.number("remove")) is not None:
        remove_target(store, number)
        return call.done("/admin/alerts", f"Number {number} is removed.")
    if call.field("test"):
        if failed := [describe(target) for target, has_gone in try_targets(store) if not has_gone]:
            raise FacelatchError(
                f"the test did not reach number {'; '.join(failed)}: check the address and the network"
            )
        return call.done("/admin/alerts", "The test was sent.")
    target = add_target(store, call.field("url"), with_names=bool(call.field("names")))
    return call.done("/admin/alerts", f"Added number {describe(target)}.")
