"""In real Chromium."""

import time

import pytest
from playwright.sync_api import expect

from edge.access.groups import Group
from edge.access.person import Review
from edge.site.changes import Changes
from edge.site.enrolment import Request
from edge.site.invitations import check_code


@pytest.fixture
def members(office):
    with office.store.db.transaction():
        return [office.roster.add(f"member {number}", Changes(badges=[f"9{number}"])) for number in range(120)]


def apply(page, action, day=None):
    page.get_by_label("Do").select_option(action)
    if day:
        page.get_by_label("Day", exact=True).fill(day)
    page.get_by_role("button", name="Apply").click()


def test_a_group_is_listed_and_changed_whole_or_by_ticks(desk, signed_in, office, members):
    page = signed_in(desk, "/people?only=no+face")
    page.get_by_text("Change several at once").click()
    page.get_by_label("All 120 people").check()
    apply(page, "badge-alone")
    expect(page.get_by_role("alert")).to_contain_text("last day")
    apply(page, "badge-alone", "2099-01-01")
    expect(page.get_by_role("status")).to_have_text("Changed 120 of 120.")
    page.get_by_text("Change several at once").click()
    for name in ("ada", "member 0"):
        page.get_by_label(f"Choose {name}", exact=True).check()
    apply(page, "disable")
    expect(page.get_by_role("status")).to_have_text("Changed 2 of 2.")
    assert [each.name for each in office.roster.listed(only=Group.DISABLED)] == ["ada", "member 0"]
    page.goto(f"{desk.url}/admin")
    expect(page.get_by_role("link", name="120 by a badge alone")).to_be_visible()


def test_codes_come_as_slips_and_as_csv(desk, signed_in, office, members):
    page = signed_in(desk, "/people")
    page.get_by_text("Change several at once").click()
    page.get_by_label("All 124 people").check()
    apply(page, "invite")
    expect(page.locator(".slips section")).to_have_count(120)
    expect(page.get_by_role("status")).to_contain_text("4 with a face")
    _, first, *others = page.request.get(f"{desk.url}/admin/codes.csv").text().splitlines()
    assert len(others) == 119 and check_code(office, members[0].id, first.split(",")[3], None) == "go on"


def test_new_faces_are_listed_and_reviewed(desk, signed_in, office, members, photo):
    for member, face in zip(members, (9, 30), strict=False):
        samples = [office.models.verifier().analyze(photo(face, 1))]
        office.enrolment.enroll(Request(member.id, consent="screen", review=Review.WAITING), samples)
    page = signed_in(desk)
    page.get_by_role("link", name="Review 2 new faces").click()
    for button, notice in (("Keep it", "member 0 is kept"), ("Remove it", "member 1 is removed")):
        page.get_by_role("button", name=button).first.click()
        expect(page.get_by_role("status")).to_contain_text(notice)
    assert [office.roster.describe(office.roster.need(each.id)).method for each in members[:2]] == [
        "face",
        "nothing yet",
    ]


def test_each_group_has_its_people_and_a_face_without_a_badge_is_not_active(office, cli, desk, signed_in):
    office.roster.update("ada", Changes(badges=[], name='ada","disabled":true'))
    office.roster.update("bo", Changes(until=time.time() - 1))
    office.roster.set_pin("cy", "246810")
    office.store.db.query("""UPDATE people SET record = '{,"until":' WHERE name = 'di'""")
    found = {group: [each.name[:3] for each in office.roster.listed(only=group)] for group in Group}
    assert {group: names for group, names in found.items() if names} == {
        "face": ["ada", "bo"],
        "no face": ["cy", "di"],
        "no badge": ["ada", "di"],
        "PIN alone": ["cy"],
        "expired": ["bo"],
    }
    assert "no badge" in cli("people", "list").out.splitlines()[1]
    page = signed_in(desk, "/people?q=1001")
    expect(page.locator("tbody tr")).to_contain_text("no badge")


def test_going_back_to_a_person_s_page_gives_no_access_back(desk, signed_in, office):
    page = signed_in(desk, f"/person?id={office.roster.need('ada').id}")
    page.get_by_label("Last day", exact=True).fill("2099-01-01")
    page.get_by_role("main").get_by_role("link", name="Log").click()
    page.wait_for_url("**/log?*")
    office.roster.update("ada", Changes(until=time.time() - 1, head_turn=False))
    page.go_back()
    page.get_by_label("Add a badge").fill("77")
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.get_by_role("status")).to_have_text("Saved: badge added: 77.")
    assert office.people()[0].state == "expired"


def test_a_schedule_s_form_fits_no_later_namesake_and_every_schedule_has_the_site_s_holidays(desk, signed_in, office):
    office.schedules.set("Cleaners", "daily 00:00-24:00")
    page = signed_in(desk, "/schedule?name=Cleaners")
    office.schedules.remove("Cleaners")
    office.schedules.set("Cleaners", "closed", ["2031-05-01"])
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("alert")).to_contain_text("changed meanwhile")
    page.goto(f"{desk.url}/admin/schedule")
    page.get_by_label("Name").fill("cleaners")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("alert")).to_contain_text("There is a schedule 'Cleaners' already")
    page.goto(f"{desk.url}/admin/schedules")
    page.get_by_label("One on each line").fill("2031-12-24 - 2031-12-26")
    page.get_by_role("button", name="Save the holidays").click()
    expect(page.get_by_role("status")).to_contain_text("Saved")
    office.schedules.set("members", "daily 00:00-24:00", [])
    holidays = [list(map(str, each.holidays)) for each in office.schedules.all()]
    assert holidays == [["2031-05-01", "2031-12-24..2031-12-26"], ["2031-12-24..2031-12-26"]]


def test_a_pin_beside_photos_is_set_and_a_pin_holder_s_consent_outlasts_new_photos(desk, signed_in, office, orl):
    page = signed_in(desk, "/enrol")

    def enrol(face):
        page.get_by_label("This person agrees").check()
        page.get_by_label("Photos: up to").set_input_files(orl / f"s{face}/1.pgm")
        page.get_by_role("button", name="Enrol from these photos").click()
        expect(page.get_by_role("status")).to_contain_text("is enrolled")

    for label, text in (("Name", "ed"), ("Badge or number", "7"), ("PIN, 6 to 12", "246810")):
        page.get_by_label(label).fill(text)
    enrol(9)
    assert office.people()[-1].method == "face or PIN"
    flo = office.roster.add("flo", Changes(badges=["8"], consent="signed form 12"))
    office.roster.set_pin("flo", "246810")
    page.goto(f"{desk.url}/admin/enrol?id={flo.id}")
    enrol(30)
    assert office.roster.need("flo").consent == flo.consent
