"""Open hours, lockdown and unlocking by command, in the kiosk's loop."""

import time
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

import pytest

from edge import Site
from edge.access.modes import Mode
from edge.door.machine import Failure, Phase
from edge.errors import StoreError
from edge.site.changes import Changes
from edge.site.modes import Modes
from edge.site.sharing.office import unlock
from edge.store import unlock_request
from edge.store.log_filter import Filter
from edge.web.kiosk.prompts import read_language, view_of

MONDAY = datetime(2030, 1, 7, 9).timestamp()
HOUR = 3600


def at(door, moment):
    """Whether the lock is open a second later."""
    door.kiosk.connection.wall = lambda: moment
    door.wait(1)
    return door.kiosk.doorway.status.unlocked


def door_events(office):
    return [each.entry.outcome for each in sorted(office.store.log.read(Filter(kind="door")), key=lambda each: each.id)]


@pytest.fixture
def open_door(start, office, cli):
    office.schedules.set("shop", "Mon-Fri 08:00-18:00", ["2030-01-08"])
    assert "open hours shop" in cli("door", "hold-open", "shop").out
    door = start()
    assert at(door, MONDAY)
    return door


def test_a_door_is_open_in_its_hours_says_so_and_raises_no_alarm(open_door, office, cli):
    assert view_of(open_door.kiosk.state, None, read_language("en")).headline == "The door is open"
    open_door.pins.open = True
    open_door.wait(60)
    assert open_door.kiosk.doorway.status == (True, True, None)
    assert not at(open_door, MONDAY + 9 * HOUR) and open_door.kiosk.doorway.status.alarm is None
    open_door.wait(31)
    assert [at(open_door, MONDAY + days * 24 * HOUR) for days in (1, 2)] == [False, True]
    assert door_events(office)[:4] == ["opened for its hours", "in service", "locked after its hours", "held open"]
    assert "holds a door open" in cli("schedule", "remove", "shop").err
    cli("door", "hold-open", "none")
    assert not at(open_door, MONDAY + 48 * HOUR)


@pytest.mark.parametrize("cause", ["clock", "store", "lockdown", "schedule", "hang"])
def test_any_doubt_locks_a_door_that_is_held_open(open_door, office, monkeypatch, cause):
    def broken(_):
        raise StoreError("the disk is gone")

    match cause:
        case "clock":
            office.store.db.set("latest time", MONDAY + HOUR)
        case "store":
            monkeypatch.setattr(Modes, "now", broken)
        case "lockdown":
            office.modes.lock_down()
        case "schedule":
            office.store.db.query("UPDATE schedules SET mac = x'00'")
        case "hang":
            open_door.feed.wait(3.1)
            open_door.kiosk.doorway.poll()
            assert not open_door.kiosk.doorway.status.unlocked
            return
    assert not at(open_door, MONDAY)
    open_door.wait(10)
    assert [unlocked for _, unlocked in open_door.history][-2:] == [True, False]


def test_it_can_wait_for_the_first_member_each_day_and_after_a_lockdown(start, office, photo):
    office.schedules.set("shop", "daily 08:00-18:00")
    office.modes.hold_open("shop", after_first=True)
    door = start()
    assert not at(door, MONDAY - 2 * HOUR) and door.visit("1001", photo(5, 1)) == Phase.OPEN
    assert not at(door, MONDAY) and door.visit("1001", photo(9, 1)) == Phase.DENIED and not at(door, MONDAY)
    assert door.visit("1001", photo(5, 1)) == Phase.OPEN and at(door, MONDAY + HOUR)
    for change in (office.modes.lock_down, office.modes.release):
        change()
        assert not at(door, MONDAY + HOUR)
    assert door.visit("1001", photo(5, 1)) == Phase.OPEN and at(door, MONDAY + HOUR)
    assert not at(door, MONDAY + 24 * HOUR)


def test_a_lockdown_lets_in_only_its_passes_outlives_a_restart_and_counts_no_failure(start, office, cli, photo):
    office.roster.add("ed", Changes(badges=["7"], badge_only_until=time.time() + HOUR))
    cli("people", "set", "bo", "--lockdown-pass")
    door = start()
    door.show("1001", photo(5, 1))
    door.until(Phase.OPEN)
    assert "lockdown" in cli("door", "lockdown").out
    door.wait(0.6)
    assert not door.kiosk.doorway.status.unlocked
    door = start()
    assert door.kiosk.state.mode == Mode.LOCKDOWN and "lockdown" in cli("people", "check", "ada").out
    for badge in ("7", "99", *["1001"] * 6):
        door.show(badge, photo(5, 1), badge=True)
        assert (door.kiosk.state.phase, door.kiosk.state.failure) == (Phase.DENIED, Failure.LOCKDOWN)
    door.until(Phase.IDLE)
    assert [door.visit("1002", photo(face, 1)) for face in (9, 12)] == [Phase.DENIED, Phase.OPEN]
    door.pins.pressed = True
    door.wait(0.5)
    assert door.kiosk.doorway.status.unlocked
    cli("door", "release")
    door.wait(5)
    assert door.visit("1001", photo(5, 1)) == Phase.OPEN


def test_a_lockdown_that_begins_during_an_attempt_refuses_it(start, office, photo):
    door = start()
    door.show("1001", photo(5, 1))
    door.until(Phase.GRANTING)
    office.modes.lock_down()
    door.wait(2)
    assert not any(unlocked for _, unlocked in door.history)


def unlock_from_afar(door):
    with ThreadPoolExecutor(1) as other:
        result = other.submit(lambda: office_unlock(door))
        while not result.done():
            door.step()
            time.sleep(0.005)
    return result.result()


def office_unlock(door):
    with Site.open(door.kiosk.connection.state) as site:
        site.store.log.actor = "admin Eve"
        return unlock(site, None)


def test_another_process_unlocks_a_door_that_allows_it_and_is_told_why_not(start, office):
    assert unlock_from_afar(start()) == "remote unlock is off: set remote_unlock = true under [lock] in kiosk.toml"
    door = start(lock={"remote_unlock": True})
    assert unlock_from_afar(door) == "unlocked"
    assert [each.entry.actor for each in office.store.log.read(Filter(outcome="remote unlock"))] == ["admin Eve"]
    office.modes.lock_down()
    door.until(Phase.IDLE)
    assert unlock_from_afar(door) == "the door is locked down"
    assert [unlocked for _, unlocked in door.history].count(True) == 1


def test_a_door_that_starts_later_does_not_open_even_if_the_command_was_killed(start, office, cli, monkeypatch):
    monkeypatch.setattr(unlock_request, "_FRESH_SECONDS", 0.05)
    assert (result := cli("door", "unlock")).status == 1 and "stays locked" in result.out
    office.store.unlocks._put(unlock_request.Request("1", None, time.time(), time.monotonic()))
    time.sleep(0.06)
    door = start(lock={"remote_unlock": True})
    door.wait(2)
    assert not any(unlocked for _, unlocked in door.history)


@pytest.mark.parametrize(("phase", "words"), [(Phase.OPEN, "open"), (Phase.IDLE, "shut")])
def test_an_unclean_stop_is_logged_with_the_state_of_the_lock(start, office, photo, phase, words):
    door = start()
    door.show("1001", photo(5, 1))
    door.until(Phase.OPEN)
    door.until(phase)
    door.kiosk.last_run.end = lambda: None  # as after a kill
    for _ in range(2):
        start()
    (entry,) = (each.entry for each in office.store.log.read(Filter(outcome="unclean stop")))
    assert entry.detail == f"the lock was last seen {words}"
