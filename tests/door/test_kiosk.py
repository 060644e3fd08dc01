import time

import cv2
import numpy as np
import pytest

from benchmarks.simulated_turns import morphed_turn
from edge import load_photo
from edge.access.credentials import BadgeRead, Cancel, Pin, Typed
from edge.bundle.reader import STARTER
from edge.door import kiosk
from edge.door.machine import PIN_GUARD_SECONDS, Phase, State
from edge.site.changes import Changes
from edge.store.audit import DAY
from edge.store.bundle_table import BundleTable
from edge.store.log_filter import Filter
from edge.web.kiosk.prompts import read_language, view_of


def attempts(office):
    return [
        (e.entry.person, e.entry.outcome, e.entry.detail)
        for e in sorted(office.store.log.read(Filter(kind="attempt")), key=lambda each: each.id)
    ]


def views(door):
    """What the screen has shown, without repeats."""
    language, shown = read_language("en"), []
    for state in (each for each in door.notices if isinstance(each, State)):
        if (view := view_of(state, shown[-1] if shown else None, language)) not in shown[-1:]:
            shown.append(view)
    return shown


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
    log = [each.entry for each in sorted(office.store.log.read(Filter(kind="attempt")), key=lambda each: each.id)]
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
    office.roster.update("ada", Changes(until=time.time() + DAY))
    office.roster.update("bo", Changes(until=time.time() + 9 * DAY))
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
    office.roster.update("ada", Changes(until=time.time() + DAY))
    door = start(clock_set_file=str(tmp_path / "synchronized") if marked_unset else None)
    door.kiosk.connection.wall = lambda: time.time() + (2 if marked_unset else 400) * DAY
    assert door.visit("1001", photo(5, 1)) == Phase.DENIED
    door.wait(301)
    assert start().visit("1001", photo(5, 1)) == Phase.OPEN


CHANGES = {
    "badge removed": lambda office, photo: office.roster.update("ada", Changes(badges=[])),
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

    assert [enter("246810"), enter("246810", badge=False), enter("1")] == [Phase.OPEN, Phase.DENIED, Phase.DENIED]
    assert enter("2") == Phase.LOCKED_OUT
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
    ("side", "visit", "morphed", "detail"),
    [
        ("left", ["001/ra", "001/rb", "001/rc"], True, None),
        ("right", ["001/ra", "001/rb", "001/rc"], True, "turned to the wrong side"),
        ("left", ["001/ra"], False, "no head turn"),
        ("left", ["001/ra", "001/rb", "001/rc"], False, "no head turn"),
        ("left", ["001/ra", "001/rb", "001/rb", "001/rc"], False, "the head jumped, and did not turn"),
        ("left", ["001/ra", "other/rb", "other/rc"], False, "the face changed or left during the head turn"),
    ],
)
def test_the_door_opens_only_for_the_turn_that_it_asked_for(
    start, office, shared, monkeypatch, side, visit, morphed, detail
):
    """The turns are simulated."""
    dev = shared / "data/door/dev"
    other = sorted(dev.glob("*/rc-controlled.jpg"))[1].parent.name
    office.enroll("ed", dev.glob("001/q?-controlled.jpg"))
    monkeypatch.setattr(kiosk.secrets, "choice", lambda sides: next(each for each in sides if each == side))
    door = start(attempts={"liveness": True})
    frames = [load_photo(dev / f"{each.replace('other', other)}-controlled.jpg") for each in visit]
    if morphed:
        landmarks = [door.kiosk.connection.verifier.analyze(each).face.landmarks for each in frames]
        frames = list(morphed_turn(frames, landmarks, 6, np.random.default_rng(0)))
    door.visit("ed", *frames)
    assert attempts(office) == [("ed", "reject" if detail else "accept", detail)]
    assert len(door.history) == (0 if detail else 2)


def break_the_camera(door):
    door.feed.fault = lambda: "camera: it has stopped sending frames"
    door.until(Phase.OUT_OF_SERVICE)
    del door.feed.fault
    door.until(Phase.IDLE)


def change_after_the_right_pin(door, office):
    door.kiosk.inbox.put(Pin("246810"))
    door.until(Phase.GRANTING)
    office.roster.update("ada", Changes(unlock_seconds=9))


PIN_ENDINGS = {
    "wrong PIN": ("wrong-pin", lambda door, office: door.kiosk.inbox.put(Typed("111111"))),
    "no PIN in time": ("pin-timeout", lambda door, office: door.wait(20)),
    "cancelled": ("cancelled", lambda door, office: door.kiosk.inbox.put(Cancel())),
    "interrupted": ("out-of-service", lambda door, office: break_the_camera(door)),
    "changed during the attempt": ("denied", change_after_the_right_pin),
}


