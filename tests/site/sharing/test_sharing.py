import json
import shutil

import pytest

from edge.access.credentials import BadgeRead
from edge.site.changes import Changes
from edge.site.sharing.membership import following_of
from edge.store.log_filter import Filter


def test_people_faces_pins_and_schedules_reach_a_door_and_no_photo_does(owner, front, sync, photo):
    owner("schedule", "set", "never", "closed")
    owner("people", "set", "bo", "--schedule", "never")
    owner.site.roster.set_pin("cy", "246810")
    owner.site.roster.update("ada", Changes(badges=[]))
    owner.site.roster.update("di", Changes(badges=["1001"]))
    owner.site.roster.update("ada", Changes(badges=["1004"]))
    sync(owner, front)
    assert front("people", "list", "--json") == owner("people", "list", "--json")
    assert [front.site.verify("1004", photo(*each)).outcome for each in ((5, 1), (30, 1))].count("accept") == 1
    claim = front.site.attempts.claim(front.site.models.verifier(), BadgeRead("1003"))
    assert [front.site.attempts.pin_matches(claim, pin) for pin in ("246810", "111111")] == [True, False]
    assert front.site.store.db.value("SELECT count(*) FROM photos") == 0
    findings = front.attempt("doctor").out
    assert "FAIL  people" not in findings and "ok    site    follows office" in findings


def test_the_installed_bundle_follows_with_its_templates_and_so_does_a_rollback(owner, front, sync, recommended, photo):
    for change in (
        lambda: owner.site.installer.install_built(recommended.read_bytes(), force=True),
        owner.site.installer.rollback,
    ):
        change()
        sync(owner, front)
        assert front.site.store.bundles.names()[0] == owner.site.store.bundles.names()[0]
        assert front.site.verify("ada", photo(5, 1)).outcome == "accept"
    assert len(front.logged(kind="bundle")) == 2


def test_a_door_that_joined_after_a_bundle_was_replaced_follows_a_rollback_to_it(
    owner, add_door, sync, recommended, yunet_bundle, photo
):
    for bundle in (recommended, yunet_bundle):
        owner.site.installer.install_built(bundle.read_bytes(), force=True)
    door = add_door("late")
    owner("bundle", "rollback")
    sync(owner, door)
    assert door.site.verify("ada", photo(5, 1)).outcome == "accept"


def test_a_record_that_is_damaged_at_a_door_is_mended(front, sync):
    front.site.store.db.query("UPDATE people SET mac = x'00' WHERE name = 'ada'")
    assert front.states["ada"] == "damaged record"
    sync(front)
    assert front.states["ada"] == "active"


def test_a_door_holds_only_those_who_may_use_it_each_with_its_schedule(owner, front, add_door, sync):
    workshop = add_door("workshop")
    owner("schedule", "set", "never", "closed")
    owner("people", "set", "ada", "--doors", "FRONT; workshop=never")
    owner("people", "set", "bo", "--doors", "front")
    sync(owner, front, workshop)
    assert [each.states["ada"] for each in (owner, front, workshop)] == [
        "not at this door",
        "active",
        "outside their hours",
    ]
    assert "bo" not in workshop.states and workshop.site.store.db.value("SELECT count(*) FROM templates") == 3
    assert [owner.attempt("people", "check", "ada", "--door", each).status for each in ("front", "workshop")] == [0, 1]
    assert "1 person has" in owner.attempt("schedule", "remove", "never").err
    assert "there is no door 'back'" in owner.attempt("people", "set", "bo", "--doors", "back").err
    assert json.loads(owner("people", "list", "--json"))[0]["doors"] == {"front": None, "workshop": "never"}
    (listing := owner.site.folder.path / "list.csv").write_text(owner("people", "list", "--csv"))
    owner("people", "set", "bo", "--doors", "all")
    assert "bo: doors set: front" in owner("people", "import", listing)


def test_a_follower_refuses_every_edit_by_naming_the_owner(owner, front, orl, tmp_path):
    (tmp_path / "list.csv").write_text("name\ned\n")
    owner("people", "backup", tmp_path / "backup")
    before = front.site.store.log.verify(), front.site.people()
    for command in (
        ["enroll", "ed", orl / "s9/1.pgm"],
        ["people", "add", "ed"],
        ["people", "enable", "ada"],
        ["people", "erase", "ada"],
        ["people", "pin", "ada", "--remove"],
        ["people", "import", tmp_path / "list.csv"],
        ["people", "restore", tmp_path / "backup", "--key", owner.site.folder.key, "--wholly"],
        ["schedule", "set", "any", "daily 00:00-24:00"],
        ["bundle", "rollback"],
        ["site", "invite", "back", "--out", tmp_path / "invitation"],
        ["site", "remove", "front"],
    ):
        result = front.attempt(*command)
        assert result.status == 2 and "'office'" in result.err, command
    assert (front.site.store.log.verify(), front.site.people()) == before


def test_a_door_with_people_of_its_own_is_told_how_to_bring_them_over(owner, machine, photo, tmp_path):
    (lone := machine("lone")).site.enroll("ed", photo(9, 1), badge="7", consent="form 3")
    owner("site", "invite", "back", "--out", tmp_path / "invitation")
    assert (tmp_path / "invitation").stat().st_mode & 0o077 == 0
    assert "site hand-over" in lone.attempt("site", "join", tmp_path / "invitation").err
    assert lone.states == {"ed": "active"}
    lone("site", "hand-over", tmp_path / "people")
    owner("people", "import", tmp_path / "people/people.csv")
    assert owner.site.verify("7", photo(9, 1)).outcome == "accept"


