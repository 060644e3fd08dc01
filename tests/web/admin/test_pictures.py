"""The installer's test, and what the overview says of the door's learning. In real Chromium."""

import pytest
from playwright.sync_api import expect

from edge import load_photo
from edge.door import trial
from edge.site.changes import Changes
from edge.store.log_filter import Filter
from tests.web.admin.test_accessibility import OFF_SCREEN, violations


@pytest.fixture
def door(open_site, office, recommended, shared, monkeypatch, eventually):
    office.installer.install_built(recommended.read_bytes(), force=True)
    monkeypatch.setattr(trial, "_SECONDS_TO_GET_READY", 0)
    room = load_photo(shared / "data/webcam/live/0005/day02-0000/00.jpg")
    with open_site(view=room, attempts={"liveness": True, "turn_seconds": 1}) as site:
        eventually(lambda: site.kiosk.status.learning and site.kiosk.status.learning.doorway_known)
        yield site


def test_the_page_says_what_each_check_made_of_a_person_a_phone_and_a_print(door, signed_in, shared, office):
    page = signed_in(door, "/pictures", viewport={"width": 390, "height": 800})
    for button, shown, rows in (
        ("yourself", "webcam/live/0001/day02-0000/00.jpg", ["The doorway is around the face", "No sign of a picture"]),
        ("a phone", "screens/008/phone.jpg", ["Something hides the doorway"]),
        ("a print", "webcam/prints/0002/day02-0101/00.jpg", ["Something hides the doorway", "A picture"]),
    ):
        door.camera.picture = load_photo(shared / "data" / shown)
        page.get_by_role("button", name=f"Test {button}").click()
        for words in (*rows, "Not seen", "Refused"):
            expect(page.locator(f"h2:text('{button}') + table")).to_contain_text(words)
    assert (violations(page), page.evaluate(OFF_SCREEN)) == ([], [])
    assert not door.kiosk.doorway._pins.history and not office.store.log.read(Filter(kind="attempt"))
    assert door.kiosk.status.learning.live_visits == 0


def test_an_enrolment_at_the_door_counts_and_the_overview_names_who_needs_a_pin(door, signed_in, office):
    office.roster.update("ada", Changes(head_turn=False))
    page = signed_in(door, "/enrol")
    page.get_by_label("Name").fill("ed")
    page.get_by_label("This person agrees").check()
    page.get_by_role("button", name="Take photos at the door").click()
    page.get_by_role("button", name="Yes, keep these photos").click()
    expect(page.get_by_role("status")).to_contain_text("ed is enrolled")
    page.get_by_role("link", name="Overview").click()
    expect(page.locator("#current")).to_contain_text("1 of 8 live visits")
    expect(page.locator(".problem")).to_contain_text("cannot turn their head")
    expect(page.locator(".problem a")).to_have_text("ada")
