"""A door and its owner, on a real server, about codes and photos."""

import msgspec
import pytest

from edge.site.changes import Changes
from edge.site.invitations import Answer, invite
from edge.site.sharing import calls
from edge.site.sharing import office as office_calls
from edge.site.sharing.background import keeping_in_step
from edge.site.sharing.calls import Enrol, Photo
from edge.site.sharing.membership import following_of, ownership_of
from edge.site.sharing.office import AnswersToTheOwner, ask_the_office
from edge.site.sharing.records import SharedPerson, record_of


@pytest.fixture
def photos(front, photo):
    return (Photo.of(front.site.models.verifier().analyze(photo(9, 1)).face.region),)


@pytest.fixture
def call(owner, front, sync, photos):
    ed = owner.site.roster.add("ed", Changes(badges=["7"]))
    (code,) = invite(owner.site, ["ed"])
    sync(owner, front)
    return Enrol("1", ed.id, code.digits, photos, is_sure=True)


@pytest.fixture
def running(owner, front, call, eventually):
    with keeping_in_step(owner.site.folder.path, owner.site.config):
        question = msgspec.structs.replace(call, photos=())
        eventually(lambda: ask_the_office(front.site, question) == Answer.GO_ON)
        yield


def test_an_owner_or_a_server_that_is_away_is_said_to_be(front, call, server):
    assert ask_the_office(front.site, call) == Answer.OFFICE_AWAY
    server.close()
    assert ask_the_office(front.site, call) == Answer.OFFICE_AWAY


def test_a_door_puts_a_face_on_nobody_without_their_code(owner, front, call, running, server):
    change, flo = msgspec.structs.replace, owner.site.roster.add("flo", Changes(badges=["8"]))
    before = owner.site.people()
    for forged in (change(call, code=""), change(call, person=flo.id), change(call, person=before[0].id)):
        assert ask_the_office(front.site, forged) == Answer.WRONG_CODE
    assert ask_the_office(front.site, change(call, photos=(Photo(b"no photo", (1, 1, 9, 1)),))) == Answer.NOT_ENROLLED
    assert owner.site.people() == before
    assert [ask_the_office(front.site, call) for _ in range(2)] == [Answer.ENROLLED, Answer.WRONG_CODE]
    assert owner.site.store.faces.count_photos(call.person) == 1
    assert front.site.store.db.value("SELECT count(*) FROM photos") == 0
    assert call.code.encode() not in front.site.folder.database.read_bytes()


def test_only_the_owner_opens_what_a_door_sends_and_only_the_owner_starts_a_camera(owner, front, call):
    ours, invitation = ownership_of(owner.site.store), following_of(front.site.store).invitation
    sealed = calls.seal_for_owner(call, invitation, ours.opener.public_key().public_bytes_raw())
    assert calls.open_from_door(sealed, ours, invitation.door) == call
    assert call.photos[0].jpeg[200:232] not in ours.key_of(invitation.door).unseal(sealed, "call to the owner")
    unsigned = ours.key_of(invitation.door).seal(bytes(64) + msgspec.msgpack.encode(calls.Sit("1")), "call to a door")
    assert calls.open_from_owner(unsigned, invitation) is None


def test_a_face_that_waits_reaches_no_door_and_an_older_release_sees_none(
    owner, front, call, running, eventually, photo
):
    assert ask_the_office(front.site, msgspec.structs.replace(call, is_sure=False)) == Answer.FACE_WAITS
    eventually(lambda: front("site", "sync") and front.states["ed"] == "their face waits for review")
    shared = record_of(front.site.store.shared.get(call.person).content)
    assert isinstance(shared, SharedPerson) and (shared.rules.face, shared.templates) == (None, {})
    owner("people", "review", "ed", "keep")
    eventually(lambda: front("site", "sync") and front.states["ed"] == "active")
    assert front.site.verify("ed", photo(9, 1)).outcome == "accept"


def test_an_unlock_needs_the_door_s_own_fresh_challenge_and_works_once(owner, front, monkeypatch):
    ours, door, asked = ownership_of(owner.site.store), following_of(front.site.store).invitation.door, []
    monkeypatch.setattr(front.site.store.unlocks, "ask", lambda actor: asked.append(actor) or "unlocked")
    answers = AnswersToTheOwner(front.site, None)

    def say(sealed):
        return calls.open_from_door(answers(sealed), ours, door)

    def order():
        challenge = say(calls.seal_for_door(calls.Unlock("1"), ours, door)).challenge
        return calls.seal_for_door(calls.Unlock("2", challenge, "Eve"), ours, door)

    first = order()
    assert [say(first).answer == "unlocked" for _ in range(2)] == [True, False]
    order()
    assert "too late" in say(first).answer
    late = order()
    monkeypatch.setattr(office_calls, "_CHALLENGE_SECONDS", 0)
    assert "too late" in say(late).answer and asked == ["Eve"]
    result = owner.attempt("door", "unlock", "front")
    assert result.status == 1 and "offline" in result.out
