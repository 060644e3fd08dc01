"""In real Chromium."""

from playwright.sync_api import expect


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def test_an_import_makes_only_the_changes_that_were_shown(desk, signed_in, office):
    def choose(text):
        page.get_by_label("CSV file").set_input_files(
            {"name": "a.csv", "mimeType": "text/csv", "buffer": text.encode()}
        )
        press(page, "Show the changes")

    page = signed_in(desk, "/import")
    page.get_by_label("Disable those who are missing").check()
    choose("name;badge;photo\nada;1001\nbo;1002\ncy;1003\ned;1001\n")
    expect(page.get_by_role("listitem").first).to_contain_text("row 5")
    expect(page.get_by_role("button", name="Make these changes")).to_have_count(0)
    choose("name;badge;photo\nada;1001\nbo;1002\ncy;1003\ned;7;ed.jpg\n")
    expect(page.get_by_role("listitem")).to_contain_text(["di: disabled", "ed: added"])
    office.roster.add("fay")
    press(page, "Make these changes")
    expect(page.get_by_role("alert")).to_contain_text("changed meanwhile")
    expect(page.get_by_role("listitem")).to_contain_text(["di: disabled", "fay: disabled", "ed: added"])
    assert office.roster.find("ed") is None
    press(page, "Make these changes")
    expect(page.get_by_role("status")).to_contain_text("Imported: 1 added")
    assert office.roster.need("di").disabled and not office.roster.need("7").face
