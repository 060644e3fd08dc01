"""What reaches the doors beside people, and what the office is told of them."""

import json
import threading
import time
from datetime import UTC, datetime

import msgspec
import pytest

from edge import __version__
from edge.access.credentials import BadgeRead
from edge.access.events import Kind
from edge.site.sharing import records
from edge.site.sharing.exchange import exchange_once, exchange_until
from edge.site.sharing.overview import standing_of
from edge.store.audit import DAY
from edge.store.log_filter import Filter

HOUR = 3600


def shift(machine, seconds):
    machine.site.store.db.wall = lambda: time.time() + seconds


def door_of(owner):
    (door,) = json.loads(owner.attempt("site", "status", "--json").out)
    return door


@pytest.fixture
def newer_release(monkeypatch):
    """The owner's records of people named bo, and of schedules, gain a field."""
    plain_of = records.plain_of

    def with_a_new_rule(record, secret):
        plain = plain_of(record, secret)
        content = msgspec.msgpack.decode(plain[16:])
        if content.get("person", {}).get("name") == "bo" or "schedule" in content:
            (content.get("person") or content["schedule"])["escort"] = True
        return plain[:16] + msgspec.msgpack.encode(content)

    monkeypatch.setattr(records, "plain_of", with_a_new_rule)
    return monkeypatch


def test_a_rule_that_a_door_does_not_understand_bars_its_people_alone_and_is_reported(
    owner, front, sync, newer_release
):
    owner("people", "set", "bo", "--unlock-seconds", "9")
    owner("schedule", "set", "members", "daily 00:00-24:00")
    owner("people", "set", "cy", "--schedule", "members")
    owner("people", "disable", "ada")
    sync(owner, front, owner)
    assert front.states == {"ada": "disabled", "bo": "disabled", "cy": "damaged schedule", "di": "active"}
    assert "does not understand 2" in door_of(owner)["faults"][0] and not door_of(owner)["latest"]
    newer_release.undo()
    owner("people", "enable", "bo")
    owner("schedule", "set", "members", "daily 00:00-24:00")
    sync(owner, front, owner)
    assert front.states == owner.states and door_of(owner)["faults"] == [] and door_of(owner)["latest"]


def test_the_second_machine_with_one_invitation_holds_nobody_and_is_named(owner, front, machine, sync, tmp_path):
    (second := machine("second"))("site", "join", tmp_path / "front.invitation")
    sync(second, owner, second, front, owner)
    assert second.states == {} and "another machine" in second.attempt("site", "status").out
    assert front.states == owner.states and door_of(owner)["latest"]
    assert "a second machine" in door_of(owner)["faults"][0]


def test_the_visits_of_a_door_that_was_put_back_from_its_image_arrive_once_each(owner, front, sync, photo):
    put_back = front.snapshot()
    for _ in range(3):
        front.site.verify("ada", photo(5, 1))
    sync(front, owner)
    put_back()
    for _ in range(2):
        front.site.verify("bo", photo(12, 1))
        again = front.snapshot()
        sync(front, owner)
        again()
    sync(front, owner)
    assert [each.person for each in owner.logged(kind="verify")] == ["bo"] * 2 + ["ada"] * 3


def test_a_door_that_catches_up_does_not_push_the_latest_visit_down(owner, front, sync, photo):
    for _ in range(3):
        front.site.verify("bo", photo(12, 1))
    owner.site.verify("ada", photo(5, 1))
    sync(front, owner)
    log, where = owner.site.store.log, Filter(kind=Kind.VERIFY)
    first = log.read(where, limit=2)
    assert [each.entry.person for each in (*first, *log.read(where, first[-1].id))] == ["ada", "bo", "bo", "bo"]


def test_every_door_reads_schedules_in_the_owner_s_time_zone(owner, front, sync, monkeypatch):
    owner("schedule", "set", "mornings", "daily 08:00-09:00")
    owner("people", "set", "ada", "--schedule", "mornings")
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "Asia/Tokyo")
        sync(owner)
    assert "Asia/Tokyo" in sync(front)[0]
    roster = front.site.roster
    moments = (datetime(2030, 1, 7, hour, 30, tzinfo=UTC).timestamp() for hour in (23, 8))
    assert [roster.refusal(roster.need("ada"), None, at) for at in moments] == [None, "outside their hours"]


