import csv
import io
import json
import zipfile

import pytest

from edge.access.entries import Entry
from edge.errors import FacelatchError, StaleError, StoreError, TakenError
from edge.site.changes import Changes
from edge.store.log_filter import Filter


def everybody(cli):
    return {each["name"]: each for each in json.loads(cli("people", "list", "--json").out)}


def test_a_cleaner_comes_on_tuesdays_but_not_on_a_holiday(cli):
    assert cli("schedule", "set", "Cleaning", "tue 18:00-02:00").out == "Cleaning: Tue 18:00-02:00\n"
    assert cli("people", "set", "ada", "--schedule", "cleaning").out == "ada: schedule set: Cleaning\n"
    assert cli("schedule", "holiday", "cleaning", "2030-01-07..2030-01-09").status == 0
    times = ["2030-01-01 17:59", "2030-01-01 18:00", "2030-01-02 01:59", "2030-01-02 02:00", "2030-01-08 19:00"]
    results = [cli("people", "check", "1001", "--at", each) for each in times]
    assert [each.status for each in results] == [1, 0, 0, 1, 1]
    assert "outside their hours" in results[0].out and "Tue 18:00-02:00" in results[0].out
    assert "2030-01-08 is a holiday" in results[-1].out
    assert "1 person has" in cli("schedule", "remove", "cleaning").err
    cli("schedule", "set", "cleaning", "Tue 17:00-20:00")
    assert cli("schedule", "list").out == "Cleaning: Tue 17:00-20:00 (holidays: 2030-01-07..2030-01-09)\n"
    cli("schedule", "holiday", "cleaning", "2030-01-07..2030-01-09", "--remove")
    assert cli("people", "check", "ada", "--at", times[-1]).status == 0
    cli("people", "set", "ada", "--schedule", "none")
    assert cli("schedule", "remove", "cleaning").status == 0


def test_a_visitor_comes_for_an_afternoon(cli):
    cli("people", "set", "bo", "--from", "2030-03-31 14:00", "--until", "2030-03-31 18:00")
    results = [cli("people", "check", "bo", "--at", f"2030-03-31 {time}") for time in ("13:59", "14:00", "18:00")]
    assert [each.status for each in results] == [1, 0, 1]
    assert "not started" in results[0].out and "expired" in results[2].out
    assert everybody(cli)["bo"]["from"].startswith("2030-03-31T14:00:00")
    assert "2030-03-31 14:00  2030-03-31 18:00" in cli("people", "list").out
    assert "before it begins" in cli("people", "set", "bo", "--until", "2030-03-30").err


def test_a_change_is_made_whole_as_one_revision_or_not_at_all(cli, office):
    before = office.roster.need("ada")
    assert "no schedule 'nights'" in cli("people", "set", "ada", "--name", "Ada L", "--schedule", "nights").err
    assert office.roster.need("ada") == before
    cli("people", "set", "ada", "--name", "Ada L", "--until", "2030-01-01", "--id", "M-7")
    assert office.roster.need("M-7").revision == before.revision + 1
    assert "nothing had to change" in cli("people", "set", "ada l", "--until", "2030-01-01").out
    with pytest.raises(StaleError), office.roster.unchanged(before.id, before.revision):
        office.roster.erase(before.id)
    assert office.roster.need(before.id).revision == before.revision + 1


def test_a_renamed_person_keeps_their_face_and_takes_nobody_s_name(cli, office, photo):
    for taken in ("BO", "1002"):
        with pytest.raises(TakenError):
            office.roster.update("ada", Changes(name=taken))
    cli("people", "set", "1001", "--name", "Ada Lovelace")
    assert office.verify("ada lovelace", photo(5, 1)).outcome == "accept"
    assert cli("people", "check", "ada").status == 1


def test_an_id_that_is_also_another_s_badge_is_not_guessed(office):
    office.roster.update("bo", Changes(external_id="77"))
    office.roster.add_badge("ada", "77")
    with pytest.raises(FacelatchError, match="id of 'bo' and the badge of 'ada'"):
        office.roster.need("77")


def test_one_badge_is_revoked_in_any_spelling_and_the_others_stay(cli):
    cli("people", "badge", "ada", "04:A1:B2:C3", "--add")
    assert "belongs to 'ada'" in cli("people", "badge", "bo", "0x04A1B2C3", "--add").err
    assert cli("people", "check", "04 A1 B2 C3").status == 0
    cli("people", "badge", "04-a1-b2-c3", "04a1b2c3", "--revoke")
    result = cli("people", "check", "04:A1:B2:C3")
    assert (result.status, result.out) == (1, "ada is refused: revoked badge\n")
    assert everybody(cli)["ada"]["badges"] == ["1001"]
    assert cli("people", "disable", "04:A1:B2:C3").status == 2
    cli("people", "badge", "bo", "04:A1:B2:C3", "--add")
    assert cli("people", "check", "04:A1:B2:C3").out.startswith("bo may come in")
    cli("people", "badge", "bo", "none")
    cli("people", "set", "ada", "--no-head-turn")
    assert cli("people", "check", "04:A1:B2:C3").out.startswith("bo is refused")


