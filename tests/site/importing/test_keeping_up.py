"""Later lists: namesakes, leavers, renumbering, and what was changed by hand meanwhile."""

import pytest

from edge.dates import day_end
from edge.site.changes import Changes
from edge.site.importing.columns import as_csv
from edge.store import schema


def disabled(site):
    return [each.name for each in site.people() if each.disabled]


def badges(site):
    return {each.name: each.badges for each in site.people()}


def as_in_format_2(site):
    """Runs the migration's part for imports, on a store that remembers none."""
    site.store.db.query("DELETE FROM imported")
    site.store.db.query(next(each for each in schema.ADDITIONS_OF_3 if each.startswith("INSERT INTO imported")))


def test_namesakes_are_told_apart_by_their_ids(take, site):
    assert take("id,name,badge", "1,Jo Doe,1001", "2,Jo Doe,1002").status == 0
    assert "this is a new person, and not 'Jo Doe' (the id 1" in take("id,name,badge", "3,Jo Doe,1003").err
    assert [site.roster.need(each).external_id for each in ("1001", "1002", "1003")] == ["1", "2", "3"]
    refused = take("name,badge", "Jo Doe,1004").err
    assert all(f"'Jo Doe' (the id {n}, the badge 100{n})" in refused for n in (1, 2, 3))
    assert "the id '1' is in row 2 too" in take("id,name", "1,Jo Doe", "1,bo").err
    assert "namesakes need an id each" in take("name", "bo", "Bo").err
    assert "give both an id" in take("id,name", ",bo", "4,bo").err


def test_two_namesakes_do_not_compete_for_somebody_without_an_id(take, site):
    site.roster.add("ada")
    assert "namesakes need an id each" in take("id,name", "1,ada", "2,ada").err


@pytest.mark.parametrize(
    "renumbered",
    [
        ("1,bo,1002", "2,ada,1001"),
        ("1,bo,1002", "2,cy,1003"),
        ("1,cy,1001", "3,ada,1003"),
        ("1,cy,1003",),
        ("11,ada,1001", "12,bo,1002"),
    ],
)
def test_renumbered_ids_move_no_face(take, site, renumbered):
    take("id,name,badge,photo,consent", "1,ada,1001,orl/s5/1.pgm,yes", "2,bo,1002,orl/s12/1.pgm,yes")
    before = site.people()
    assert "if the list has been renumbered" in take("id,name,badge", *renumbered, "--sync", "--force").err
    assert site.people() == before


def test_an_id_still_renames_somebody_who_has_a_face(take, site):
    take("id,name,badge,photo,consent", "1,Ada Byron,1001,orl/s5/1.pgm,yes", "2,Ada King,1002,,")
    assert take("id,name,badge", "1,Ada King,1003", "2,Ada King,1002").status == 0
    assert (site.roster.need("1003").name, site.roster.need("1003").has_face) == ("Ada King", True)


def test_the_badge_of_a_missing_member_goes_to_a_newcomer(take, site):
    take("name,badge", "ada,1001", "bo,1002; 1003")
    assert "belongs to 'bo'" in take("name,badge", "cy,1002", "ada,1001").err
    assert "bo: badge revoked: 1002; disabled" in take("name,badge", "cy,1002", "ada,1001", "--sync").out
    take("name,badge", "cy,1002", "ada,1001; 1003", "--sync")
    assert (badges(site), disabled(site)) == ({"ada": ("1001", "1003"), "bo": (), "cy": ("1002",)}, ["bo"])


@pytest.mark.parametrize("left", ["disabled,", "active,2020-01-01"])
def test_so_does_the_badge_that_a_leavers_row_still_shows(take, site, left):
    take("name,badge", "ada,1001")
    for _ in range(2):
        assert take("name,badge,status,until", f"ada,1001,{left}", "bo,1001,active,").status == 0
        assert badges(site) == {"ada": (), "bo": ("1001",)}