def test_a_door_that_is_cut_off_says_so_and_refuses_past_the_site_s_limit(owner, front, sync):
    assert "from 1 to" in owner.attempt("site", "refuse-after", "0").err
    owner("site", "refuse-after", "24")
    sync(owner, front, owner)
    for hours, state, words in (
        (0.9, "active", None),
        (2, "active", "old roster"),
        (25, "the roster is too old", "refuses"),
    ):
        for each in (owner, front):
            shift(each, hours * HOUR)
        assert front.states["ada"] == state and owner.states["ada"] == "active"
        at_the_door, (at_the_office,) = standing_of(front.site.store).faults, standing_of(owner.site.store).doors
        assert [words in each for each in (*at_the_door, *at_the_office.faults)] == [True] * (2 if words else 0)
    exchange_once(front.site)
    assert front.states["ada"] == "active" and standing_of(front.site.store).faults == []


def test_a_lockout_is_seen_and_cleared_at_the_office(owner, front, sync):
    attempts = front.site.attempts
    claim = attempts.claim(front.site.models.verifier(), BadgeRead("1001"))
    for _ in range(front.site.config.attempts.lockout_attempts):
        attempts.charge(claim, 0)
    sync(front, owner)
    assert "locked out" in owner.attempt("people", "check", "ada", "--door", "front").out
    assert "may come in" in owner("people", "check", "ada")
    owner("people", "clear-lockout", "ada")
    sync(owner, front, owner)
    assert front.states["ada"] == "active" and "may come in" in owner("people", "check", "ada", "--door", "front")


def test_the_office_s_t_r_reaches_the_doors_and_a_door_s_own_stands_until_the_next(owner, front, sync):
    owner.site.preferences.set_t_r(0.97)
    sync(owner, front)
    assert front.site.models.verifier().t_r == 0.97
    front.site.preferences.set_t_r(0.9)
    owner("site", "refuse-after", "48")
    sync(owner, front)
    assert front.site.preferences.t_r == 0.9
    owner.site.preferences.set_t_r(0.97)
    sync(owner, front)
    assert front.site.preferences.t_r == 0.97


def test_faults_and_alarms_are_shown_though_the_door_s_clock_is_behind(owner, front, sync):
    assert door_of(owner) == {
        "name": "front", "online": True, "latest": True, "faults": [], "release": __version__, "mode": "normal"
    }  # fmt: skip
    shift(front, -30 * DAY)
    stop = threading.Event()
    exchange_until(front.site, stop, lambda: ["alarm: forced open"], stop.set)
    sync(owner)
    assert door_of(owner)["online"] and door_of(owner)["faults"][0] == "alarm: forced open"
    assert "its clock" in door_of(owner)["faults"][1]
    assert owner.attempt("site", "status").status == 1


def test_a_silent_door_is_offline_and_the_status_fails(owner, front, tmp_path):
    assert owner.attempt("site", "status").status == 0
    owner("site", "invite", "back", "--out", tmp_path / "invitation")
    assert (result := owner.attempt("site", "status")).status == 1 and "back: offline" in result.out
    shift(owner, 200)
    assert standing_of(owner.site.store).troubles == ["front is offline", "back is offline"]


def test_a_lockdown_and_open_hours_reach_their_doors_alone_and_are_confirmed(owner, front, add_door, sync):
    back = add_door("back")
    owner("schedule", "set", "shop", "daily 00:00-24:00")
    owner("door", "hold-open", "shop", "front", "back")
    assert "back: lockdown, not yet confirmed" in owner("door", "lockdown", "Back")
    sync(owner, front, back, owner)
    modes = [each["mode"] for each in json.loads(owner("site", "status", "--json"))]
    assert modes == ["held open", "lockdown"] and "back: lockdown, confirmed" in owner("door", "list")
    assert [each.states["ada"] for each in (owner, front, back)] == ["active", "active", "lockdown"]
    assert "'office'" in back.attempt("door", "release").err
    owner("door", "lockdown")
    late = add_door("late")
    owner("door", "release", "front")
    sync(owner, front, back, late)
    assert [each.site.modes.now() for each in (owner, front, back, late)] == [
        "lockdown",
        "held open",
        "lockdown",
        "lockdown",
    ]
    owner("site", "remove", "front")
    sync(owner, front)
    assert front.site.modes.now() == "normal"


def test_a_door_locks_itself_down_without_its_owner_and_no_snapshot_ends_a_lockdown(owner, front, sync):
    front("door", "lockdown")
    sync(front, owner)
    assert front.states["ada"] == "lockdown" and "begun at the door" in owner("door", "list")
    front("door", "release")
    put_back = owner.snapshot()
    owner("door", "lockdown", "front")
    sync(owner, front)
    put_back()
    sync(owner, front)
    assert front.site.modes.now() == "lockdown"
