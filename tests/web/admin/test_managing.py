"""In real Chromium."""

import json
import zipfile
from datetime import date, timedelta

import httpx2
import pytest
from playwright.sync_api import expect

from edge.access.entries import Entry
from edge.dates import day_end
from edge.site.changes import Changes
from edge.site.sharing import joining
from edge.site.sharing.server_address import Server


@pytest.fixture
def ada(desk, signed_in, office):
    return signed_in(desk, f"/person?id={office.roster.need('ada').id}")


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def test_a_save_over_another_s_change_writes_nothing(ada, office):
    for meanwhile in (Changes(badges=["9"]), Changes(until=day_end("2030-01-01")), Changes(consent="form 1"), None):
        ada.reload()
        office.roster.update("ada", meanwhile) if meanwhile else office.erase("ada")
        before = office.store.log.verify(), office.people()
        ada.get_by_label("Add a badge").fill("55")
        press(ada, "Save")
        expect(ada.get_by_role("alert")).to_contain_text("changed meanwhile")
        assert (office.store.log.verify(), office.people()) == before


def test_one_save_takes_every_edit_and_says_what_it_saved(ada, office):
    office.schedules.set("members", "Mon 08:00-18:00")
    ada.reload()
    ada.get_by_label("Revoke 1001").check()
    ada.get_by_label("Schedule").select_option("members")
    ada.get_by_label("First day", exact=True).fill("2030-03-31")
    ada.get_by_label("First day, at").fill("14:00")
    ada.get_by_label("Last day", exact=True).fill("2030-04-30")
    ada.get_by_label("Add a badge").fill("04:a1:b2:c3")
    ada.keyboard.press("Enter")
    expect(ada.get_by_role("status")).to_have_text(
        "Saved: badge revoked: 1001; badge added: 4A1B2C3; schedule set: members; "
        "start set: 2030-03-31 14:00; expiry set: 2030-04-30."
    )
    press(ada, "Save")
    expect(ada.get_by_role("status")).to_have_text("Nothing had changed.")


def test_a_double_click_on_disable_leaves_the_person_disabled_with_the_edits_saved(ada, office):
    ada.get_by_label("Ask for no head turn").check()
    ada.get_by_role("button", name="Disable").dblclick()
    expect(ada.get_by_role("status")).to_have_text("Saved: disabled; head turn set: not asked.")
    enable = ada.get_by_role("button", name="Enable")
    enable.hover()
    ada.mouse.down(click_count=2)  # the second click of a slow hand, on the page that has come since
    ada.mouse.up(click_count=2)
    expect(ada.locator("form[aria-busy]")).to_have_count(0)
    assert office.roster.need("ada").disabled
    enable.click()
    expect(ada.get_by_role("status")).to_have_text("Saved: enabled.")


def test_a_pin_takes_the_face_s_place_only_after_a_question(ada, office):
    ada.get_by_label("New PIN").fill("246810")
    ada.evaluate("() => { window.confirm = (question) => { window.asked = question; return false; }; }")
    press(ada, "Use this PIN instead of the face")
    assert "erased" in ada.evaluate("asked") and office.roster.need("ada").method == "face"
    ada.reload()
    ada.get_by_label("New PIN").fill("246810")
    press(ada, "Use this PIN instead of the face")
    expect(ada.get_by_role("status")).to_have_text("Saved: PIN set; face erased.")


def test_the_last_unknown_badge_is_assigned_as_it_was_shown(ada, office):
    office.store.log.append(Entry("attempt", outcome="reject", badge="C0FFEE"))
    ada.reload()
    office.store.log.append(Entry("attempt", outcome="reject", badge="BAD"))
    ada.get_by_role("button", name="Assign the last unknown badge: C0FFEE").click()
    expect(ada.get_by_role("status")).to_have_text("Saved: badge added: C0FFEE.")


def test_photos_are_shown_uncached_and_all_data_can_be_downloaded(ada):
    picture = ada.get_by_role("img", name="Enrolment photo 1")
    assert picture.evaluate("(image) => image.naturalWidth") > 50
    assert ada.request.get(picture.evaluate("(image) => image.src")).headers["cache-control"] == "no-store"
    with ada.expect_download() as download:
        ada.get_by_role("link", name="Download all their data").click()
    with zipfile.ZipFile(download.value.path()) as archive:
        assert json.loads(archive.read("person.json"))["name"] == "ada"