@pytest.mark.parametrize("detail", PIN_ENDINGS)
def test_a_pin_typed_after_its_prompt_is_neither_shown_nor_a_claim(start, office, photo, detail):
    office.roster.set_pin("ada", "246810")
    door, (key, end) = start(), PIN_ENDINGS[detail]
    door.show("1001", badge=True)
    end(door, office)
    for late in ("246810", "810", "246810"):  # each renews the guard
        door.wait(0.5)
        door.kiosk.inbox.put(Typed(late))
        door.wait(PIN_GUARD_SECONDS - 2)
    assert attempts(office) == [("ada", "reject", detail)]
    shown = views(door)[1:]
    assert [(each.key, each.keypad, each.secret) for each in shown] == [
        ("pin", True, True),
        (key, False, False),
        ("badge-only", False, False),
    ]
    door.wait(3)
    assert views(door)[-1].keypad and door.visit("1002", photo(12, 1)) == Phase.OPEN


def test_a_pin_from_the_screen_is_no_claim_however_late(start, office, photo):
    door = start()
    door.scene = iter([photo(5, 1)] * 9)
    door.kiosk.inbox.put(Pin("1001"))
    door.wait(1)
    assert door.kiosk.state.phase == Phase.IDLE and not attempts(office)


def test_a_locked_out_pin_holder_who_types_on_makes_no_claim(start, office):
    office.roster.set_pin("ada", "246810")
    office.store.lockouts.charge(office.roster.need("ada").id, 0, 1, 300)
    door = start()
    door.show("1001", badge=True)
    door.kiosk.inbox.put(Typed("246810"))
    door.wait(4)
    assert door.kiosk.state.phase == Phase.IDLE and attempts(office) == [("ada", "locked out", None)]


def test_a_badge_at_the_pin_prompt_is_no_wrong_pin_and_nothing_repeated_in_welcome_is_a_claim(start, office):
    office.roster.set_pin("ada", "246810")
    door = start()
    for given in (BadgeRead("1001"), BadgeRead("1001"), BadgeRead("1002"), Pin("246810"), Typed("246810")):
        door.kiosk.inbox.put(given)
    door.wait(5)
    assert views(door)[-1].key == "idle" and attempts(office) == [("ada", "accept", None)]


def test_a_badge_read_again_in_welcome_starts_nothing_and_the_next_persons_waits(start, office, photo):
    door = start()
    door.show("1001", photo(5, 1), badge=True)
    door.until(Phase.OPEN)
    door.show("0001001", badge=True)
    door.show("1002", photo(12, 1), badge=True)
    door.wait(10)
    assert attempts(office) == [("ada", "accept", None), ("bo", "accept", None)]


def test_the_refusal_that_locks_says_so_and_for_how_long_whoever_is_claimed(start, office, photo):
    office.roster.set_disabled("cy", True)
    for claim in ("1002", "4711", "1003"):
        door = start(attempts={"lockout_attempts": 2})
        for pause in (0, 130, 200, 0):
            door.visit(claim, photo(9, 1))
            door.wait(pause)
        assert [each.line for each in views(door) if each.key in ("denied", "locked-out")] == [
            "Try again or ask for help",
            *(f"Too many tries. Wait {minutes} minutes or ask for help" for minutes in (5, 3, 10)),
        ]


def test_a_camera_fault_costs_no_try(start, photo):
    door = start(attempts={"lockout_attempts": 2})
    for _ in range(7):
        door.show("1001")
        break_the_camera(door)
    assert (door.visit("1001", photo(9, 1)), door.visit("1001", photo(5, 1))) == (Phase.DENIED, Phase.OPEN)


def test_covering_the_camera_after_a_face_was_judged_gives_no_endless_tries(start, photo):
    door = start(attempts={"lockout_attempts": 2})
    for _ in range(4):
        door.show("1001", photo(9, 1))
        door.until(Phase.ADVISING)
        break_the_camera(door)
    assert door.visit("1001", photo(5, 1)) == Phase.LOCKED_OUT


def test_a_failed_turn_is_named_and_without_a_passive_check_nobody_is_spared_it(start, office, photo):
    door = start(attempts={"liveness": True, "turn_seconds": 1})
    assert door.visit("1001", photo(5, 1)) == Phase.DENIED and views(door)[-2].key == "turn-failed"
    office.roster.update("ada", Changes(head_turn=False))
    assert door.visit("1001", photo(5, 1)) == Phase.DENIED and views(door)[-2].key == "turn-failed"