def test_an_edited_schedule_bars_those_who_have_it_until_a_restore(cli, office, tmp_path):
    office.schedules.set("never", "closed")
    office.roster.update("ada", Changes(schedule="never"))
    cli("people", "backup", tmp_path / "backup")
    office.store.db.query("UPDATE schedules SET record = json_set(record, '$.windows', json('[[0,0,1440]]'))")
    assert "damaged schedule" in cli("people", "check", "ada", "--at", "2030-01-07 12:00").out
    assert "brought back: the schedule never" in cli("people", "restore", tmp_path / "backup").out
    assert "outside their hours" in cli("people", "check", "ada", "--at", "2030-01-07 12:00").out


def test_a_restore_gives_back_no_hours(cli, office, tmp_path):
    office.schedules.set("members", "daily 00:00-24:00")
    office.roster.update("ada", Changes(schedule="members"))
    cli("people", "backup", tmp_path / "backup")
    office.schedules.set("members", "closed")
    assert "held back: the schedule members" in cli("people", "restore", tmp_path / "backup").out
    assert cli("people", "check", "ada").status == 1


@pytest.fixture
def history(office, photo):
    """Ada under two names, with a badge that was read before it was hers."""
    office.store.log.append(Entry("attempt", outcome="reject", badge="C0FFEE77"))
    office.roster.update("ada", Changes(name="Augusta", badges=["C0FFEE77"], consent="form 4711", external_id="M-815"))
    office.verify("Augusta", photo(5, 2))
    office.verify("bo", photo(12, 2))
    office.roster.update("Augusta", Changes(name="Lovelace"))
    return office.roster.need("Lovelace")


def test_a_data_request_gives_all_of_one_person_and_nothing_of_another(cli, history, tmp_path):
    assert cli("people", "data", "M-815", tmp_path / "data.zip").status == 0
    assert (tmp_path / "data.zip").stat().st_mode & 0o077 == 0
    with zipfile.ZipFile(tmp_path / "data.zip") as archive:
        record = json.loads(archive.read("person.json"))
        rows = list(csv.DictReader(io.StringIO(archive.read("log.csv").decode("utf-8-sig"))))
        assert archive.read("photos/1.png").startswith(b"\x89PNG")
        assert sum(name.startswith("templates/") for name in archive.namelist()) == 1
    assert (record["consent"]["note"], record["revoked"]) == ("form 4711", ["1001"])
    assert {row["person"] for row in rows} == {"", "ada", "Augusta", "Lovelace"}
    assert [row["kind"] for row in rows].count("verify") == 1
    assert "exists already" in cli("people", "data", "bo", tmp_path / "data.zip").err


def test_erasing_leaves_no_trace_in_the_file_and_the_log_still_verifies(cli, office, history):
    count = office.store.log.verify().entries
    cli("people", "erase", "Lovelace")
    checked = office.store.log.verify()
    assert (checked.entries, checked.breaks) == (count + 1, [])
    content = office.folder.database.read_bytes()
    assert not [each for each in (b"Augusta", b"Lovelace", b"C0FFEE77", b"form 4711", b"M-815") if each in content]
    assert {each.entry.person for each in office.store.log.matching(Filter())} == {None, "bo", "cy", "di"}
    assert not [each for each in office.store.log.matching(Filter()) if each.entry.person_id == history.id]


@pytest.mark.parametrize("erased_first", [True, False])
def test_erasing_hides_no_alteration(office, history, erased_first):
    def alter():
        office.store.db.query(
            "UPDATE log SET outcome = 'forged' WHERE id = (SELECT min(id) FROM log WHERE kind = 'verify')"
        )

    for step in (lambda: office.erase("Lovelace"), alter)[:: 1 if erased_first else -1]:
        step()
    with pytest.raises(StoreError, match="altered"):
        office.store.log.verify()


def test_a_name_that_looks_like_somebody_s_id_does_not_stand_for_them(office):
    ada = office.roster.need("ada")
    office.roster.update("bo", Changes(name=ada.id))
    office.erase(ada.id)
    assert office.roster.find("1001") is None and office.roster.find("1002")
