import sqlite3
from contextlib import closing
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge import Outcome, Site
from edge.access.credentials import badge_key
from edge.access.person import name_key
from edge.dates import day_end
from edge.errors import DataError, StaleError, StoreError
from edge.matching.verifier import Verifier
from edge.sheets import clean_cell
from edge.site.changes import Changes
from edge.site.importing import cells, rows
from edge.site.importing.columns import as_csv, cells_of
from edge.site.importing.plan import plan_import


def stored(site):
    return site.folder.database.read_bytes()


def test_people_come_in_with_their_rules_and_faces_and_a_second_run_does_nothing(take, site, photo, monkeypatch):
    roster = (
        "id,name,badge,schedule,until,photo,consent",
        r"7,ada,1001; 04 A1 B2 C3,,,orl\s5\1.pgm;orl/s5/2.pgm,form 12",
        "8,bo,12:345,Members,31.03.2099,orl/s12,yes",
    )
    assert "2 added, 0 changed" in take(*roster).out
    ada, bo = site.people()
    assert (ada.external_id, ada.badges, ada.consent.note) == ("7", ("1001", "4A1B2C3"), "form 12")
    assert (bo.badges, bo.schedule, bo.until, bo.revision) == (("12:345",), "members", day_end("2099-03-31"), 1)
    assert site.verify("ada", photo(5, 1)).outcome == Outcome.ACCEPT
    assert site.verify("ada", [photo(12, n) for n in (1, 2, 3)]).outcome == Outcome.REJECT
    assert site.store.faces.photo_counts(ada.id) == (2, 0)
    assert site.store.log.verify().breaks == []

    before = stored(site)
    monkeypatch.delattr(Verifier, "analyze")
    assert take(*roster).out == "0 added, 0 changed, 2 unchanged\n"
    assert stored(site) == before


def test_every_fault_is_told_with_its_row_and_nothing_is_written(take, site):
    before = stored(site)
    result = take(
        "name,badge,schedule,until,photo,consent",
        'ada,"1001\n1002",,,orl/s5/1.pgm,yes',
        "",
        "bo,1001,nights,01/02/2027,,",
        "ADA,1.23E+11,,,,",
        "cy,,,,orl/s12/1.pgm,no",
        "di,,,,orl/s99,yes",
        "ed,,,,orl/s5/1.pgm,yes",
        "flo,,,,members.csv,yes",
        ",1005,,,,",
        "Doe, Jo,1006,,,,yes",
    )
    assert (result.status, result.out, stored(site)) == (2, "", before)
    for row, cause in [
        (4, "belongs to 'ada'"),
        (4, "no schedule 'nights'"),
        (4, "could be 1 February"),
        (5, "in row 2 too"),
        (5, "has rounded"),
        (6, "needs consent"),
        (7, "no photo or folder"),
        (8, "already enrolled as 'ada, row 2'"),
        (9, "not a photo"),
        (10, "name is empty"),
        (11, "cell 7 has no heading"),
    ]:
        assert any(line.startswith(f"row {row}: ") and cause in line for line in result.err.splitlines()), cause


def test_the_checks_of_enrolment_hold_against_those_who_are_there(take, site, photo):
    site.enroll("ada", photo(5, 1), consent="form")
    site.enroll("bo", photo(12, 1), consent="form")
    site.roster.set_pin(site.roster.add("di", Changes(badges=["1004"])).id, "123456")
    result = take(
        "name,photo,consent",
        "ada,orl/s21/1.pgm,",
        "cy,orl/s12/1.pgm,yes",
        "di,orl/s24/1.pgm,yes",
        "ed,orl/s1/1.pgm;orl/s32/1.pgm,yes",
        "bo,,withdrawn",
        "--force",
    )
    causes = "face that 'ada' has", "enrolled as 'bo'", "has a PIN", "different people", "consent is refused"
    faults = result.err.splitlines()[:-1]
    assert len(faults) == len(causes)
    assert all(cause in fault for cause, fault in zip(causes, faults, strict=True)), faults


