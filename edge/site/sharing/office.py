"""Both ends of a call: a door asks its owner about a code, and the owner asks a door for photos or to unlock."""

import asyncio
import time
from collections.abc import Callable

from edge.access.entries import Entry
from edge.access.events import Event, Kind
from edge.access.unlocking import UnlockAnswer
from edge.errors import FacelatchError, ServerError, StoreError
from edge.site.invitations import Answer, check_code, take_face, take_pin
from edge.site.sharing import calls, records
from edge.site.sharing.calls import Answered, Enrol, Sit, Sitting, Unlock, Unlocking
from edge.site.sharing.membership import Following, Membership, following_of, membership_of, ownership_of
from edge.site.site import Site
from edge.store.keys import Keys
from edge.store.person_table import new_id

Sittings = Callable[[Sit], Sitting]
"""Asks the running door for photos."""

_QUESTION_SECONDS = 4
_PHOTOS_SECONDS = 20
_DOOR_SECONDS = 12
_CHALLENGE_SECONDS = 5


def ask_the_office(site: Site, call: Enrol) -> Answer:
    """The office is this machine, unless it follows another."""
    if not isinstance(place := membership_of(site.store), Following):
        return _answer(site, call, site.store.guard.own_name)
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


def ask_for_photos(site: Site, door: str, call: Sit) -> Sitting:
    if isinstance(reply := _ask_a_door(site, door, call), Sitting):
        return reply
    return Sitting(call.id, problem=f"{door} does not answer: it is offline, or runs an older release")


def unlock(site: Site, door: str | None) -> UnlockAnswer:
    """This machine's own door, or another of its site. The door logs an unlock, and this machine a refusal."""
    store = site.store
    name = site.roster.need_door(door) if door else None
    if name is None or name == store.guard.own_name:
        answer = store.unlocks.ask(store.log.actor)
        name = None
    elif isinstance(ready := _ask_a_door(site, name, Unlock(new_id())), Unlocking):
        actor = f"{store.log.actor or 'a command'} at {store.guard.own_name}"
        reply = _ask_a_door(site, name, Unlock(new_id(), ready.challenge, actor))
        answer = reply.answer if isinstance(reply, Unlocking) and reply.answer else UnlockAnswer.UNKNOWN
    else:
        answer = UnlockAnswer.OFFLINE
    if answer != UnlockAnswer.UNLOCKED:
        detail = f"{name}: {answer}" if name else answer
        store.log.append(Entry(Kind.DOOR, outcome=Event.REMOTE_UNLOCK_REFUSED, detail=detail))
    return answer


def _ask_a_door(site: Site, name: str, call: Sit | Unlock) -> calls.FromDoor | None:
    ours = ownership_of(site.store)
    if (door := next((each for each in ours.present if each.name == name), None)) is None:
        raise FacelatchError(f"there is no other door {name[:40]!r}")
    sealed = _call(ours, door.id, calls.seal_for_door(call, ours, door.id), _DOOR_SECONDS)
    reply = calls.open_from_door(sealed or b"", ours, door.id)
    return reply if reply and reply.id == call.id else None


class AnswersToTheOwner:
    """The answers of a follower, for one connection."""

    def __init__(self, site: Site, sittings: Sittings | None) -> None:
        self._site = site
        self._sittings = sittings
        self._challenge: tuple[str, float] | None = None  # the challenge, and when it was given

    def __call__(self, sealed: bytes) -> bytes | None:
        place = following_of(self._site.store)
        key = _key_for_calls(self._site)
        if not key or place.removed or place.is_second:
            return None
        call = calls.open_from_owner(sealed, place.invitation)
        match call:
            case Sit():
                sitting = (
                    self._sittings(call) if self._sittings else Sitting(call.id, problem="that door has no camera")
                )
                return calls.seal_for_owner(sitting, place.invitation, key)
            case Unlock():
                return calls.seal_for_owner(self._unlock(call), place.invitation, key)
        return None

    def _unlock(self, call: Unlock) -> Unlocking:
        if call.challenge is None:
            self._challenge = new_id(), time.monotonic()
            return Unlocking(call.id, self._challenge[0])
        given = self._challenge
        self._challenge = None
        if given is None or given[0] != call.challenge or time.monotonic() - given[1] > _CHALLENGE_SECONDS:
            return Unlocking(call.id, answer=UnlockAnswer.TOO_LATE)
        return Unlocking(call.id, answer=self._site.store.unlocks.ask(call.actor))


def _key_for_calls(site: Site) -> bytes | None:
    """The owner's, which one of format 2 does not give."""
    invitation = following_of(site.store).invitation
    sealed = site.store.db.get("head") or b""
    head = records.unseal_head(sealed, invitation.door, Keys(invitation.key), invitation.owner_key)
    return head.key_for_calls if head else None


def _call(place: Membership, door_id: str, sealed: bytes, seconds: float) -> bytes | None:
    """The call goes on a connection of its own, so that no exchange holds it up."""
    from edge.site.sharing.broker import connect  # nats-py is in an extra

    async def call() -> bytes | None:
        async with connect(place.server, place.site) as broker:
            ask = broker.call_the_owner if isinstance(place, Following) else broker.call_a_door
            return await ask(door_id, sealed, seconds)

    try:
        return asyncio.run(call())
    except ServerError:
        return None