def test_a_site_s_doors_are_shown_and_a_person_is_limited_to_one(ada, office, tmp_path):
    joining.found(office, "office", server := Server("nats://127.0.0.1:4222"))
    joining.invite(office, "front", server, tmp_path / "invitation")
    office.schedules.set("members", "closed")
    office.store.log.append(Entry("attempt", "bo", "accept", door="front", door_entry=7))
    ada.reload()
    ada.get_by_label("Schedule at front").select_option("members")
    press(ada, "Save")
    expect(ada.get_by_role("alert")).to_contain_text("is not ticked")
    ada.get_by_role("checkbox", name="front").check()
    press(ada, "Save")
    expect(ada.get_by_role("status")).to_have_text("Saved: doors set: front=members.")
    press(ada, "Save")
    expect(ada.get_by_role("status")).to_have_text("Nothing had changed.")
    ada.get_by_role("link", name="Overview").click()
    expect(ada.get_by_role("row").filter(has_text="never")).to_contain_text("lacks the latest change")
    ada.get_by_role("link", name="front").click()
    expect(ada.locator("table").last.locator("tbody tr")).to_contain_text(["bo"])
    expect(ada.locator("table").last.locator("tbody tr")).to_have_count(1)


def test_a_schedule_is_made_shown_as_a_week_and_not_overwritten(desk, signed_in, office):
    page = signed_in(desk, "/schedule")
    page.get_by_label("Name").fill("nights")
    page.get_by_label("Sunday").fill("22-6")
    page.get_by_label("One on each line").fill("2030-12-24..2030-12-26\n\n1 May 2030")
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("no time of day")
    page.get_by_label("Sunday").fill("22:00-06:00")
    press(page, "Save")
    expect(page.get_by_role("status")).to_have_text("Saved nights: Sun 22:00-06:00.")
    rows = page.get_by_role("img", name="The week").locator("svg")
    assert [rows.nth(day).locator("rect").count() for day in range(7)] == [1, 0, 0, 0, 0, 0, 1]
    assert len(office.schedules.need("nights").holidays) == 2
    page.get_by_role("link", name="nights").click()
    office.schedules.set("nights", "closed")
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("changed meanwhile")
    assert office.schedules.need("nights").windows == ()


def test_a_token_is_shown_once_works_and_is_revoked(desk, signed_in):
    def health():
        headers = {"authorization": f"Bearer {secret}"}
        return httpx2.get(f"{desk.url}/api/v1/health", headers=headers, trust_env=False).status_code

    page = signed_in(desk, "/tokens")
    page.get_by_label("Name").fill("members")
    expect(page.get_by_label("unlock")).not_to_be_checked()
    press(page, "Make the token")
    secret = page.locator("code").text_content()
    assert health() == 200
    page.get_by_role("link", name="Done").click()
    press(page, "Revoke members")
    expect(page.get_by_role("status")).to_have_text("The token members is revoked.")
    assert health() == 401 and secret not in page.content()


def test_signing_out_works_from_an_older_tab(desk, signed_in):
    old = signed_in(desk, "/people?q=ada")
    new = old.context.new_page()
    new.goto(f"{desk.url}/admin/sign-in")
    new.get_by_label("Password").fill(desk.password)
    new.keyboard.press("Enter")
    expect(new.locator("h1")).to_have_text("Overview")
    press(old, "Sign out")
    expect(old.locator("h1")).to_have_text("Sign in")
    expect(new.locator("h1")).to_have_text("Sign in")


def test_a_new_password_lifts_too_many_tries(desk, tab, office):
    page = tab(f"{desk.url}/admin")
    for _ in range(6):
        page.get_by_label("Password").fill("a guess")
        with page.expect_response("**/sign-in"):
            page.keyboard.press("Enter")
        expect(page.locator("form")).to_have_attribute("aria-busy", "false")
    expect(page.get_by_role("alert")).to_contain_text("Too many tries")
    office.administrators.set_password("another long password")
    page.get_by_label("Password").fill("another long password")
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text("Overview")


def test_a_person_s_page_shows_how_they_fare_and_the_overview_who_needs_photos(desk, signed_in, office, photo):
    ada, verifier = office.roster.need("ada"), office.models.verifier()
    for days in (3, 2, 1):
        assert verifier.learn(ada.id, [verifier.analyze(photo(5, 1))], date.today() - timedelta(days))
    for outcome, score, captures in (("accept", 7.1, 1), ("accept", 6.4, 1), ("accept", 5.9, 2), ("reject", 4.6, 3)):
        office.store.log.append(Entry("attempt", "ada", outcome, None, score, 0.9, captures, person_id=ada.id))
    page = signed_in(desk)
    page.locator("h2:text('New photos would help') + p").get_by_role("link", name="ada").click()
    expect(page.get_by_text("Asked again in 2 of their last 4 visits, and turned away in 1")).to_be_visible()
    expect(page.get_by_text("It is above everybody's")).to_be_visible()
    page.get_by_role("button", name="Forget their visits").click()
    expect(page.get_by_role("status")).to_have_text("Saved: visits forgotten.")
    expect(page.get_by_text("It is above everybody's")).to_have_count(0)
    office.enroll("ada", photo(5, 1))
    page.get_by_role("link", name="Overview").click()
    expect(page.get_by_role("heading", name="Latest visits")).to_be_visible()
    expect(page.get_by_text("New photos would help")).to_have_count(0)
