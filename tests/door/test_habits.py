"""What people really do at a door: type a PIN unasked, or show a badge at the wrong moment."""

import time

import cv2
import pytest

from edge.access.credentials import BadgeRead, Typed
from edge.door.machine import Phase
from edge.site.changes import Changes
from edge.store.log_filter import Filter
from edge.web.kiosk.prompts import read_language, view_of

AGAIN = "Show your badge again in a moment"


def view(door):
    return view_of(door.kiosk.state, None, read_language("en"))


def attempts(office):
    return [(each.entry.person, each.entry.outcome) for each in office.store.log.read(Filter(kind="attempt"))][::-1]


@pytest.mark.parametrize("after", ["an expired badge", "a dropped badge", "a restart"])
def test_a_pin_that_is_typed_from_habit_is_no_claim(start, office, photo, after):
    office.roster.set_pin("bo", "246810")
    office.roster.update("ada", Changes(unlock_seconds=12))
    door = start()
    if after == "an expired badge":
        office.roster.update("bo", Changes(until=time.time() - 1))
        assert door.visit("1002", photo(12, 1), badge=True) == Phase.DENIED
    elif after == "a dropped badge":
        door.show("1001", photo(5, 1))
        door.until(Phase.OPEN)
        door.show("1002", badge=True)
        assert view(door).line == AGAIN
        door.until(Phase.IDLE)
    else:
        door.show("1002", badge=True)
        door = start()
    before = attempts(office)
    assert not view(door).keypad
    door.kiosk.inbox.put(Typed("246810"))
    door.wait(1)
    assert door.kiosk.state.phase == Phase.IDLE and attempts(office) == before


def test_a_badge_takes_the_place_of_a_number_whose_typist_has_left(start, office, photo):
    door = start()
    door.show("1002")
    door.wait(0.5)
    assert door.visit("1001", photo(5, 1), badge=True) == Phase.OPEN
    assert attempts(office) == [("bo", "reject"), ("ada", "accept")]
    assert office.store.lockouts.failures(office.roster.need("bo").id) == 0


def test_a_badge_that_is_read_twice_is_one_attempt_and_another_at_a_pin_prompt_gets_a_sign(start, office, photo):
    office.roster.set_pin("bo", "246810")
    door = start()
    door.show("1001", badge=True)
    assert door.visit("1001", photo(5, 1), badge=True) == Phase.OPEN and attempts(office) == [("ada", "accept")]
    door.show("1002", badge=True)
    lines = []
    for badge in ("1002", "1001"):
        door.kiosk.inbox.put(BadgeRead(badge))
        door.step()
        lines.append(view(door).line)
    assert lines == ["Then press Enter", AGAIN] and door.kiosk.state.phase == Phase.PIN


def test_three_poor_captures_end_with_their_advice(start, photo):
    door = start()
    door.show("1001", cv2.GaussianBlur(photo(5, 1), (0, 0), 4))
    door.until(Phase.DENIED)
    assert (view(door).headline, view(door).line) == ("Access denied", "The picture was blurred")
