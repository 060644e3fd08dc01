import time

import cv2
import pytest

from edge import load_photo
from edge.access.credentials import Typed
from edge.bundle.reader import STARTER
from edge.door import kiosk
from edge.door.machine import Phase, State
from edge.store.audit import DAY, Filter
from edge.store.bundle_table import BundleTable


def attempts(office):
    return [
        (e.entry.person, e.entry.outcome, e.entry.detail)
        for e in reversed(office.store.log.read(Filter(kind="attempt")))
    ]


def test_recorded_visits_give_the_locks_whole_history(start, office, photo):
    door, ada = start(), photo(5, 1)
    blurred = cv2.GaussianBlur(ada, (0, 0), 4)
    ends = [
        door.visit("1001", ada),
        door.visit("1001", photo(9, 1)),
        door.visit("ada", *[blurred] * 30, ada),
        door.visit("1001"),
    ]
    assert ends == [Phase.OPEN, Phase.DENIED, Phase.OPEN, Phase.DENIED]
    opened = [round(each.since, 1) for each in door.notices if isinstance(each, State) and each.unlocked]
    assert [unlocked for _, unlocked in door.history] == [True, False, True, False]
    assert [time for time, _ in door.history] == pytest.approx([t for at in opened for t in (at, at + 4)], abs=0.11)
    log = [each.entry for each in reversed(office.store.log.read(Filter(kind="attempt")))]
    assert [(e.outcome, e.captures, e.hint) for e in log] == [
        ("accept", 1, None),
        ("reject", 3, "picture is fine"),
        ("accept", 2, None),
        ("reject", 3, "no face"),
    ]
    assert log[0].score > 4 and log[0].reliability > 0.95 and log[0].bundle == door.kiosk.status.bundle.name


def test_a_recapture_waits_for_the_person(start, photo):
    door = start()
    door.visit("1001")
    times = [
        each.since for each in door.notices if isinstance(each, State) and each.phase in (Phase.ADVISING, Phase.LOOKING)
    ]
    assert times[1] - times[0] >= 2.5 and times[2] - times[1] >= 1.5