@pytest.mark.parametrize(("seconds", "lasts"), [(12, 12), (2, 4)])
def test_a_persons_unlock_is_only_ever_longer_and_only_theirs(start, office, photo, seconds, lasts):
    office.roster.update("ada", Changes(unlock_seconds=seconds))
    door = start()
    door.visit("1001", photo(5, 1))
    door.visit("1002", photo(12, 1))
    assert np.diff([time for time, _ in door.history])[::2] == pytest.approx([lasts, 4], abs=0.21)


def test_with_a_pin_beside_the_face_either_opens_and_the_prompt_gives_nothing_away(start, office, photo):
    office.roster.set_pin("ada", "246810", keep_face=True)
    office.roster.set_pin("bo", "246810")
    seen = []
    for badge in ("1001", "1002"):
        door = start()
        door.show(badge, *[photo(9, 1) // 20] * 5, photo(9, 1), badge=True)
        door.wait(8)
        door.kiosk.inbox.put(Pin("246810"))
        door.until(Phase.OPEN)
        seen.append(views(door))
    assert seen[0] == seen[1]
    assert [each.entry.score for each in office.store.log.read(Filter(outcome="accept"))] == [None, None]
    door = start()
    assert door.visit("1001", photo(5, 1)) == door.visit("1001", photo(5, 1), badge=True) == Phase.OPEN
    door.kiosk.inbox.put(Typed("246810"))  # the face was quicker than the fingers
    door.wait(1)
    assert door.kiosk.state.phase == Phase.IDLE


def test_a_failed_turn_falls_back_on_the_pin_and_the_log_keeps_both_causes(start, office, photo):
    office.roster.set_pin("ada", "246810", keep_face=True)
    door = start(attempts={"liveness": True, "turn_seconds": 1})
    door.show("1001", photo(5, 1), badge=True)
    door.wait(3)
    door.kiosk.inbox.put(Pin("111111"))
    door.until(Phase.DENIED)
    assert [each.secret for each in views(door)[1:]] == [True, True, True, False]
    assert attempts(office) == [("ada", "reject", "no head turn; wrong PIN")]


def test_a_pin_beside_the_face_needs_the_badge_and_outlives_a_damaged_face(start, office):
    person = office.roster.set_pin("ada", "246810", keep_face=True)
    door = start()
    door.show("1001")
    door.kiosk.inbox.put(Pin("246810"))
    assert door.until(Phase.OPEN, Phase.DENIED) == Phase.DENIED
    for table in ("templates", "photos"):
        office.store.db.query(f"UPDATE {table} SET sealed = zeroblob(length(sealed)) WHERE person = ?", person.id)
    door = start()
    door.show("1001", badge=True)
    door.kiosk.inbox.put(Pin("246810"))
    assert door.until(Phase.OPEN, Phase.DENIED) == Phase.OPEN


def test_a_porch_too_dark_for_any_face_is_lit_at_once_and_to_the_end(start, photo):
    door, night = start(), np.random.default_rng(0).integers(0, 4, (112, 92, 3), np.uint8)
    assert door.visit("1001", *[night] * 3, photo(5, 1)) == Phase.OPEN
    assert [(each.key, each.light) for each in views(door)[1:4]] == [
        ("looking", False),
        ("looking", True),
        ("open", False),
    ]


@pytest.mark.parametrize(
    ("across", "down", "key"), [(-1, 0, "move-left"), (1, 0, "move-right"), (0, -1, "move-down"), (0, 1, "move-up")]
)
def test_somebody_at_the_edge_is_told_which_way_to_move(start, photo, across, down, key):
    """The camera faces them, so at the frame's left edge they stand too far to their own right."""
    door, face = start(attempts={"look_seconds": 0}), cv2.resize(photo(12, 1), None, fx=2, fy=2)
    shifts = (np.array([[1, 0, 68 + across * far], [0, 1, 8 + down * far]], float) for far in range(60, 160, 3))
    frames = (cv2.warpAffine(face, shift, (320, 240), borderValue=(45, 45, 45)) for shift in shifts)
    samples = ((frame, door.kiosk.connection.verifier.analyze(frame)) for frame in frames)
    door.show("1001", next(frame for frame, sample in samples if sample.hint == "off centre" and not sample.usable))
    door.until(Phase.ADVISING)
    assert views(door)[-1].key == key


def test_a_listener_that_always_fails_stops_neither_the_door_nor_the_other_listeners(start, photo, caplog):
    door = start()
    door.kiosk.listeners.insert(0, lambda notice: 1 / 0)
    assert [door.visit("1001", photo(5, 1)) for _ in range(2)] == [Phase.OPEN] * 2
    assert door.kiosk.state in door.notices and len(caplog.records) == 1