def test_new_photos_replace_the_imported_ones_and_empty_cells_keep_the_face(take, site):
    take("name,photo,consent", "ada,orl/s5/1.pgm,form")
    assert "enrolled: 2 photos" in take("name,photo", "ada,orl/s5/1.pgm;orl/s5/2.pgm").out
    assert "1 unchanged" in take("name,photo,consent", "ada,,").out
    (ada,) = site.people()
    assert (ada.method, ada.consent.note, site.store.faces.photo_counts(ada.id)) == ("face", "form", (2, 0))


def test_a_face_given_up_for_a_pin_is_not_brought_back(take, site):
    roster = "name,badge,photo,consent", "ada,1001,orl/s5/1.pgm,form"
    take(*roster)
    site.roster.set_pin("ada", "123456")
    assert take(*roster).status == 0
    assert site.people()[0].method == "PIN"


def test_an_absent_column_keeps_and_an_empty_cell_clears(take, site):
    take("name,badge,schedule,until", "ada,1001,members,2099-01-01")
    take("name,schedule", "ADA,")
    (ada,) = site.people()
    assert (ada.name, ada.badges, ada.schedule, ada.until) == ("ada", ("1001",), None, day_end("2099-01-01"))


def test_rows_with_ids_swap_names_and_badges_in_one_revision(take, site):
    take("id,name,badge", "1,ada,1001", "2,bo,1002")
    result = take("id,name,badge", "3,bo,1001", "1.0,cy,1002", "2,ada,1003")
    assert result.status == 0, result.err
    assert [(each.name, each.external_id, each.badges, each.revision) for each in site.people()] == [
        ("ada", "2", ("1003",), 2),
        ("bo", "3", ("1001",), 1),
        ("cy", "1", ("1002",), 2),
    ]
    take("id,name,badge", "1,cy,1001", "3,bo,1002")
    assert site.roster.need("1001").name == "cy"


def test_a_list_does_not_give_back_a_badge_that_an_administrator_revoked(take, site):
    for badges in ("1001; 1002", "1002", "1001; 1002"):
        take("name,badge", f"ada,{badges}")
    site.roster.revoke_badge("ada", "1001")
    assert "1001 is listed, and stays revoked" in take("name,badge", "ada,1001; 1002; 1003").err
    assert site.roster.need("ada").badges == ("1002", "1003")


def test_a_dry_run_shows_the_changes_and_writes_nothing(take, site, facelatch, sheet, tmp_path):
    before = stored(site)
    result = take("name,badge,photo,consent", "ada,1001,orl/s5/1.pgm,form", "--dry-run")
    assert "row 2: ada: added; badge added: 1001; consent recorded: form; enrolled: 1 photo\n" in result.out
    assert stored(site) == before
    assert facelatch("people", "import", sheet("name", "bo"), "--dry-run", "--state", tmp_path / "new").status == 0
    assert not (tmp_path / "new").exists()


def test_sync_disables_up_to_half_and_enables_nobody_unasked(take, site):
    def disabled():
        return [each.name for each in site.people() if each.disabled]

    take("name", "ada", "bo", "cy", "di")
    assert "3 of 4 people" in take("name", "ada", "--sync").err
    assert disabled() == []
    assert "2 missing and disabled" in take("name", "ada", "bo", "--sync").out
    assert "'cy' is listed, and stays disabled" in take("name,disabled", "ada,", "bo,", "cy,", "--sync").err
    assert disabled() == ["cy", "di"]
    assert "cy: enabled" in take("name,disabled", "cy,no", "--sync", "--force").out
    assert disabled() == ["ada", "bo", "di"]


