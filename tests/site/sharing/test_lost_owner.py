import pytest

from edge.site.changes import Changes
from edge.site.sharing import records


@pytest.fixture
def restore(owner, front, machine, wipe, tmp_path):
    """Makes the backup now, and brings it back on a new machine when it is called."""
    owner("schedule", "set", "members", "daily 00:00-24:00")
    owner("people", "set", "di", "--schedule", "members")
    owner("people", "backup", tmp_path / "backup")

    def restored(*, server_too):
        if server_too:
            wipe()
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


def test_changes_of_both_sides_stand_and_whoever_s_change_is_lost_is_disabled(owner, front, restore, sync):
    owner("people", "badge", "ada", "none")
    owner("people", "set", "bo", "--doors", "office")
    sync(owner, front)
    again = restore(server_too=True)
    again.site.roster.update("ada", Changes(name="Ada"))
    sync(again, front, again, front)
    assert again.states == front.states == {"Ada": "active", "bo": "disabled", "cy": "active", "di": "active"}
    assert front.site.roster.need("Ada").badges == () and "less access was chosen for 'bo'" in again("site", "status")
    again("people", "enable", "bo")
    assert "conflict" not in sync(again, front, again)[-1] and front.states["bo"] == "active"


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


@pytest.mark.parametrize("server_too", [False, True])
def test_a_snapshot_that_is_put_back_and_edited_loses_no_disabling_of_either_history(
    owner, front, sync, wipe, server_too
):
    put_back = owner.snapshot()
    for name in ("Ada", "ADA"):
        owner("people", "set", "1001", "--name", name)
    owner("people", "disable", "bo")
    sync(owner, front, owner)
    put_back()
    if server_too:
        wipe()
    owner("people", "disable", "ada")
    owner("people", "set", "bo", "--name", "Bo")
    status = sync(owner, front, owner, front, owner)[-1]
    assert owner.states == front.states == {"ADA": "disabled", "Bo": "disabled", "cy": "active", "di": "active"}
    assert "has the latest change" in status and "two owners" not in status


@pytest.mark.parametrize("server_too", [False, True])
def test_nothing_that_was_taken_away_after_the_backup_comes_back_whatever_is_edited_since(
    owner, front, restore, sync, server_too, tmp_path, photo
):
    owner("people", "set", "ada", "--doors", "office")
    owner("people", "disable", "bo")
    (tmp_path / "backup").unlink()
    owner("people", "backup", tmp_path / "backup")
    owner("people", "disable", "ada")
    owner("people", "enable", "bo")
    owner("schedule", "set", "members", "closed")
    owner("people", "badge", "cy", "none")
    owner("people", "set", "cy", "--doors", "front")
    owner.site.enroll("di", photo(24, 1), add=True)
    sync(owner, front, owner)
    again = restore(server_too=server_too)
    again("people", "disable", "bo")
    again.site.schedules.add_holidays("members", ["2031-01-01"])
    again("people", "set", "cy", "--name", "Cy")
    sync(again, front, again, front)
    assert again.states == {"ada": "disabled", "bo": "disabled", "Cy": "not at this door", "di": "outside their hours"}
    assert front.states == {"bo": "disabled", "Cy": "active", "di": "outside their hours"}
    assert front.site.roster.need("Cy").badges == () and len(front.site.schedules.need("members").holidays) == 1
    assert again.site.store.faces.photo_counts(again.site.roster.need("di").id)[0] > 0


def test_somebody_who_was_enrolled_in_both_histories_comes_back_disabled(owner, front, restore, sync, photo):
    owner.site.enroll("ed", photo(9, 1), badge="7")
    sync(owner, front)
    again = restore(server_too=False)
    again.site.enroll("ed", photo(9, 1), badge="7")
    again("people", "disable", "ed")
    sync(again, front)
    assert [state for name, state in front.states.items() if name.startswith("ed")] == ["disabled"] * 2


def test_a_door_that_never_got_a_lost_record_does_not_wait_for_ever(owner, front, restore, sync, bucket):
    owner("people", "badge", "ada", "none")
    sync(owner)
    bucket({records.record_key(owner.site.store.shared.get(owner.site.roster.need("ada").id).address): b""})
    sync(front)
    again = restore(server_too=True)
    assert "has the latest change" in sync(again, front, again, front, again)[-1]
    assert (front.states["ada"], front.states["bo"]) == ("disabled", "active")


def test_a_drill_on_a_laptop_is_noticed_takes_nothing_from_either_and_is_settled(owner, front, restore, sync):
    laptop = restore(server_too=False)
    laptop("people", "disable", "ada")
    assert "two owners" not in sync(laptop, front)[0]
    owner("people", "disable", "bo")
    status = sync(owner, front, owner)[-1]
    assert all(str(each.site.folder.path) in status for each in (owner, laptop)) and "site settle" in status
    assert owner.attempt("site", "status").status == 1 and "two owners" in sync(laptop, front)[0]
    assert owner.states == laptop.states == front.states and front.states["ada"] == front.states["bo"] == "disabled"
    laptop("people", "disable", "cy")
    assert f"{laptop.site.folder.path} stands down" in owner("site", "settle")
    assert "stood down" in sync(laptop)[0] and "stood down" in laptop.attempt("people", "enable", "ada").err
    assert laptop.states["di"] == "the roster is too old"
    sync(owner, front, owner)
    assert "fault" not in owner("site", "status") and front.states["cy"] == "disabled"
    laptop("site", "settle")
    assert "stood down" in sync(owner)[0] and laptop.states["di"] == "active"


def test_going_back_to_a_backup_from_before_the_site_keeps_the_doors(cli, request, sync, tmp_path):
    cli("people", "backup", tmp_path / "before")
    owner, front = request.getfixturevalue("owner"), request.getfixturevalue("front")
    owner("people", "restore", tmp_path / "before", "--wholly")
    owner("people", "disable", "ada")
    sync(owner, front)
    assert front.states["ada"] == "disabled"


def test_a_door_that_two_owners_have_both_forgotten_takes_their_roster_again(owner, front, restore, sync, wipe):
    put_back = owner.snapshot()
    owner("people", "disable", "ada")
    sync(owner, front)
    put_back()
    laptop = restore(server_too=True)
    owner("people", "disable", "bo")
    for _ in range(3):
        sync(owner, laptop, front)
    assert owner.states == laptop.states == front.states and front.states["ada"] == front.states["bo"] == "disabled"
