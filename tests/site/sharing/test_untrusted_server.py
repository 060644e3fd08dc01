"""The tests play a server that does what it likes with the values that it keeps."""

import msgspec
import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from edge.site.sharing import records
from edge.site.sharing.membership import following_of
from edge.store.keys import Keys


def refusals(machine):
    return [each.detail for each in machine.logged(outcome="record refused", door="")]


def head_of(door):
    invitation = following_of(door.site.store).invitation
    key = Keys(invitation.key)
    return (
        invitation.door,
        key,
        records.unseal_head(door.site.store.db.get("head"), invitation.door, key, invitation.owner_key),
    )


def test_it_sees_no_name_badge_or_template(owner, front, sync, server, photo):
    owner("people", "set", "ada", "--name", "Augusta Lovelace")
    owner("people", "badge", "1001", "C0FFEE1234")
    sync(owner, front)
    front.site.verify("C0FFEE1234", photo(5, 1))
    sync(front)
    person = owner.site.roster.need("C0FFEE1234")
    (template,) = owner.site.store.faces.templates_of(person.id).values()
    kept = b"".join(path.read_bytes() for path in server.folder.rglob("*") if path.is_file())
    assert len(kept) > 4 * len(template)
    assert [
        each
        for each in (b"Lovelace", b"C0FFEE1234", b"front", b"accept", person.id.encode(), template[:16])
        if each in kept
    ] == []


def test_a_replayed_roster_is_refused_logged_once_and_mended(owner, front, sync, bucket):
    old = bucket()
    owner("people", "disable", "ada")
    sync(owner, front)
    bucket(old)
    sync(front, front)
    assert front.states["ada"] == "disabled"
    assert ["older" in each for each in refusals(front)] == [True]
    assert "has the latest change" in sync(owner, front, owner)[-1]
    assert refusals(owner) == ["the server's roster for front was an old one"]
    assert owner.states["ada"] == front.states["ada"] == "disabled"


@pytest.mark.parametrize("how", ["altered", "replayed", "withheld"])
def test_a_wrong_record_bars_its_person_until_the_owner_has_mended_it(owner, front, sync, bucket, how):
    def record_of_ada():
        return records.record_key(owner.site.store.shared.get(owner.site.roster.need("ada").id).address)

    old = bucket()[record_of_ada()]
    owner("people", "badge", "ada", "2001")
    owner("people", "disable", "bo")
    sync(owner)
    new = bucket()[record_of_ada()]
    bucket({record_of_ada(): {"altered": new[:-1] + bytes([new[-1] ^ 1]), "replayed": old, "withheld": b""}[how]})
    sync(front)
    assert front.states == {"ada": "disabled", "bo": "disabled", "cy": "active", "di": "active"}
    assert ["a record that was altered" in each for each in refusals(front)] == [True]
    assert "lacks the latest change" in sync(owner)[0]
    sync(front)
    assert front.site.people() == owner.site.people()


@pytest.mark.parametrize("how", ["altered", "another door's", "signed by another door", "with the door's own key"])
def test_a_roster_that_the_owner_did_not_make_for_the_door_is_refused_and_logged(
    owner, front, add_door, sync, bucket, how
):
    back = add_door("back")
    sync(front)
    (door, key, with_ada), (other, other_key, _) = head_of(front), head_of(back)
    owner("people", "disable", "ada")
    sync(owner, front)
    values, forged = bucket(), msgspec.structs.replace(with_ada, version=10**6)
    signer = Ed25519PrivateKey.from_private_bytes(other_key.secret)
    wrong = {
        "altered": values[records.head_key(door)][:-1],
        "another door's": values[records.head_key(other)],
        "signed by another door": records.seal_head(forged, door, other_key, signer),
        "with the door's own key": records.seal_head(forged, door, key, signer),
    }[how]
    bucket({records.head_key(door): wrong})
    sync(front, owner)
    assert front.states["ada"] == owner.states["ada"] == "disabled"
    assert ["did not sign" in each for each in refusals(front)] == [True]


def test_a_door_that_has_a_record_s_ticket_cannot_forge_it_for_another(owner, front, add_door, sync, bucket):
    back = add_door("back")
    owner("people", "disable", "ada")
    sync(owner, back)
    held = back.site.store.shared.get(owner.site.roster.need("ada").id)
    shared = records.record_of(held.content)
    enabled = msgspec.structs.replace(shared, rules=msgspec.structs.replace(shared.rules, disabled=False))
    forged = Keys(records.ticket_of(held.content)).seal(records.plain_of(enabled, b"any"), "record")
    bucket({records.record_key(held.address): forged})
    sync(front)
    assert front.states["ada"] == "disabled" and len(refusals(front)) == 1


def test_a_stolen_door_that_was_removed_can_open_nothing_new_and_is_not_heard(
    owner, front, add_door, sync, bucket, photo
):
    back = add_door("back")
    door, key, head = head_of(front)
    tickets, before = head.roster().values(), bucket()
    owner("site", "remove", "front")
    sync(owner)
    bucket({records.head_key(door): before[records.head_key(door)]})  # so that it goes on as if nothing had happened
    front.site.verify("ada", photo(5, 1))
    sync(front)
    owner.site.enroll("ed", photo(9, 1))
    owner("people", "badge", "ada", "2001")
    sync(owner, back)
    new = [value for name, value in bucket().items() if before.get(name) != value]
    assert len(new) == 5 and "ed" in back.states and owner.logged(kind="verify") == []
    assert not any(records.unseal_record(value, ticket) for value in new for ticket in tickets)
    owner_key = following_of(front.site.store).invitation.owner_key
    assert [each.tickets for value in new if (each := records.unseal_head(value, door, key, owner_key))] == [b""]
