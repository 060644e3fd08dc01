"""The log, with filters and export."""

from collections.abc import Iterator
from urllib.parse import urlencode

from starlette.responses import Response, StreamingResponse

from edge.dates import day_end, day_start
from edge.store.audit import Filter
from edge.store.log_export import as_csv
from edge.web.admin.call import Call, site_of

_PAGE = 100
_FILTERS = ("person", "kind", "outcome", "since", "until")


def _filter(call: Call) -> Filter:
    person, kind, outcome, since, until = (call.field(name) or None for name in _FILTERS)
    return Filter(person, kind, outcome, day_start(since) if since else None, day_end(until) if until else None)


def entries(call: Call) -> Response:
    found = call.site.store.log.read(_filter(call), call.number("before"), _PAGE + 1)
    query = urlencode({name: call.field(name) for name in _FILTERS if call.field(name)})
    return call.page("log.html", entries=found[:_PAGE], query=query, more=len(found) > _PAGE)


def export(call: Call) -> Response:
    where = _filter(call)

    def lines() -> Iterator[str]:
        with site_of(call.host) as site:  # the call's own is closed by the time that this runs
            yield "\ufeff"  # tells a spreadsheet that it is UTF-8
            yield from as_csv(site.store.log.matching(where))

    return StreamingResponse(lines(), 200, {"content-disposition": 'attachment; filename="door-log.csv"'}, "text/csv")
