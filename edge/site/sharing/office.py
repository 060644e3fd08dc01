"""Both ends of a call: a door asks its owner about a code, and the owner asks a door for photos."""

import asyncio
from collections.abc import Callable

from edge.errors import FacelatchError, ServerError, StoreError
from edge.site.invitations import Answer, check_code, take_face, take_pin
from edge.site.sharing import calls, records
from edge.site.sharing.calls import Answered, Enrol, Sit, Sitting
from edge.site.sharing.membership import Following, Membership, following_of, membership_of, ownership_of
from edge.site.site import Site
from edge.store.keys import Keys

Sittings = Callable[[Sit], Sitting]
"""Of the running door."""

_QUESTION_SECONDS, _PHOTOS_SECONDS = 4, 20


def ask_the_office(site: Site, call: Enrol) -> Answer:
    """Which is this machine, unless it follows another."""
    if not isinstance(place := membership_of(site.store), Following):
        return _answer(site, call, next(iter(site.store.guard.door_names), None))
    if not (key := _key_for_calls(site)):
        return Answer.OFFICE_AWAY
    seconds = _PHOTOS_SECONDS if call.photos or call.pin else _QUESTION_SECONDS
    sealed = _call(place, place.invitation.door, calls.seal_for_owner(call, place.invitation, key), seconds)
    reply = calls.open_from_owner(sealed or b"", place.invitation)
    return reply.answer if isinstance(reply, Answered) and reply.id == call.id else Answer.OFFICE_AWAY


def answer_a_door(site: Site, door_id: str, sealed: bytes) -> bytes | None:
    ours = ownership_of(site.store)
    if (door := ours.doors.get(door_id)) is None or door.removed:
        return None
    if not isinstance(call := calls.open_from_door(sealed, ours, door_id), Enrol):
        return None
    return calls.seal_for_door(Answered(call.id, _answer(site, call, door.name)), ours, door_id)


def _answer(site: Site, call: Enrol, door: str | None) -> Answer:
    """No door is believed: nothing is written without the person's own code."""
    try:
        if (answer := check_code(site, call.person, call.code, door)) != Answer.GO_ON:
            return answer
        if call.photos:
            regions = [each.region() for each in call.photos]
            return take_face(site, call.person, regions, call.consent_text, door, is_sure=call.is_sure)
        return answer if call.pin is None else take_pin(site, call.person, call.pin)
    except StoreError:
        return Answer.OFFICE_AWAY
    except FacelatchError:
        return Answer.NOT_ENROLLED


def ask_a_door(site: Site, name: str, call: Sit) -> Sitting:
    ours = ownership_of(site.store)
    if (door := next((each for each in ours.present if each.name == name), None)) is None:
        raise FacelatchError(f"there is no other door {name[:40]!r}")
    sealed = _call(ours, door.id, calls.seal_for_door(call, ours, door.id), _PHOTOS_SECONDS)
    if isinstance(reply := calls.open_from_door(sealed or b"", ours, door.id), Sitting) and reply.id == call.id:
        return reply
    return Sitting(call.id, problem=f"{name} does not answer: it is offline, has no camera, or runs an older release")


def answer_the_owner(site: Site, sittings: Sittings, sealed: bytes) -> bytes | None:
    invitation, key = following_of(site.store).invitation, _key_for_calls(site)
    if key and isinstance(call := calls.open_from_owner(sealed, invitation), Sit):
        return calls.seal_for_owner(sittings(call), invitation, key)
    return None


def _key_for_calls(site: Site) -> bytes | None:
    """The owner's, which one of format 2 does not give."""
    invitation, sealed = following_of(site.store).invitation, site.store.db.get("head") or b""
    head = records.unseal_head(sealed, invitation.door, Keys(invitation.key), invitation.owner_key)
    return head.key_for_calls if head else None


def _call(place: Membership, door_id: str, sealed: bytes, seconds: float) -> bytes | None:
    """On a connection of its own, so that no exchange holds it up."""
    from edge.site.sharing.broker import connect  # nats-py is in an extra

    async def call() -> bytes | None:
        async with connect(place.server, place.site) as broker:
            ask = broker.call_the_owner if isinstance(place, Following) else broker.call_a_door
            return await ask(door_id, sealed, seconds)

    try:
        return asyncio.run(call())
    except ServerError:
        return None
