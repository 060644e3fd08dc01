import shutil

import pytest

from edge.site.changes import Changes


@pytest.fixture
def restore(owner, front, machine, server, tmp_path):
    """Makes the backup now, and brings it back on a new machine when it is called."""
    owner("schedule", "set", "members", "daily 00:00-24:00")
    owner("people", "set", "di", "--schedule", "members")
    owner("people", "backup", tmp_path / "backup")

    def restored(*, server_too):
        if server_too:
            server.close()
            shutil.rmtree(server.folder)
            server.start()
        (again := machine("again"))("people", "restore", tmp_path / "backup", "--key", owner.site.folder.key)
        return again

    return restored


@pytest.mark.parametrize("server_too", [False, True])
def test_what_was_decided_after_the_backup_comes_back_and_no_door_ever_goes_back(
    owner, front, restore, sync, photo, server_too
):
    owner("people", "disable", "bo")
    owner("people", "erase", "cy")
    owner("people", "badge", "ada", "2001")
    owner("schedule", "set", "members", "closed")
    owner.site.enroll("ed", photo(9, 1), badge="1001")
    front.site.verify("ada", photo(5, 1))
    sync(owner, front, owner)
    later = owner.site.people()
    again = restore(server_too=server_too)
    for number in range(30):  # so that its own count passes the lost one's
        again.site.roster.add(f"new {number}")
        if number % 3 == 0:
            sync(again)
    for _ in range(3):
        sync(front)
        assert [each for each in front.site.people() if not each.name.startswith("new")] == later
        status = sync(again)[0]
    assert front.site.people() == again.site.people() and len(front.states) == 34
    assert "has the latest change" in status
    assert again.site.verify("ed", photo(9, 1)).outcome == "accept"
    assert [each.door_entry for each in again.logged(door="front")] == list(range(front.site.store.log.newest, 0, -1))


def test_somebody_changed_on_both_sides_or_taken_off_the_door_is_disabled(owner, front, restore, sync):
    owner("people", "badge", "ada", "none")
    owner("people", "set", "bo", "--doors", "office")
    sync(owner, front)
    again = restore(server_too=True)
    again.site.roster.update("ada", Changes(name="Ada"))
    sync(again, front, again, front)
    assert again.states == front.states == {"Ada": "disabled", "bo": "disabled", "cy": "active", "di": "active"}
    again("people", "enable", "ada")
    sync(again, front)
    assert front.states["Ada"] == "active"


def test_doors_that_were_invited_or_removed_after_the_backup_stay_so(owner, front, add_door, machine, sync, tmp_path):
    stolen = add_door("stolen")
    owner("people", "backup", tmp_path / "backup")
    late = add_door("late")
    owner("site", "remove", "stolen")
    sync(owner, front, late)
    (again := machine("again"))("people", "restore", tmp_path / "backup", "--key", owner.site.folder.key)
    again("people", "disable", "ada")
    sync(again, front, late, stolen)
    assert again.site.store.guard.door_names == ["office", "front", "late"]
    assert (front.states["ada"], late.states["ada"], stolen.states) == ("disabled", "disabled", {})


def test_a_state_folder_that_is_put_back_by_hand_does_no_harm_either(owner, front, sync, tmp_path):
    shutil.copy(owner.site.folder.database, tmp_path / "copy")
    owner("people", "disable", "bo")
    sync(owner, front)
    (tmp_path / "copy").replace(owner.site.folder.database)
    sync(owner, front)
    assert owner.states["bo"] == front.states["bo"] == "disabled"


def test_going_back_to_a_backup_from_before_the_site_keeps_the_doors(cli, request, sync, tmp_path):
    cli("people", "backup", tmp_path / "before")
    owner, front = request.getfixturevalue("owner"), request.getfixturevalue("front")
    owner("people", "restore", tmp_path / "before", "--wholly")
    owner("people", "disable", "ada")
    sync(owner, front)
    assert front.states["ada"] == "disabled"