@pytest.mark.parametrize(("encoding", "separator"), [("utf-8-sig", ","), ("cp1252", ";"), ("utf-16", "\t")])
def test_a_sheet_is_read_as_spreadsheets_save_it(site, encoding, separator):
    lines = ["Members", "", " Name |BADGE|", "Zoë Müller|1001.0|", "||", "José"]
    with plan_import(site, "\r\n".join(lines).replace("|", separator).encode(encoding)) as plan:
        plan.apply()
    assert [(each.name, each.badges) for each in site.people()] == [("José", ()), ("Zoë Müller", ("1001",))]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "header row"),
        (b"PK\x03\x04name", "not a readable workbook"),
        (b"name,badge,Badge\nada,1,2", "badge twice"),
        (b'name,#notes\nada,"unclosed\nbo,\n', "row 2: a quotation mark"),
        (b"name\n" + b"ada\n" * (rows.MAX_ROWS + 1), "50,000 rows"),
        (b"name\n" + b" " * rows.MAX_BYTES, "16 MB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_is_no_roster_is_refused(site, content, cause):
    with pytest.raises(DataError, match=cause), plan_import(site, content):
        pass


@pytest.mark.parametrize(
    ("cell", "badges"),
    [
        ("1001,00", ["1001"]),
        ("1.001E+03", ["1001"]),
        ("1E10", ["1E10"]),
        ('="001001"', ["1001"]),
        ("1001.0, 04:A1:B2:C3 | 12:34", ["1001", "4A1B2C3", "12:34"]),
        ("1001,1002", ["1001", "1002"]),
        ("12; 34, 567", ["12", "34", "567"]),
    ],
)
def test_badges_are_read_as_they_were_meant(cell, badges):
    assert cells.badges(cell) == badges


@pytest.mark.parametrize(
    "cell", ["1.23E+11", "1,23E+11", "1E+15", "1,001", "12,34,567", "1001,5", "1,001.00", "12:34:00", "NaN"]
)
def test_a_badge_that_was_mangled_is_refused(cell):
    with pytest.raises(DataError, match=cell.replace("+", r"\+")):
        cells.badges(cell)


def test_bytes_name_no_photos(site, orl):
    with plan_import(site, f"name,photo,consent\nada,{orl}/s5/1.pgm,yes".encode()) as plan:
        assert "photos are passed over" in plan.notes[0].text
        plan.apply()
    assert [each.method for each in site.people()] == ["nothing yet"]


def test_the_store_is_free_while_photos_are_analysed_and_a_change_meanwhile_refuses(site, sheet):
    path, told = sheet("name,photo,consent", "ada,orl/s5/1.pgm,yes", "bo,orl/s12/1.pgm,yes"), []

    def write_like_a_door(done, total):
        with closing(sqlite3.connect(site.folder.database, timeout=0)) as door:
            door.execute("BEGIN EXCLUSIVE")
        told.append((done, total))

    with plan_import(site, path, progress=write_like_a_door) as plan, Site.open(site.folder.path) as other:
        other.roster.add("cy")
        with pytest.raises(StaleError):
            plan.apply()
    assert (told, [each.name for each in site.people()]) == ([(1, 2), (2, 2)], ["cy"])


def test_a_disk_that_fills_leaves_nobody_half_imported(site, sheet):
    path = sheet("name,photo,consent", "ada,,", "bo,orl/s12,yes")
    with plan_import(site, path) as plan:
        site.store.db.query(f"PRAGMA max_page_count = {site.store.db.value('PRAGMA page_count') + 2}")
        with pytest.raises(StoreError, match="full"):
            plan.apply()
    assert site.people() == []


TEXTS = st.one_of(
    st.text("=+-@'\",; aé1", min_size=1, max_size=6), st.text(st.characters(categories="LNPS"), min_size=1, max_size=8)
).filter(lambda text: text == clean_cell(text) and text.isprintable() and name_key(text) != "name")
STARTS = st.datetimes(datetime(2000, 1, 1), datetime(2030, 1, 1)).map(datetime.timestamp)
ENDS = st.datetimes(datetime(2031, 1, 1), datetime(2060, 1, 1)).map(datetime.timestamp)
BADGES = st.one_of(
    st.integers(100, 10**18).map(str), st.from_regex(r"[1-9]E[0-9]{2}|[0-9]{3}:[0-9]{2}", fullmatch=True)
)
RULES = st.builds(
    Changes,
    schedule=st.sampled_from([None, "=late, early"]),
    since=st.none() | STARTS,
    until=st.none() | ENDS,
    disabled=st.booleans(),
    badge_only_until=st.none() | ENDS,
    head_turn=st.booleans(),
    unlock_seconds=st.none() | st.integers(1, 30),
    consent=TEXTS.map("-form {}".format) | st.sampled_from(["no", "signed form 12", "recorded: twice"]),
    training=st.booleans(),
)


@given(
    st.lists(st.tuples(TEXTS, RULES), max_size=5, unique_by=lambda each: name_key(each[0])),
    st.lists(BADGES, max_size=10, unique_by=badge_key),
)
def test_a_written_list_changes_nothing_here_and_makes_the_same_people_elsewhere(people, badges):
    with TemporaryDirectory() as folder, Site.open(Path(folder, "a")) as here, Site.open(Path(folder, "b")) as there:
        for site in (here, there):
            site.store.db.query("PRAGMA synchronous = OFF")
            site.schedules.set("=late, early", "Mon 08:00-10:00")
        for place, (name, rules) in enumerate(people):
            person = here.roster.add(name, rules)
            held = [each for each in badges[place::5] if not any(each.lower() in n.lower() for n, _ in people)]
            here.roster.update(person.id, Changes(badges=held, external_id=f"@{name}" if place % 2 else None))
        written = as_csv(here.people()).encode()
        with plan_import(here, written, sync=True) as plan:
            assert (plan.faults, plan.changes) == ([], [])
        with plan_import(there, written) as plan:
            plan.apply()
        assert list(map(cells_of, there.people())) == list(map(cells_of, here.people()))
        assert [(each.since, each.until) for each in there.people()] == [(e.since, e.until) for e in here.people()]


def test_a_listed_name_is_no_formula(facelatch, site):
    site.roster.add("=1+1")
    assert facelatch("people", "list", "--csv", "--state", site.folder.path).out.splitlines()[1].startswith(",'=1+1,")


def test_an_erased_person_is_not_imported_again_and_a_namesake_is(office, cli, tmp_path):
    (path := tmp_path / "list.csv").write_text("id,name\n7,Ed\n,Flo\n")
    cli("people", "import", path)
    for name in ("Ed", "Flo"):
        office.erase(name)
    for listed in ("7,Edward\n8,flo\n", ",ED\n,Flo\n"):
        path.write_text(f"id,name\n{listed}")
        assert cli("people", "import", path).err.count("has been erased") == 2 and len(office.people()) == 4
    path.write_text("id,name\n9,Ed\n")
    assert "1 added" in cli("people", "import", path).out


def test_one_date_settles_the_order_of_its_column(take, site):
    assert take("name,until", "ada,01/06/2099", "bo,30/06/2099").status == 0
    assert [each.until for each in site.people()] == [day_end("2099-06-01"), day_end("2099-06-30")]
    assert "could be 1 June" in take("name,until", "ada,01/06/2099", "bo,30/06/2099", "cy,06/30/2099").err


@pytest.mark.parametrize("row", ["ada", "ada,1001", "ada,1001,members", "ada,1001,members,", "bo,1002"])
def test_a_row_that_is_cut_short_of_a_limit_is_a_fault(take, site, row):
    header = "name,badge,schedule,until,email"
    take(header, "ada,1001,members,2099-01-01,ada@example.org")
    before = stored(site)
    assert "row 2: the row is cut short" in take(header, row).err
    assert stored(site) == before


def test_a_short_row_leaves_alone_what_it_does_not_reach(take, site):
    take("name,until,badge", "ada,2099-01-01,1001")
    assert take("name,until,badge", "ada,2098-01-01").status == 0
    assert [(each.until, each.badges) for each in site.people()] == [(day_end("2098-01-01"), ("1001",))]


def test_a_first_column_without_a_heading_may_only_number_the_rows(take):
    assert take(",name", "1,ada").status == 0
    assert "cell 1 has no heading" in take(",name", "Cancelled,bo").err


def test_a_badge_alone_is_given_only_when_asked_and_only_without_a_face(take, site, facelatch):
    def ends():
        return [each.badge_only_until for each in site.people()]

    roster = (
        "name,badge,photo,consent,badge_only_until",
        "ada,1001,orl/s5/1.pgm,yes,",
        "bo,1002,,,",
        "cy,1003,,,2098-01-01",
    )
    take(*roster)
    assert ends() == [None, None, day_end("2098-01-01")]
    assert "in the past" in take(*roster, "--badge-only-until=2020-01-01").err
    assert "is not a date" in take(*roster, "--badge-only-until=soon").err
    take(*roster, "di,1004,orl/s12/1.pgm,yes,", "--badge-only-until=2099-01-01")
    assert ends() == [None, day_end("2099-01-01"), day_end("2098-01-01"), None]
    assert facelatch("people", "check", "1002", "--state", site.folder.path).status == 0
    assert [cells_of(each)["badge_only_until"] for each in site.people()] == ["", "2099-01-01", "2098-01-01", ""]
