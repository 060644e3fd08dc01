"""In real Chromium."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from edge.dates import day_end
from edge.site.importing.plan import plan_import


@pytest.fixture
def page(desk, signed_in):
    return signed_in(desk, "/import")


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def choose(page, text):
    page.get_by_label("CSV file").set_input_files({"name": "a.csv", "mimeType": "text/csv", "buffer": text.encode()})
    press(page, "Show the changes")


def take(office, text):
    with plan_import(office, text.encode()) as plan:
        plan.apply()


def test_an_import_makes_only_the_changes_that_were_shown(page, office):
    take(office, "name\nada\nbo\ncy\ndi")
    page.get_by_label("Disable those who are missing").check()
    choose(page, "name;badge;photo\nada;1001\nbo;1002\ncy;1003\ned;1001\n")
    expect(page.get_by_role("listitem").first).to_contain_text("row 5")
    expect(page.get_by_role("button", name="Make these changes")).to_have_count(0)
    choose(page, "name;badge;photo\nada;1001\nbo;1002\ncy;1003\ned;7;ed.jpg\n")
    expect(page.get_by_role("listitem")).to_contain_text(["di: disabled", "ed: added"])
    take(office, "name\nfay")
    press(page, "Make these changes")
    expect(page.get_by_role("alert")).to_contain_text("changed meanwhile")
    expect(page.get_by_role("listitem")).to_contain_text(["di: disabled", "fay: disabled", "ed: added"])
    assert office.roster.find("ed") is None
    press(page, "Make these changes")
    expect(page.get_by_role("status")).to_contain_text("Imported: 1 added")
    assert office.roster.need("di").disabled and not office.roster.need("7").face


def test_an_export_is_asked_about_once_and_its_button_is_in_view(page, desk, office):
    rows = (f"{n},Member,No {n},{5000 + n},{'<i>Gone</i>' if n == 7 else 'Active'},2099-01-01" for n in range(300))
    export = "\n".join(["Member ID,First Name,Last Name,Card Number,State,<b>Ends</b>", *rows])
    page.get_by_label("by their badge alone").fill("2098-01-01")
    choose(page, export)
    page.get_by_label("The column 'State'").select_option(label="status")
    page.get_by_label("The column '<b>Ends</b>'").select_option(label="until")
    assert Axe().run(page).violations_count == 0
    press(page, "Go on with these answers")
    page.get_by_label("'<i>Gone</i>' under 'State'").select_option(label="disabled")
    press(page, "Go on with these answers")
    expect(page.get_by_role("button", name="Make these changes")).to_be_in_viewport()
    press(page, "Make these changes")
    expect(page.get_by_role("status")).to_contain_text("Imported: 300 added")
    gone, member = office.roster.need("5007"), office.roster.need("5008")
    assert (gone.disabled, member.disabled) == (True, False)
    assert (member.until, member.badge_only_until) == (day_end("2099-01-01"), day_end("2098-01-01"))

    page.goto(f"{desk.url}/admin/import")
    choose(page, export)
    expect(page.get_by_role("heading", name="Nothing would change")).to_be_visible()
    page.get_by_text("How the file is read").click()
    page.get_by_label("'<i>Gone</i>' under 'State'").select_option(label="active")
    press(page, "Read it this way")
    expect(page.get_by_role("listitem")).to_have_text(["row 9: Member No 7: enabled"])


def test_an_answer_that_is_changed_after_the_preview_is_shown_before_it_counts(page, office):
    choose(page, "name,until\ned,2020-01-01")
    page.get_by_text("How the file is read").click()
    page.get_by_label("The column 'until'").select_option(label="ignore")
    press(page, "Make these changes")
    expect(page.get_by_role("alert")).to_contain_text("changed meanwhile")
    assert office.roster.find("ed") is None


def test_a_file_that_was_mended_is_asked_for_again_and_the_answers_stay(page, tmp_path):
    (path := tmp_path / "members.csv").write_text("name,Ends\ned,soon\n")
    page.get_by_label("CSV file").set_input_files(path)
    press(page, "Show the changes")
    page.get_by_label("The column 'Ends'").select_option(label="until")
    press(page, "Go on with these answers")
    expect(page.get_by_role("listitem")).to_contain_text("is not a date")
    path.write_text("name,Ends\ned,2099-01-01\n")
    press(page, "Show the changes")
    expect(page.get_by_role("alert")).to_have_text("members.csv has changed since it was chosen. Choose it again.")
    page.get_by_label("CSV file").set_input_files(path)
    press(page, "Show the changes")
    expect(page.get_by_role("listitem")).to_have_text("row 2: ed: added; expiry set: 2099-01-01")


def test_the_page_names_no_command_and_no_option(page, office):
    take(office, "id,name\n1,ada\n2,bo\n3,cy\n4,di")
    office.roster.set_disabled("ada", True)
    office.roster.revoke_badge("ada", "1001")
    page.get_by_label("Disable those who are missing").check()
    choose(page, "id,name,badge\n1,ada,1001\n9,bo,1002")
    expect(page.get_by_role("listitem")).to_contain_text(["more than half", "renumbered", "revoked", "stays disabled"])
    assert not any(each in page.locator("main").inner_text() for each in ("--", "facelatch"))
