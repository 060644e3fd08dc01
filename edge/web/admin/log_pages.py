"""The log, with filters and export."""

import codecs
from collections.abc import Iterator
from urllib.parse import urlencode

from starlette.responses import Response

from edge.access.events import ALARMS, VISITS, Event, Kind
from edge.dates import day_end, day_start
from edge.site.sharing.overview import standing_of
from edge.store.log_export import as_csv
from edge.store.log_filter import Filter, door_filter
from edge.web.admin import fields
from edge.web.admin.answers import download
from edge.web.admin.call import Call, site_of

_PAGE = 100
_FILTERS = ("person", "door", "kind", "outcome", "since", "since_time", "until", "until_time")
_KIND_WORDS = {Kind.ATTEMPT: "visit", Kind.VERIFY: "check away from the door"}
_AT_THE_DOOR = {Event.ACCEPT: "let in", Event.REJECT: "turned away"}
_OUTCOMES = (
    *(each for each in VISITS if each not in _AT_THE_DOOR),
    *(Event.PANEL_DENIED, Event.EXIT_BUTTON, Event.REMOTE_UNLOCK),
    *ALARMS,
    Event.OUT_OF_SERVICE,
)


def _filter(call: Call) -> Filter:
    """A check by command or API is an accept too, and opened no door. It is found by its kind."""
    person, kind, outcome = (call.field(name) or None for name in ("person", "kind", "outcome"))
    kind = kind or (Kind.ATTEMPT if outcome in _AT_THE_DOOR else None)
    since, until = fields.moment(call, "since", day_start), fields.moment(call, "until", day_end)
    door = door_filter(call.site.store.guard.door_names, call.field("door")) if call.field("door") else None
    return Filter(person, kind, outcome, since, until, door)


def entries(call: Call) -> Response:
    people, who = call.site.store.people, call.field("person")
    found = call.site.store.log.read(_filter(call), call.number("before"), _PAGE + 1)
    return call.page(
        "log.html",
        entries=found[:_PAGE],
        more=len(found) > _PAGE,
        query=urlencode({name: call.field(name) for name in _FILTERS if call.field(name)}),
        person=person.name if (person := people.get(who)) else who,
        nobody=bool(who) and not found and not people.meant_by(who),
        site=standing_of(call.site.store),
        doors=[("", "any"), *((each, each) for each in call.site.store.guard.door_names)],
        kinds=[("", "any"), *((kind, _KIND_WORDS.get(kind, kind)) for kind in Kind)],
        outcomes=[("", "any"), *_AT_THE_DOOR.items(), *((each, each) for each in _OUTCOMES)],
    )


def export(call: Call) -> Response:
    where = _filter(call)

    def lines() -> Iterator[bytes]:
        with site_of(call.host) as site:  # the call's own is closed by the time that this runs
            yield codecs.BOM_UTF8  # or a spreadsheet takes another encoding
            yield from map(str.encode, as_csv(site.store.log.matching(where)))

    return download(lines(), "door-log.csv", "text/csv")
