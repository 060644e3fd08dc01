"""In real Chromium."""

import pytest
from playwright.sync_api import expect

from edge.door import capture
from edge.door.machine import Phase, State
from edge.site.changes import Changes


@pytest.fixture
def form(site, signed_in):
    page = signed_in(site, "/enrol")
    page.get_by_label("Name", exact=True).fill("Ed")
    page.get_by_label("Badge or number").fill("77")
    page.get_by_label("This person agrees").check()
    return page


@pytest.fixture
def phases(site):
    seen = set()
    site.kiosk.listeners.append(lambda notice: isinstance(notice, State) and seen.add(notice.phase))
    return seen


def press(page, name):
    page.get_by_role("button", name=name).click()


def choose(page, orl, *photos):
    page.locator("[type=file]").set_input_files([orl / f"s{person}/{number}.pgm" for person, number in photos])


def test_enter_enrols_the_chosen_photos_and_never_starts_the_camera(form, site, office, orl, photo, phases):
    site.look(30)
    form.get_by_label("Name", exact=True).press("Enter")
    expect(form.get_by_role("alert")).to_contain_text("Choose photos first")
    choose(form, orl, (9, 1), (9, 2))
    form.get_by_label("Last day", exact=True).fill("2099-01-01")
    form.get_by_label("Name", exact=True).press("Enter")
    expect(form.get_by_role("status")).to_have_text("Ed is enrolled from 2 of 2 photos.")
    assert Phase.ENROLLING not in phases
    assert office.verify("77", photo(9, 1)).outcome == "accept" and office.roster.need("Ed").until


def test_the_door_s_photos_are_kept_only_once_they_are_seen_and_confirmed(form, site, tab, office):
    screen = tab(site.url)
    site.look(9)
    press(form, "Take photos at the door")
    expect(screen.locator("#count")).to_contain_text("Photo")
    expect(form.get_by_role("img", name="from the door")).to_have_count(5)
    assert form.evaluate("[...document.images].every((each) => each.naturalWidth > 0)")
    assert office.roster.find("Ed") is None
    press(form, "Yes, keep these photos")
    expect(form.get_by_role("status")).to_have_text("Ed is enrolled from 5 of 5 photos.")
    assert office.roster.need("Ed").consent


@pytest.mark.parametrize("way", ["cancel", "leave", "vanish"])
def test_a_capture_that_is_given_up_stops_the_camera_and_enrols_nobody(
    form, site, office, eventually, monkeypatch, way
):
    site.look(9, spoil=lambda picture: picture // 20)
    press(form, "Take photos at the door")
    expect(form.get_by_text("photos taken")).to_be_visible()
    monkeypatch.setattr(capture, "UNWATCHED_SECONDS", 1 if way == "vanish" else 600)
    form.wait_for_event("response")
    form.wait_for_event("response")
    if way == "cancel":
        press(form, "Cancel")
    elif way == "leave":
        form.get_by_role("link", name="Overview").click()
    else:
        form.context.set_offline(True)
    eventually(lambda: site.kiosk.state.phase == Phase.IDLE)
    assert office.roster.find("Ed") is None


def test_a_refusal_comes_before_the_camera_and_keeps_the_chosen_photos(form, orl, phases):
    choose(form, orl, (9, 1))
    form.get_by_label("Badge or number").fill("1001")
    press(form, "Take photos at the door")
    expect(form.get_by_role("alert")).to_have_text("The badge 1001 belongs to 'ada'.")
    assert Phase.ENROLLING not in phases
    form.get_by_label("Badge or number").fill("77")
    form.get_by_label("This person agrees").uncheck()
    press(form, "Enrol from these photos")
    expect(form.get_by_role("alert")).to_contain_text("consent")
    form.get_by_label("This person agrees").check()
    form.get_by_role("button", name="Enrol from these photos").dblclick()
    expect(form.get_by_role("status")).to_have_text("Ed is enrolled from 1 of 1 photos.")
    expect(form.get_by_role("alert")).to_have_count(0)


def test_enrol_anyway_overrides_only_the_doubts_that_were_shown(form, office, orl, photo):
    choose(form, orl, (9, 1), (9, 2), (9, 3), (32, 1))
    press(form, "Enrol from these photos")
    expect(form.get_by_role("listitem")).to_contain_text(["different people"])
    form.get_by_label("Enrol anyway").check()
    office.enroll("fay", [photo(9, 1), photo(9, 2), photo(9, 3)])
    press(form, "Enrol from these photos")
    expect(form.get_by_role("listitem")).to_contain_text(["different people", "already enrolled as 'fay'"])
    expect(form.get_by_label("Enrol anyway")).not_to_be_checked()
    assert office.roster.find("Ed") is None
    choose(form, orl, (9, 1), (9, 2))
    expect(form.get_by_label("Enrol anyway")).to_have_count(0)
    press(form, "Enrol from these photos")
    form.get_by_label("Enrol anyway").check()
    press(form, "Enrol from these photos")
    expect(form.get_by_role("status")).to_contain_text("Ed is enrolled")


def test_new_photos_keep_the_consent_and_offer_no_pin(site, signed_in, office, orl):
    before = office.roster.update("ada", Changes(consent="signed form 12", training=True))
    page = signed_in(site, f"/enrol?id={before.id}")
    expect(page.get_by_role("button", name="PIN")).to_have_count(0)
    page.get_by_label("This person agrees").check()
    choose(page, orl, (5, 1), (5, 2))
    press(page, "Enrol from these photos")
    expect(page.get_by_role("img", name="Enrolment photo")).to_have_count(2)
    after = office.roster.need("ada")
    assert (after.consent, after.badges) == (before.consent, before.badges)


def test_new_photos_do_not_bring_back_somebody_who_was_erased_meanwhile(site, signed_in, office, orl):
    page = signed_in(site, f"/enrol?id={office.roster.need('ada').id}")
    page.get_by_label("This person agrees").check()
    choose(page, orl, (5, 1))
    office.erase("ada")
    press(page, "Enrol from these photos")
    expect(page.get_by_role("alert")).to_contain_text("changed meanwhile")
    assert len(office.people()) == 3


def test_a_form_outlives_its_sign_in(form, site, office, orl):
    choose(form, orl, (9, 1))
    office.administrators.sign_everybody_out()
    press(form, "Enrol from these photos")
    expect(form.get_by_role("dialog")).to_contain_text("Your sign-in has expired")
    for password in ("a guess", site.password):
        form.get_by_role("dialog").get_by_label("Password").fill(password)
        form.keyboard.press("Enter")
        if password != site.password:
            expect(form.get_by_role("alert")).to_have_text("Wrong password, or wrong name.")
    expect(form.get_by_role("status")).to_have_text("Ed is enrolled from 1 of 1 photos.")


def test_enter_in_the_pin_adds_somebody_without_a_face(form, office):
    form.get_by_label("Badge or number").press("Enter")
    form.get_by_label("PIN, 6 to 12").fill("246810")
    form.keyboard.press("Enter")
    expect(form.get_by_role("status")).to_have_text("Ed comes in by badge and PIN.")
    assert office.roster.need("77").method == "PIN"
