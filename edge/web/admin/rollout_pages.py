"""Rolling out: changes to many people at once, their codes, and the faces that they have enrolled."""

import codecs

from starlette.responses import Response

from edge.access.groups import Group
from edge.access.person import Person
from edge.dates import day_end
from edge.errors import FacelatchError, StaleError
from edge.site.changes import Changes
from edge.site.invitations import (
    DAYS,
    MAX_CONSENT_TEXT,
    Code,
    approve_face,
    codes_as_csv,
    invite,
    remove_face,
    set_terms,
    terms_of,
    why_not_invited,
)
from edge.site.rollout import Rollout
from edge.web.admin import fields
from edge.web.admin.answers import download
from edge.web.admin.call import Call
from edge.web.admin.people_pages import person_as_shown
from edge.web.kiosk.prompts import read_language

_NEW_FACES = 50  # this many are shown at a time


def overview(call: Call) -> Response:
    return call.page(
        "rollout.html",
        rollout=Rollout.of(call.site),
        new_faces=call.site.roster.everyone(limit=_NEW_FACES, only=Group.NEW_FACE),
        rules=terms_of(call.site),
        default_text=read_language(call.host.config.screen.language).prompts["consent"][1],
        longest_text=MAX_CONSENT_TEXT,
    )


def change_terms(call: Call) -> Response:
    set_terms(call.site, call.field("consent_text"), faces_wait=bool(call.field("faces_wait")))
    return call.done("/admin/rollout", "Saved.")


def review(call: Call) -> Response:
    with call.site.transaction():
        keeps = call.field("verdict") == "keep"
        person = (approve_face if keeps else remove_face)(call.site, person_as_shown(call).id)
    return call.done("/admin/rollout", f"The face of {person.name} is {'kept' if keeps else 'removed'}.")


def change_many(call: Call) -> Response:
    """Changes all of them or none."""
    with call.site.transaction():
        people = _chosen(call)
        action = call.field("action")
        if action == "invite":
            return _invite(call, people)
        changes = _changes(call, action)
        changed = sum(call.site.roster.update(each.id, changes).revision != each.revision for each in people)
    faces = sum(each.has_face for each in people) if action == "badge-alone" else 0
    passed_over = f" {faces} with a face were passed over." if faces else ""
    return call.done("/admin/people", f"Changed {changed} of {len(people)}.{passed_over}")


def _chosen(call: Call) -> list[Person]:
    roster = call.site.roster
    if call.field("everybody"):
        people = roster.everyone(call.field("q"), only=fields.group(call))
        if len(people) != call.number("everybody"):
            raise StaleError("the list has changed meanwhile, and nothing was written: reload the page")
    else:
        people = [person for each in call.form.getlist("person") if (person := roster.by_id(str(each)))]
    if not people:
        raise FacelatchError("tick at least one person")
    return people


def _changes(call: Call, action: str) -> Changes:
    if action in ("badge-alone", "last-day") and not call.field("day"):
        raise FacelatchError("give the last day")
    match action:
        case "badge-alone":
            return Changes(badge_only_until=day_end(call.field("day")))
        case "no-badge-alone":
            return Changes(badge_only_until=None)
        case "last-day":
            return Changes(until=day_end(call.field("day")))
        case "schedule" if call.field("schedule"):
            return Changes(schedule=call.field("schedule"))
        case "disable" | "enable":
            return Changes(disabled=action == "disable")
    raise FacelatchError("choose what to do, and for a schedule which one")


def _invite(call: Call, people: list[Person]) -> Response:
    if not (wanted := [each.id for each in people if not why_not_invited(each)]):
        raise FacelatchError("a code is for somebody with a badge and without a face, and none of these is")
    call.session.codes = invite(call.site, wanted, DAYS)
    passed_over = len(people) - len(wanted)
    return call.done(
        "/admin/codes", f"{passed_over} with a face or without a badge were passed over." if passed_over else ""
    )


def codes(call: Call) -> Response:
    return call.page("codes.html", codes=_codes(call))


def codes_csv(call: Call) -> Response:
    return download([codecs.BOM_UTF8, codes_as_csv(_codes(call)).encode()], "codes.csv", "text/csv")


def _codes(call: Call) -> list[Code]:
    """This administrator's last, but for those that no longer work."""
    still_valid = [
        each
        for each in call.session.codes
        if (now := call.site.roster.by_id(each.person.id)) and now.invitation == each.person.invitation
    ]
    if not still_valid:
        raise FacelatchError(
            "codes are shown only to whoever made them, until they sign out: invite those people again"
        )
    return still_valid
