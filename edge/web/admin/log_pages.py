"""The log, with filters and export."""

import codecs
from collections.abc import Iterator
from urllib.parse import urlencode

from starlette.responses import Response

from edge.access.entries import Result
from edge.access.events import Event, Kind
from edge.site.log_search import Search
from edge.site.sharing.status import status_of
from edge.web.admin import fields
from edge.web.admin.answers import download
from edge.web.admin.call import Call, site_of

_PAGE = 100
_AS_TYPED = ("person", "kind", "outcome", "door", "actor")
_FILTERS = (*_AS_TYPED, "since", "since_time", "until", "until_time")


def _search(call: Call) -> Search:
    period = {name: fields.moment_text(call, name) for name in ("since", "until")}
    return Search(**{name: call.field(name) for name in _AS_TYPED}, **period)


def entries(call: Call) -> Response:
    found = call.site.log.search(_search(call), _PAGE, call.number("before"))
    doors, actors = call.site.log.choices()
    person = call.site.roster.by_id(call.field("person"))
    status = status_of(call.site)
    own_name = call.site.door_names[:1]
    return call.page(
        "log.html",
        entries=found.entries,
        older=found.next,
        query=urlencode({name: call.field(name) for name in _FILTERS if call.field(name)}),
        person=person.name if person else call.field("person"),
        nobody=found.matches_nobody,
        site=status.standing if status else None,
        here=own_name[0] if own_name else "here",
        several=bool(set(doors) - set(own_name)),
        doors=_choices(call, "door", doors),
        actors=_choices(call, "actor", actors),
        kinds=_choices(call, "kind", list(Kind)),
        outcomes=_choices(call, "outcome", [*Result, *sorted(Event, key=str.lower)]),
    )


def _choices(call: Call, name: str, known: list[str]) -> list[tuple[str, str]]:
    """Whatever the address asks for is among them, so that the form shows the filter that is in force."""
    return [("", "any"), *((each, each) for each in dict.fromkeys([*known, call.field(name)]) if each)]


def export(call: Call) -> Response:
    search = _search(call)
    call.site.log.search(search, limit=0)  # a bad one must be refused before the download begins

    def lines() -> Iterator[bytes]:
        with site_of(call.host) as site:  # the call's own is closed by the time that this runs
            yield codecs.BOM_UTF8  # or a spreadsheet takes another encoding
            yield from map(str.encode, site.log.as_csv(search))

    return download(lines(), "door-log.csv", "text/csv")
