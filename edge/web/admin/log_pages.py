"""The log, with filters and export."""

import codecs
from collections.abc import Iterator
from urllib.parse import urlencode

from starlette.responses import Response

from edge.access.events import Event, Kind
from edge.site.log_search import Search, actors_in, doors_in
from edge.site.sharing.overview import standing_of
from edge.store.log_export import as_csv
from edge.store.log_filter import Filter
from edge.store.log_results import Result
from edge.web.admin import fields
from edge.web.admin.answers import download
from edge.web.admin.call import Call, site_of

_PAGE = 100
_AS_TYPED = ("person", "kind", "outcome", "door", "actor")
_FILTERS = (*_AS_TYPED, "since", "since_time", "until", "until_time")


def _filter(call: Call) -> Filter:
    period = {name: fields.moment_text(call, name) for name in ("since", "until")}
    return Search(**{name: call.field(name) for name in _AS_TYPED}, **period).as_filter(call.site.store)


def entries(call: Call) -> Response:
    store, who = call.site.store, call.field("person")
    found = store.log.read(_filter(call), call.number("before"), _PAGE + 1)
    doors = doors_in(store)
    return call.page(
        "log.html",
        entries=found[:_PAGE],
        more=len(found) > _PAGE,
        query=urlencode({name: call.field(name) for name in _FILTERS if call.field(name)}),
        person=person.name if (person := store.people.get(who)) else who,
        nobody=bool(who) and not found and not store.people.meant_by(who),
        site=standing_of(store),
        here=store.guard.own_name or "here",
        several=bool(set(doors) - set(store.guard.door_names[:1])),
        doors=_choices(call, "door", doors),
        actors=_choices(call, "actor", actors_in(store)),
        kinds=_choices(call, "kind", list(Kind)),
        outcomes=_choices(call, "outcome", [*Result, *sorted(Event, key=str.lower)]),
    )


def _choices(call: Call, name: str, known: list[str]) -> list[tuple[str, str]]:
    """Whatever the address asks for is among them, so that the form shows the filter that is in force."""
    return [("", "any"), *((each, each) for each in dict.fromkeys([*known, call.field(name)]) if each)]


def export(call: Call) -> Response:
    where = _filter(call)

    def lines() -> Iterator[bytes]:
        with site_of(call.host) as site:  # the call's own is closed by the time that this runs
            yield codecs.BOM_UTF8  # or a spreadsheet takes another encoding
            yield from map(str.encode, as_csv(site.store.db, site.store.log.matching(where)))

    return download(lines(), "door-log.csv", "text/csv")
