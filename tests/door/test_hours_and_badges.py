import time
from datetime import datetime, timedelta, timezone

import pytest

from edge.access.credentials import Pin
from edge.door.machine import Failure, Phase, State
from edge.site.changes import Changes
from edge.store.audit import DAY
from edge.store.log_filter import Filter
from edge.web.kiosk.prompts import read_language, view_of


@pytest.fixture
def closed(office):
    office.schedules.set("closed", "closed")
    office.roster.update("ada", Changes(schedule="closed"))


def last_attempt(office):
    return office.store.log.read(Filter(kind="attempt"), limit=1)[0].entry


def screens(rig):
    views = [view_of(each, None, read_language("en")) for each in rig.notices if isinstance(each, State)]
    rig.notices.clear()
    return views


def test_a_verified_person_is_told_of_their_hours_and_is_never_locked_out_for_them(start, office, photo, closed):
    rig = start(attempts={"lockout_attempts": 2})
    assert [rig.visit("1001", photo(5, 1)) for _ in range(3)] == [Phase.DENIED] * 3
    assert "Outside your hours" in [each.headline for each in screens(rig)]
    assert last_attempt(office).detail == "outside their hours"
    assert not any(unlocked for _, unlocked in rig.history)
    office.schedules.set("closed", "daily 00:00-24:00")
    assert rig.visit("1001", photo(5, 1)) == Phase.OPEN


def test_a_stranger_sees_the_same_within_and_outside_the_hours(start, office, photo, closed):
    rig, seen = start(), []
    for hours in ("closed", "daily 00:00-24:00"):
        office.schedules.set("closed", hours)
        screens(rig)
        assert rig.visit("1001", photo(30, 1)) == Phase.DENIED
        seen.append(screens(rig))
    assert seen[0] == seen[1]


@pytest.mark.parametrize(("pin", "failure"), [("123456", Failure.OUTSIDE_HOURS), ("654321", Failure.WRONG_PIN)])
def test_only_the_right_pin_learns_of_the_hours(start, office, closed, pin, failure):
    office.roster.set_pin("ada", "123456")
    rig = start()
    rig.show("1001", badge=True)
    rig.kiosk.inbox.put(Pin(pin))
    rig.until(Phase.DENIED)
    assert rig.kiosk.state.failure == failure


def test_hours_that_end_during_the_attempt_keep_the_door_shut(start, office, photo):
    office.schedules.set("members", "daily 00:00-24:00")
    office.roster.update("ada", Changes(schedule="members"))
    rig = start()
    rig.show("1001", photo(5, 1))
    office.schedules.set("members", "closed")
    assert rig.until(Phase.OPEN, Phase.DENIED) == Phase.DENIED


def test_without_a_trusted_clock_only_people_without_a_rule_about_time_get_in(start, office, photo, tmp_path):
    office.schedules.set("any", "daily 00:00-24:00")
    office.roster.update("ada", Changes(schedule="any"))
    office.roster.update("bo", Changes(since=time.time() - DAY))
    rig = start(clock_set_file=str(tmp_path / "synchronized"))
    visits = ("1001", photo(5, 1)), ("1002", photo(12, 1)), ("1003", photo(21, 1))
    assert [rig.visit(*each) for each in visits] == [Phase.DENIED, Phase.DENIED, Phase.OPEN]
    (tmp_path / "synchronized").touch()
    assert [rig.visit(*each) for each in visits] == [Phase.OPEN] * 3


def test_a_revoked_badge_is_logged_with_its_former_owner_and_cannot_lock_her_out(start, office, photo):
    office.roster.update("ada", Changes(badges=["2001"]))
    rig = start(attempts={"lockout_attempts": 1})
    assert rig.visit("1001", photo(5, 1), badge=True) == Phase.LOCKED_OUT
    entry = last_attempt(office)
    assert (entry.person, entry.detail, entry.badge) == ("ada", "revoked badge", "1001")
    assert rig.visit("2001", photo(5, 1), badge=True) == Phase.OPEN


@pytest.mark.parametrize(("from_a_reader", "logged"), [(True, "4A1B2C3"), (False, None)])
def test_an_unknown_badge_is_logged_with_its_number_and_typed_digits_are_not(
    start, office, photo, from_a_reader, logged
):
    start().visit("04a1b2c3", photo(5, 1), badge=from_a_reader)
    assert last_attempt(office).badge == logged


def test_somebody_erased_during_their_attempt_is_not_named_again(start, office, photo):
    rig = start()
    rig.show("1001", photo(5, 1))
    office.erase("ada")
    assert rig.until(Phase.OPEN, Phase.DENIED) == Phase.DENIED
    assert "ada" not in {each.entry.person for each in office.store.log.matching(Filter())}


def test_a_running_door_follows_a_change_of_the_time_zone(start, office, photo, monkeypatch):
    far = datetime.now().astimezone().utcoffset().total_seconds() // 3600 % 24 - 12
    there = datetime.now(timezone(timedelta(hours=far)))
    office.schedules.set("shift", f"daily {there - timedelta(hours=1):%H:%M}-{there + timedelta(hours=1):%H:%M}")
    office.roster.update("ada", Changes(schedule="shift"))
    rig = start()
    assert rig.visit("1001", photo(5, 1)) == Phase.DENIED
    try:
        with monkeypatch.context() as patch:
            patch.setenv("TZ", f"FAR{-far:+.0f}")  # POSIX counts westward
            assert rig.visit("1001", photo(5, 1)) == Phase.OPEN
    finally:
        time.tzset()
