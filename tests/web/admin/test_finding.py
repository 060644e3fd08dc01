"""In real Chromium."""

import csv
import re
import shutil
import subprocess
import time
from xml.etree import ElementTree

import pytest
from playwright.sync_api import expect

from edge.access.entries import Entry
from edge.dates import day_start
from edge.site.changes import Changes

SEARCHES = {
    "0004521873": "Émile Zola",
    "04a3f2b1": "Jörg Müller",
    "04:A3:F2:B1": "Jörg Müller",
    "a3f2": "Jörg Müller",
    "5218": "Émile Zola",
    "émile": "Émile Zola",
    "muller": "Jörg Müller",
    "ольга": "Ольга Иванова",
    "Zola Émile": "Émile Zola",
    "soren": "Søren",
}


@pytest.fixture
def members(office):
    badges = {"Émile Zola": ["0004521873"], "Jörg Müller": ["04a3f2b1"], "Ольга Иванова": [], "Søren": []}
    for name, numbers in badges.items():
        office.roster.add(name, Changes(badges=numbers))


def test_people_and_their_entries_are_found_as_they_are_typed(desk, signed_in, members, cli):
    page = signed_in(desk, "/people")
    for path in ("people", "log"):
        page.goto(f"{desk.url}/admin/{path}")
        for typed, name in SEARCHES.items():
            page.get_by_label("Name or badge").fill(typed)
            with page.expect_navigation():
                page.keyboard.press("Enter")
            assert set(page.locator("td bdi").all_text_contents()) == {name}
    for typed, name in SEARCHES.items():
        lines = cli("log", "show", "--person", typed).out.splitlines()
        assert lines and all(name in line for line in lines)
    page.goto(f"{desk.url}/admin/log?person=nobody")
    expect(page.get_by_role("main")).to_contain_text("Nobody who is enrolled matches")
    assert "nobody who is enrolled matches" in cli("log", "show", "--person", "nobody").err


def test_names_are_sorted_as_people_sort_them_with_a_total_and_a_way_back(desk, signed_in, office, members):
    with office.store.db.transaction():
        for number in range(1, 101):
            office.roster.add(f"Member {number}")
    page = signed_in(desk, "/people")
    names = page.locator("td bdi").all_text_contents()
    assert names[:6] == ["ada", "bo", "cy", "di", "Émile Zola", "Jörg Müller"]
    assert names[14:16] == ["Member 9", "Member 10"]
    page.get_by_role("link", name="Next").click()
    expect(page.get_by_role("main")).to_contain_text("101 to 108 of 108 people")
    page.get_by_role("link", name="Previous").click()
    expect(page.get_by_role("main")).to_contain_text("1 to 100 of 108 people")


@pytest.fixture
def in_india(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "Asia/Kolkata")
        time.tzset()
        yield
    time.tzset()


@pytest.fixture
def afternoon(office, in_india):
    """Three visits and a check, which were logged out of order."""
    for kind, clock in (("attempt", "15:00"), ("attempt", "13:00"), ("verify", "14:10"), ("attempt", "14:00")):
        office.store.db.wall = lambda clock=clock: day_start(f"2020-05-05 {clock}")
        office.store.log.append(Entry(kind, outcome="accept", detail=f"at {clock}"))
    office.store.db.wall = time.time


def export_the_visits_around_two(page):
    page.get_by_label("Outcome").select_option("let in")
    for label, clock in (("From", "13:30"), ("To", "14:30")):
        page.get_by_label(label, exact=True).fill("2020-05-05")
        page.get_by_label(f"{label}, at").fill(clock)
    with page.expect_download() as download:
        page.get_by_role("button", name="Export CSV").click()
    return download.value.path()


def test_the_log_is_filtered_by_time_of_day_and_exported_as_the_form_stands(desk, signed_in, afternoon, cli):
    page = signed_in(desk, "/log")
    expect(page.get_by_role("main")).to_contain_text("IST, UTC+05:30")
    with export_the_visits_around_two(page).open(encoding="utf-8-sig") as file:
        rows = [(row["time"], row["zone"], row["detail"]) for row in csv.DictReader(file)]
    assert rows == [("2020-05-05 14:00:00", "UTC+05:30", "at 14:00")]
    page.get_by_role("button", name="Filter").click()
    expect(page.locator("tbody tr")).to_contain_text(["at 14:00"])
    expect(page.locator("tbody tr")).to_have_count(1)
    shown = cli("log", "show", "--since", "2020-05-05 13:30", "--until", "2020-05-05 14:30", "--kind", "attempt").out
    assert shown == "2020-05-05 14:00:00+05:30  attempt  (erased)  accept: let in  at 14:00\n"


def test_a_spreadsheet_reads_the_times_as_times(afternoon, cli, tmp_path):
    if not shutil.which("ssconvert"):
        pytest.skip("needs gnumeric")
    cli("log", "export", "--kind", "verify", "--out", tmp_path / "log.csv")
    command = ["ssconvert", "--export-type=Gnumeric_XmlIO:sax:0", tmp_path / "log.csv", tmp_path / "log.xml"]
    subprocess.run(command, check=True, capture_output=True)
    cell = ElementTree.parse(tmp_path / "log.xml").find(".//{*}Cell[@Row='1'][@Col='1']")
    assert float(cell.text) == pytest.approx(43956 + (14 + 10 / 60) / 24, abs=1e-6)  # days since 1899-12-30


def test_health_counts_by_the_local_hour_in_a_half_hour_zone(desk, signed_in, office, in_india):
    yesterday = time.strftime("%Y-%m-%d", time.localtime(time.time() - 86_400))
    for clock in ("09:10", "09:50"):
        office.store.db.wall = lambda clock=clock: day_start(f"{yesterday} {clock}")
        office.store.health.add({"seconds": 0.01})
    page = signed_in(desk, "/health")
    assert page.locator("table").last.locator("td").all_inner_texts()[:2] == ["09:00", "2"]


def test_the_pages_show_a_panel_s_denial_an_erased_person_and_a_removed_door(desk, signed_in, office):
    for name, answer in (("ada", "panel denied"), ("bo", "panel granted")):
        for kind, outcome in (("attempt", "accept"), ("door", answer)):
            office.store.log.append(Entry(kind, name, outcome, person_id=office.roster.need(name).id, door="Old gate"))
    office.erase("bo")
    page = signed_in(desk)
    visits = [re.compile(r"\(erased\).*let in", re.DOTALL), re.compile("ada.*turned away.*panel denied", re.DOTALL)]
    expect(page.locator("tbody tr")).to_have_text(visits)
    page.get_by_role("link", name="All visits").click()
    page.get_by_role("combobox", name="Door", exact=True).select_option("Old gate")
    for words, visit in zip(("let in", "turned away"), visits, strict=True):
        page.get_by_label("Outcome").select_option(words)
        page.get_by_role("button", name="Filter").click()
        expect(page.locator("tbody tr")).to_have_text([visit])