@pytest.mark.parametrize(("spoilt", "t_r"), [(False, 0), (False, 1), (True, 0.5)])
def test_an_unknown_claim_looks_like_a_wrong_face(start, office, photo, spoilt, t_r):
    office.roster.set_disabled("cy", True)
    seen = []
    for claim in ("1002", "4711", "1003"):
        door = start(attempts={"t_r": t_r})
        door.visit(claim, photo(9, 1) // (20 if spoilt else 1))
        seen.append([(n.phase, round(n.since, 1), n.hint, n.captures) for n in door.notices if isinstance(n, State)])
    assert seen[0] == seen[1] == seen[2]
    assert attempts(office) == [("bo", "reject", None), (None, "reject", "unknown claim"), ("cy", "reject", "disabled")]


def test_an_unknown_claim_never_opens_for_the_face_that_it_is_compared_with(start, photo):
    door = start()
    assert {door.visit(str(claim), photo(5, 1)) for claim in range(20)} == {Phase.DENIED} and not door.history


def test_a_lockout_survives_a_restart_and_any_date_and_spares_others(start, office, photo):
    door = start()
    for _ in range(5):
        door.show("1001")
        door = start()  # walking away and a power cut are no free tries
    door.kiosk.connection.wall = lambda: time.time() + 400 * DAY
    assert [door.visit(claim, photo(5, 1)) for claim in ("1001", "ada", "0001001")] == [Phase.LOCKED_OUT] * 3
    assert door.visit("1002", photo(12, 1)) == Phase.OPEN
    door.wait(300)
    assert door.visit("1001", photo(5, 1)) == Phase.OPEN


def test_a_stranger_delays_the_office_by_five_seconds_at_most(start, photo):
    door = start()
    for claim in range(14):
        door.visit(str(claim), photo(9, 1))
    began = door.feed.now()
    assert door.visit("1001", photo(5, 1)) == Phase.OPEN and 5 <= door.history[0][0] - began < 5.6


def test_a_clock_that_goes_back_revives_nobody(start, office, photo, tmp_path):
    office.roster.set_expiry("ada", time.time() + DAY)
    office.roster.set_expiry("bo", time.time() + 9 * DAY)
    flag = tmp_path / "synchronized"
    door = start(clock_set_file=str(flag))
    assert (door.visit("1001", photo(5, 1)), door.visit("1003", photo(21, 1))) == (Phase.DENIED, Phase.OPEN)
    flag.touch()
    assert door.visit("1001", photo(5, 1)) == Phase.OPEN
    door.kiosk.connection.wall = lambda: time.time() + 2 * DAY
    assert door.visit("1001", photo(5, 1)) == Phase.DENIED
    door = start()
    assert (door.visit("1001", photo(5, 1)), door.visit("1002", photo(12, 1))) == (Phase.DENIED, Phase.DENIED)
    assert [detail for *_, detail in attempts(office)[-2:]] == ["expired", "the clock is wrong"]


@pytest.mark.parametrize("marked_unset", [False, True])
def test_a_leap_of_the_clock_expires_nobody_for_good(start, office, photo, tmp_path, marked_unset):
    office.roster.set_expiry("ada", time.time() + DAY)
    door = start(clock_set_file=str(tmp_path / "synchronized") if marked_unset else None)
    door.kiosk.connection.wall = lambda: time.time() + (2 if marked_unset else 400) * DAY
    assert door.visit("1001", photo(5, 1)) == Phase.DENIED
    door.wait(301)
    assert start().visit("1001", photo(5, 1)) == Phase.OPEN


CHANGES = {
    "badge removed": lambda office, photo: office.roster.set_badges("ada", []),
    "enrolled again": lambda office, photo: office.enroll("ada", photo(5, 1)),
    "PIN set": lambda office, photo: office.roster.set_pin("ada", "135790"),
    "erased and added": lambda office, photo: (office.erase("ada"), office.enroll("ada", photo(5, 1), badge="1001")),
}


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("by_pin", [False, True])
def test_a_change_in_the_middle_of_an_attempt_keeps_the_door_shut(start, office, photo, change, by_pin):
    if by_pin:
        office.roster.set_pin("ada", "246810")
    door = start()
    door.show("1001", photo(5, 1), badge=True)
    if by_pin:
        door.kiosk.inbox.put(Typed("246810"))
    door.until(Phase.GRANTING)
    CHANGES[change](office, photo)
    assert door.until(Phase.OPEN, Phase.DENIED) == Phase.DENIED and not door.history


def test_a_damaged_face_bars_only_its_owner(start, office, photo):
    for table, name in (("templates", "ada"), ("templates", "bo"), ("photos", "bo")):
        office.store.db.query(
            f"UPDATE {table} SET sealed = zeroblob(length(sealed)) WHERE person = ?", office.roster.need(name).id
        )
    door = start()
    ends = [door.visit(claim, photo(person, 1)) for claim, person in (("1001", 5), ("1002", 12), ("1003", 21))]
    assert ends == [Phase.OPEN, Phase.DENIED, Phase.OPEN] and attempts(office)[1] == ("bo", "reject", "damaged record")


def test_a_running_door_takes_up_a_restore(start, office, cli, photo, tmp_path):
    cli("people", "backup", tmp_path / "backup")
    office.enroll("ed", photo(9, 1), badge="7")
    door = start()
    assert door.visit("7", photo(9, 1)) == Phase.OPEN
    assert cli("people", "restore", tmp_path / "backup", "--wholly").status == 0
    assert (door.visit("7", photo(9, 1)), door.visit("1001", photo(5, 1))) == (Phase.DENIED, Phase.OPEN)


def test_a_reader_gives_badges_and_never_names(start, photo):
    door = start()
    assert (door.visit("ada", photo(5, 1), badge=True), door.visit("ADA", photo(5, 1))) == (Phase.DENIED, Phase.OPEN)


def test_badge_and_pin(start, office):
    office.roster.set_pin("ada", "246810")
    door = start(attempts={"lockout_attempts": 3})

    def enter(pin, badge=True):
        door.show("1001", badge=badge)
        if door.kiosk.state.phase == Phase.PIN:
            door.kiosk.inbox.put(Typed(pin))
        end = door.until(Phase.OPEN, Phase.DENIED, Phase.LOCKED_OUT)
        door.until(Phase.IDLE)
        return end

    assert [enter("246810"), enter("246810", badge=False), enter("1"), enter("2")] == [Phase.OPEN, *[Phase.DENIED] * 3]
    assert enter("246810") == Phase.LOCKED_OUT
    assert (
        not office.store.faces.regions(office.roster.need("ada").id)
        and b"246810" not in office.folder.database.read_bytes()
    )


def test_changes_reach_a_running_kiosk_even_in_mid_attempt(start, office, photo):
    door = start()
    door.show("1001", photo(5, 1))
    door.until(Phase.GRANTING)
    office.roster.set_disabled("ada", True)
    assert door.until(Phase.OPEN, Phase.DENIED) == Phase.DENIED
    office.roster.erase("bo")
    office.enroll("ed", photo(9, 1), badge="1002")
    assert (door.visit("1002", photo(12, 1)), door.visit("1002", photo(9, 1))) == (Phase.DENIED, Phase.OPEN)


def test_what_cannot_be_logged_does_not_happen_but_people_still_get_out(start, office, photo):
    door = start()
    door.show("1001", photo(5, 1))
    office.store.db.query("CREATE TRIGGER full BEFORE INSERT ON log BEGIN SELECT RAISE(ABORT, 'disk is full'); END")
    assert door.until(Phase.OPEN, Phase.OUT_OF_SERVICE) == Phase.OUT_OF_SERVICE and not door.history
    door.pins.pressed = True
    door.wait(9)
    assert [unlocked for _, unlocked in door.history] == [True, False]
    office.store.db.query("DROP TRIGGER full")
    door.wait(4)
    assert door.visit("1001", photo(5, 1)) == Phase.OPEN and office.store.log.read(Filter(outcome="exit button"))


def test_the_exit_button_works_with_a_store_that_will_not_open(start, office):
    (office.folder.path / "key").unlink()
    door = start()
    door.wait(0.5)
    door.pins.pressed = True
    door.wait(1)
    assert "key" in door.kiosk.state.faults[0] and door.pins.unlocked


def test_stopping_locks_and_starting_never_unlocks(start, photo):
    first = start()
    first.show("1001", photo(5, 1))
    first.until(Phase.OPEN)
    second = start()
    second.wait(9)
    assert [unlocked for _, unlocked in first.history] == [True, False] and not second.history


def test_a_bundle_installed_while_the_kiosk_loads_another_is_taken_up(start, office, monkeypatch):
    read, reads = BundleTable.current, []

    def install_meanwhile(self):
        reads.append(self.names()[0])
        if len(reads) == 1:
            bundle = read(self)
            office.store.db.query("INSERT INTO bundles VALUES ('new', ?, ?)", bundle.model, STARTER.read_bytes())
            office.store.db.set("bundle", "new")
            return bundle
        return read(self)

    monkeypatch.setattr(BundleTable, "current", install_meanwhile)
    start().wait(2)
    assert reads == ["starter", "new"]


def test_forced_and_held_doors_raise_alarms(start, office, photo):
    door = start()
    door.pins.open = True
    door.wait(1)
    door.pins.open = False
    door.show("1001", photo(5, 1))
    door.until(Phase.OPEN)
    door.pins.open = True
    door.wait(31)
    events = [each.entry.outcome for each in reversed(office.store.log.read(Filter(kind="door")))]
    assert events == ["in service", "forced open", "closed", "held open"]


def test_exposure_is_steered_toward_the_face(start, photo):
    door, asked = start(), []
    door.feed.steer = asked.append
    door.visit("1001", photo(5, 1) // 5)
    assert asked and min(asked) > 0


@pytest.mark.parametrize(
    ("side", "visit", "detail"),
    [
        ("left", ["001/ra", "001/rb", "001/rc"], None),
        ("right", ["001/ra", "001/rb", "001/rc"], "turned to the wrong side"),
        ("left", ["001/ra"], "no head turn"),
        ("left", ["001/ra", "001/rc"], "no head turn"),
        ("left", ["001/ra", "other/rb", "other/rc"], "the face changed or left during the head turn"),
    ],
)
def test_the_door_opens_only_for_the_turn_that_it_asked_for(start, office, shared, monkeypatch, side, visit, detail):
    dev = shared / "data/door/dev"
    other = sorted(dev.glob("*/rc-controlled.jpg"))[1].parent.name
    office.enroll("ed", dev.glob("001/q?-controlled.jpg"))
    monkeypatch.setattr(kiosk.secrets, "choice", lambda sides: next(each for each in sides if each == side))
    door = start(attempts={"liveness": True})
    door.visit("ed", *(load_photo(dev / f"{each.replace('other', other)}-controlled.jpg") for each in visit))
    assert attempts(office) == [("ed", "reject" if detail else "accept", detail)] and len(door.history) == 2 * (
        not detail
    )
