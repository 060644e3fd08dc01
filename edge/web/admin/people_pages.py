"""Finding people, and changing one."""

import cv2
from msgspec import UNSET
from msgspec.structs import replace
from starlette.responses import Response

from edge.access.administrator import Role
from edge.access.groups import Group
from edge.access.merge import history_of
from edge.access.person import MAX_UNLOCK_SECONDS, Person
from edge.dates import end_text, start_text
from edge.errors import FacelatchError, StaleError, UnknownPersonError
from edge.site.changes import Changes
from edge.site.data_request import export_person
from edge.site.erasure import remains_of
from edge.site.invitations import invite
from edge.site.profile import profile_of
from edge.web.admin import fields
from edge.web.admin.answers import download
from edge.web.admin.call import Call
from edge.web.pages import sentence

_PAGE = 100


def listing(call: Call) -> Response:
    only = fields.group(call)
    total = call.site.roster.count(call.field("q"), only)
    start = min(call.number("start") or 0, max(total - 1, 0) // _PAGE * _PAGE)
    people = call.site.roster.listed(call.field("q"), _PAGE, start, only)
    return call.page(
        "people.html",
        people=people,
        total=total,
        start=start,
        page_size=_PAGE,
        groups=[(each, each) for each in Group],
        schedules=fields.schedule_choices(call),
        face_alone=call.host.config.unlocks_by_face_alone,
    )


def person_of(call: Call) -> Person:
    if person := call.site.roster.by_id(call.field("id")):
        return person
    raise UnknownPersonError("there is no such person: they may have been erased")


def person_as_shown(call: Call) -> Person:
    """Gives the person of a form, which must have been filled in on their latest revision."""
    person = call.site.roster.by_id(call.field("id"))
    if person is None:
        raise StaleError("this person was changed meanwhile: they have been erased, and nothing was written")
    if person.revision != call.number("revision"):
        raise StaleError(f"{person.name} was changed meanwhile, and nothing was written: reload the page to see how")
    return person


def details(call: Call) -> Response:
    stored = person_of(call)
    person = call.site.roster.describe(stored)
    profile = profile_of(call.site, person.id)
    return call.page(
        "person.html",
        person=person,
        **profile._asdict(),
        disputed=history_of(stored).disputed,
        unknown=call.site.log.last_unknown_badge(),
        schedules=fields.schedule_choices(call, person),
        doors=call.site.door_names,
        since=fields.shown(person.since, start_text),
        until=fields.shown(person.until, end_text),
        badge_only_until=fields.shown(person.badge_only_until, end_text),
        face_alone=call.host.config.unlocks_by_face_alone,
        longest_unlock=MAX_UNLOCK_SECONDS,
        thresholds=_thresholds(call, person.id) if profile.faring.visits else None,
    )


def _thresholds(call: Call, person: str) -> dict[str, object] | None:
    bundle = call.bundle
    calibration = bundle and bundle.manifest.calibration
    # A paper's system may have such a threshold, and no bar can show it.
    if not calibration or calibration.threshold <= 0:
        return None
    learnt = call.site.models.acquaintance(person)
    threshold = calibration.threshold
    own = learnt.own_threshold(threshold, call.site.clock.today) if learnt else threshold
    return {"of_the_bundle": threshold, "own": own, "is_learnt": learnt is not None}


def photo(call: Call) -> Response:
    regions = call.site.roster.photos_of(person_of(call).id)
    number = call.number("number") or 0
    if number >= len(regions):
        raise UnknownPersonError("there is no such photo")
    return Response(cv2.imencode(".jpg", regions[number].pixels)[1].tobytes(), media_type="image/jpeg")


def data(call: Call) -> Response:
    person = person_of(call)
    content = export_person(call.site, person.id)
    return download([content], f"person-{person.id}.zip", "application/zip")


def change(call: Call) -> Response:
    """Whichever button is pressed, all that was edited is saved with it, or nothing is."""
    roster = call.site.roster
    action = call.field("action")
    with call.site.transaction():
        before = person_as_shown(call)
        if action == "erase":
            roster.erase(before.id)
            copies = "".join(f" {sentence(each)}" for each in remains_of(call.site, before))
            return call.done("/admin/people", f"{before.name} and their face data are erased.{copies}")
        changes = _changes(call, before)
        after = roster.update(before.id, changes, whole_form=True)
        if changes.since is not UNSET or changes.until is not UNSET:
            call.site.clock.vouch()
        saved = [*roster.differences(before, after), *_change_pin(call, after)]
        if action == "invite":
            call.session.codes = invite(call.site, [before.id])
            return call.done("/admin/codes", f"Saved: {'; '.join(saved)}." if saved else "")
        if action == "forget-visits":
            call.site.attempts.forget_visits(before)
            saved.append("visits forgotten")
        if action == "keep":
            saved.append("the conflict is settled")
        if action == "clear-lockout":
            roster.clear_lockout(before.id)
            saved.append("lockout cleared")
    notice = f"Saved: {'; '.join(saved)}." if saved else "Nothing had changed."
    return call.done(f"/admin/person?id={before.id}", notice)


def _changes(call: Call, person: Person) -> Changes:
    seconds = call.number("unlock_seconds")
    if seconds is None and call.field("unlock_seconds"):
        raise FacelatchError("give the unlock in whole seconds, or leave it empty")
    kept = [each for each in person.badges if each not in call.form.getlist("revoke")]
    return replace(
        fields.hours(call, call.site.roster.describe(person)),
        name=call.field("name"),
        external_id=call.field("external_id") or None,
        badges=[*kept, *filter(None, (call.field("badge"), call.field("assign")))],
        disabled={"disable": True, "enable": False, "keep": person.disabled}.get(call.field("action"), UNSET),
        head_turn=not call.field("no_head_turn"),
        lockdown_pass=bool(call.field("lockdown_pass")) if call.has_role(Role.ADMIN) else UNSET,
        unlock_seconds=seconds,
        consent=call.field("consent") or None,
        training=bool(call.field("training")),
    )


def _change_pin(call: Call, person: Person) -> list[str]:
    """Says what it did."""
    pin = call.field("pin")
    alone = call.field("action") == "pin-alone"
    if pin and call.field("remove_pin"):
        raise FacelatchError("give a new PIN or remove it, not both")
    if pin or alone:
        call.site.roster.set_pin(person.id, pin, keep_face=bool(person.face) and not alone)
        return ["PIN set", "face erased"] if alone else ["PIN set"]
    if call.field("remove_pin"):
        call.site.roster.set_pin(person.id, None)
        return ["PIN removed"]
    return []