def test_entries_arrive_once_and_an_erasure_is_seen_to_arrive_and_reaches_both_logs(owner, front, sync, photo):
    for _ in range(2):
        front.site.verify("ada", photo(5, 1))
    sync(front, owner, front, owner)
    assert [(each.door, each.person) for each in owner.logged(kind="verify")] == [("front", "ada")] * 2
    assert owner("log", "show", "--door", "Front", "--kind", "verify").count("at front") == 2
    assert owner("log", "show", "--door", "office", "--kind", "verify") == ""
    assert "has the latest change" in owner("site", "status")
    front.site.verify("ada", photo(5, 1))
    sync(front)
    owner("people", "erase", "ada")
    assert all("lacks the latest change" in owner("site", each) for each in ("status", "sync"))
    assert "has the latest change" in sync(front, owner)[1]
    for each in (owner, front):
        assert [entry.person for entry in each.logged(kind="verify")] == [None] * 3
        assert "ada" not in each.states and each.site.store.log.verify().breaks == []


def test_a_door_decides_while_the_server_is_away_and_a_lost_server_is_refilled(
    owner, front, add_door, server, sync, photo
):
    front.site.verify("bo", photo(12, 1))
    sync(front)
    server.close()
    shutil.rmtree(server.folder)
    assert "cannot use the server" in front.attempt("site", "sync").err
    assert "fault: cannot use the server" in front.attempt("site", "status").out
    assert front.site.verify("ada", photo(5, 1)).outcome == "accept"
    owner("people", "disable", "ada")
    server.start()
    assert "the owner has to reach it first" in front.attempt("site", "sync").err
    sync(owner, front, owner, front, owner)
    assert front.states == add_door("back").states == owner.states
    assert [each.person for each in owner.logged(kind="verify")] == ["ada", "bo"]
    theirs = [each.door_entry for each in owner.logged(door="front")]
    assert theirs == [each.id for each in front.site.store.log.matching(Filter())]


def test_a_removed_door_forgets_everybody_and_can_be_invited_again(owner, front, sync, tmp_path):
    owner("site", "remove", "front")
    sync(owner, front)
    assert front.states == {} and "removed from its site" in front.attempt("site", "status").out
    assert front.site.store.db.value("SELECT count(*) FROM templates") == 0
    assert "already" in front.attempt("site", "join", tmp_path / "front.invitation").err
    owner("site", "invite", "front", "--out", tmp_path / "again")
    front("site", "join", tmp_path / "again")
    sync(owner, front, owner)
    assert front.states == owner.states and not following_of(front.site.store).removed
    numbers = [each.door_entry for each in owner.logged(door="front")]
    assert len(numbers) == len(set(numbers)) == front.site.store.log.newest


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("nats://192.0.2.1:4222", "TLS and credentials"),
        ("nats://ada:secret@192.0.2.1", "TLS and credentials"),
        ("tls://192.0.2.1", "TLS and credentials"),
        ("http://ada:secret@localhost", "is given as"),
        ("nats://localhost:port", "is given as"),
    ],
)
def test_an_unsafe_server_is_refused_before_anything_is_sent_or_stored(refuses, tmp_path, url, cause):
    message = refuses("site", "init", "--server", url, "--state", tmp_path / "new")
    assert cause in message and "secret" not in message and not (tmp_path / "new").exists()


def test_tls_never_falls_back_to_plain_text(server, refuses, tmp_path):
    assert "cannot use the server" in refuses(
        "site", "init", "--server", f"tls://localhost:{server.port}", "--state", tmp_path
    )


@pytest.mark.parametrize(
    "damage", [lambda text: text[:-9], lambda text: text.replace('"key": "', '"key": "AAAA'), lambda _: "[" * 9999]
)
def test_a_damaged_invitation_is_named(owner, refuses, tmp_path, damage):
    owner("site", "invite", "front", "--out", path := tmp_path / "invitation")
    path.write_text(damage(path.read_text()))
    assert "damaged" in refuses("site", "join", path, "--state", tmp_path / "new")


def test_a_hand_over_gives_nobody_more_than_they_have_at_the_site(owner, front, machine, photo, tmp_path):
    owner("people", "set", "ada", "--doors", "front", "--until", "2031-01-01")
    owner("people", "disable", "bo")
    lone = machine("lone")
    for name, face in (("ada", 5), ("bo", 12), ("cy", 21), ("ed", 9)):
        lone.site.enroll(name, photo(face, 1), badge=f"7{face}", consent="form 3")
    lone("people", "expire", "bo", "2040-01-01")
    lone("people", "disable", "cy")
    owner("site", "invite", "back", "--out", tmp_path / "invitation")
    before = owner.site.people()
    lone("site", "hand-over", tmp_path / "people", "--door", "back")
    notes = owner.attempt("people", "import", tmp_path / "people/people.csv").err
    ada, _, _, _, ed = owner.site.people()
    assert (ada.doors, ada.until, ada.badges) == (before[0].doors, before[0].until, before[0].badges)
    assert "'ada' is here already, and keeps their own badge, doors, until" in notes
    assert owner.states["bo"] == owner.states["cy"] == "disabled" and ed.doors == {"back": None}