@pytest.mark.parametrize("forgets", [False, True])
def test_a_list_that_still_has_a_lost_badge_leaves_its_replacement(take, site, forgets):
    take("id,name,badge", "1,ada,1001")
    site.roster.update("ada", Changes(badges=["2001"]))
    if forgets:
        as_in_format_2(site)
    assert take("id,name,badge", "1,ada,1001").out == "0 added, 0 changed, 1 unchanged\n"
    take("id,name,badge", "1,ada,1001; 1002")
    assert badges(site) == {"ada": ("2001", "1002")}
    take("id,name,badge", "1,ada,1001")
    assert badges(site) == {"ada": ("2001",)}
    take("id,name,badge", "1,ada,3001")
    assert badges(site) == {"ada": ("3001",)}


def test_a_cell_that_is_as_before_leaves_a_change_by_hand(take, site):
    header = "name,badge,schedule,until,disabled"
    take(header, "ada,1001,,2099-01-31,no")
    site.roster.update("ada", Changes(name="Ada King", schedule="members", until=day_end("2098-01-01"), disabled=True))
    before = site.people()
    assert "keeps what was set here since: schedule, until, disabled" in take(header, "ADA,1001.0,,31.01.2099,0").err
    assert site.people() == before
    take(header, "ada,1001,,2099-06-30,no")
    (ada,) = site.people()
    assert (ada.until, ada.schedule, ada.disabled) == (day_end("2099-06-30"), "members", True)


def test_a_cell_that_comes_back_after_an_empty_one_is_news(take, site):
    take("name,disabled", "ada,yes")
    site.roster.set_disabled("ada", False)
    take("name,disabled", "ada,")
    take("name,disabled", "ada,yes")
    assert disabled(site) == ["ada"]


def test_an_edit_through_our_own_export_is_one_by_hand(take, site):
    take("name,until", "ada,2099-01-01")
    take(as_csv(site.people()).replace("2099", "2098"))
    take("name,until", "ada,2099-01-01")
    assert site.people()[0].until == day_end("2098-01-01")


def test_a_status_enables_only_whom_a_list_disabled(take, site):
    site.roster.add("cy", Changes(disabled=True))
    take("name,status", "ada,disabled", "bo,disabled")
    site.roster.set_disabled("bo", True)
    assert "'bo' is listed, and stays disabled" in take("name,status", "ada,Active", "bo,Active", "cy,Active").err
    assert disabled(site) == ["bo", "cy"]
    take("name,disabled", "bo,no")
    assert disabled(site) == ["cy"]


def test_sync_leaves_those_who_were_never_on_the_list(take, site):
    site.roster.add("cleaner", Changes(external_id="C1"))
    site.roster.add("bo")
    take("name", "ada", "bo", "cy", "di")
    site.roster.add("visitor")
    take(as_csv(site.people()))
    result = take("name", "ada", "cy", "--sync")
    assert disabled(site) == ["bo", "di"]
    assert "left as they are: 'cleaner', 'visitor'" in result.err


def test_an_open_question_is_no_reason_to_disable_everybody(take):
    take("name", "ada")
    assert "more than half" not in take("name,Plan", "ada,Gold", "--sync").err


def test_sync_disables_leavers_from_before_imports_were_remembered(take, site):
    take("id,name", "1,ada", "2,bo")
    site.roster.add("cleaner")
    as_in_format_2(site)
    take("id,name", "1,ada", "--sync")
    assert disabled(site) == ["bo"]


def test_where_nothing_tells_who_they_are_it_disables_them_once(take, site):
    take("name", "ada", "bo", "cy", "di")
    site.roster.add("cleaner")
    as_in_format_2(site)
    take("name", "ada", "bo", "cy", "--sync")
    assert disabled(site) == ["cleaner", "di"]
    site.roster.set_disabled("cleaner", False)
    take("name", "ada", "bo", "cy", "--sync")
    assert disabled(site) == ["di"]


def test_what_is_remembered_is_not_readable_and_goes_with_the_person(take, site):
    take("id,name,badge,until", "member-7,Zelda,987654321,2099-01-01")
    (remembered,) = site.store.db.query("SELECT marks FROM imported")
    assert not any(each in remembered[0] for each in ("member-7", "elda", "987654321"))
    site.erase("Zelda")
    assert site.store.imports.everyone() == {}
