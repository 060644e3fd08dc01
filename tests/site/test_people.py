import time
import warnings
from concurrent.futures import ThreadPoolExecutor

import cv2
import pytest

from edge import EnrolmentError, EnrolmentWarning, FacelatchError, Site, UnknownPersonError
from edge.site.changes import Changes
from edge.site.checkup import findings_about_people
from edge.site.enrolment import Request
from edge.store.audit import DAY


def test_a_site_keeps_its_people_and_takes_paths_bytes_and_frames(orl, photo, tmp_path):
    with Site.open(tmp_path) as site:
        assert site.enroll("ada", [orl / "s5/1.pgm", (orl / "s5/2.pgm").read_bytes(), photo(5, 3)], badge="1001") == 3
    with Site.open(str(tmp_path)) as site:
        assert [(each.name, each.badges, each.state) for each in site.people()] == [("ada", ("1001",), "active")]
        assert site.verify("ada", str(orl / "s5/4.pgm")).outcome == "accept"
        site.disable("ada")
        assert site.verify("ada", photo(5, 1)).outcome == "reject"
        site.erase("ada")
        with pytest.raises(UnknownPersonError):
            site.verify("ada", photo(5, 1))


def test_any_thread_may_call(office, photo):
    def work(person):
        office.enroll(f"p{person}", photo(person, 1), badge=str(person))
        return office.verify("ada", photo(5, 1)).outcome, office.verify(f"p{person}", photo(person, 1)).outcome

    with ThreadPoolExecutor(6) as pool:
        assert set(pool.map(work, (3, 4, 7, 9, 13, 15))) == {("accept", "accept")}
    assert len(office.people()) == 10 and office.store.log.verify()


def test_a_name_gets_another_face_only_by_force_which_clears_the_consent(office, cli, orl, photo):
    before = office.roster.update("ada", Changes(consent="form 1", training=True))
    assert "--force" in cli("enroll", "ADA", orl / "s9/1.pgm").err and office.roster.need("ada") == before
    assert cli("enroll", "ada", orl / "s5/2.pgm", "--force").status == 0 and office.roster.need("ada").consent
    assert cli("enroll", "ada", orl / "s9/1.pgm", "--force").status == 0
    after = office.roster.need("ada")
    assert (after.id, after.consent) == (before.id, None) and after.revision > before.revision
    assert office.verify("ada", photo(9, 1)).outcome == "accept"


def test_more_photos_are_added_only_of_the_same_face(office, cli, orl):
    assert "none was added" in cli("enroll", "ada", orl / "s9/1.pgm", "--add", "--force").err
    assert "no photos to add to" in cli("enroll", "ed", orl / "s9/1.pgm", "--add").err
    assert "added 2 photos to ada" in cli("enroll", "ada", orl / "s5/1.pgm", orl / "s5/2.pgm", "--add").out
    assert len(office.store.faces.regions(office.roster.need("ada").id)) == 3


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        (["add", "ada", "--badge", "7"], "exists already"),
        (["add", " Ada"], "exists already"),
        (["add", "01001"], "is the badge of 'ada'"),
        (["badge", "bo", "0ADA"], "is the name of 'ada'"),
        (["badge", "bo", "1001", "--add"], "belongs to 'ada'"),
        (["badge", "bo", "1001", "--revoke"], "does not have"),
    ],
)
def test_nobody_can_be_mistaken_for_another(office, cli, command, cause):
    before = office.people()
    assert cause in cli("people", *command).err and office.people() == before


def test_a_person_has_several_badges(office, cli):
    assert [cli("people", "badge", "ada", number, "--add").status for number in range(1, 9)] == [0] * 7 + [2]
    assert cli("people", "badge", "ada", "1001", "--revoke").status == cli("people", "badge", "bo", "1001").status == 0
    assert office.roster.need("ada").badges == tuple("1234567")


def test_a_lockout_goes_with_the_person(office, photo):
    office.store.lockouts.charge(office.roster.need("ada").id, 0, 1, 300)
    assert office.people()[0].state == "locked out"
    office.erase("ada")
    office.enroll("ada", photo(9, 1))
    assert office.people()[0].state == "active" and not office.store.db.query("SELECT * FROM lockouts")


def test_a_pin_without_a_badge_is_not_listed_as_active(office, cli):
    office.roster.set_pin("ada", "246810")
    cli("people", "badge", "ada", "none")
    assert "a PIN needs the badge" in cli("people", "list").out


@pytest.mark.parametrize("change", ["enrol the first", "enrol the second", "erase the first"])
def test_twins_stay_twins(office, photo, change):
    def shot(number):
        return cv2.GaussianBlur(photo(5, 1), (0, 0), 0.25 * number)

    with pytest.raises(EnrolmentError, match="already enrolled as 'ada'"):
        office.enroll("twin", shot(2))
    with warnings.catch_warnings(action="ignore", category=EnrolmentWarning):
        office.enroll("twin", shot(2), force=True)
        office.enroll("triplet", shot(3), force=True)
    if change == "erase the first":
        office.erase("ada")
    else:
        office.enroll("ada" if change == "enrol the first" else "twin", shot(4))
    for name, number in (("twin", 4 if change == "enrol the second" else 2), ("triplet", 3)):
        assert office.verify(name, shot(number)).outcome == "accept"
    assert len(office.store.faces.cohort(9)) == 4


def test_the_commands_obey_the_file_that_says_the_clock_is_set(office, cli, orl, tmp_path):
    office.roster.update("ada", Changes(until=time.time() + DAY))
    (tmp_path / "kiosk.toml").write_text(f'clock_set_file = "{tmp_path / "synchronized"}"')
    config = "--config", tmp_path / "kiosk.toml"
    assert cli("verify", "ada", orl / "s5/1.pgm", *config).status == 1
    assert "the clock is wrong" in cli("people", "list", *config).out
    (tmp_path / "synchronized").touch()
    assert cli("verify", "ada", orl / "s5/1.pgm", *config).status == 0


def test_a_leap_that_lasts_a_day_is_believed(office):
    office.roster.update("ada", Changes(until=time.time() + 9 * DAY))
    office.store.db.wall = lambda: time.time() + 400 * DAY
    for uptime in (0, DAY):
        office.clock.note(uptime)
    office.store.db.wall = time.time
    assert office.people()[0].state == "expired"


@pytest.mark.parametrize(
    ("table", "column", "grave"),
    [("templates", "sealed", False), ("photos", "sealed", True), ("people", "record", True)],
)
def test_one_flipped_bit_is_found_and_touches_nobody_else(office, photo, table, column, grave):
    ada, db = office.roster.need("ada").id, office.store.db
    where = f"WHERE {'id' if table == 'people' else 'person'} = '{ada}'"
    stored = bytearray(db.value(f"SELECT CAST({column} AS BLOB) FROM {table} {where}"))
    stored[40] ^= 0x80
    db.query(
        f"UPDATE {table} SET {column} = CAST(? AS {'TEXT' if table == 'people' else 'BLOB'}) {where}", bytes(stored)
    )
    assert [each.grave for each in findings_about_people(office) if "'ada'" in each.text] == [grave]
    assert office.verify("bo", photo(12, 1)).outcome == "accept"
    if table == "people":
        with pytest.raises(FacelatchError, match="damaged"):
            office.verify("ada", photo(5, 1))
        office.erase("ada")
    office.enroll("ada", photo(5, 1))
    assert office.verify("ada", photo(5, 1)).outcome == "accept"
    assert not any(each.grave for each in findings_about_people(office))


def test_a_persons_needs_are_set_listed_and_held_back_from_a_restore(cli, office, tmp_path):
    cli("people", "backup", tmp_path / "backup")
    for options in ([], ["--no-head-turn", "--unlock-seconds", "31"], ["--unlock-seconds", "-1"]):
        assert cli("people", "set", "ada", *options).status != 0
    assert "needs" not in cli("people", "list").out
    assert cli("people", "set", "ada", "--no-head-turn", "--unlock-seconds", "12").status == 0
    assert "in the head turn, the unlock time" in cli("people", "restore", tmp_path / "backup").out
    assert "no head turn, unlock 12 s" in cli("people", "list").out
    assert cli("people", "set", "ada", "--head-turn", "--unlock-seconds", "0").status == 0
    assert not office.people()[0].needs


def test_a_pin_beside_the_face_stays_with_that_face_alone(cli, office, photo, monkeypatch):
    monkeypatch.setattr("edge.cli.people.ask_secret", lambda kind: "246810")
    office.roster.add("ed", Changes(badges=["7"]))
    assert "no face to keep" in cli("people", "pin", "ed", "--keep-face").err
    assert cli("people", "pin", "ada", "--keep-face").status == 0
    office.enroll("ada", photo(5, 1))
    assert office.roster.need("ada").method == "face or PIN"
    office.enrolment.enroll(Request("ada", force=True), [office.models.verifier().analyze(photo(9, 1))])
    assert office.roster.need("ada").method == "face"


def test_a_clock_that_falls_back_after_ten_days_switched_off_revives_nobody(office):
    office.roster.update("ada", Changes(until=time.time() + 5 * DAY))
    office.clock.note(0)
    office.store.db.wall = lambda: time.time() + 10 * DAY
    office.clock.note(1)
    office.store.db.wall = time.time
    assert office.people()[0].state == "expired"


def test_namesakes_need_ids_and_an_ambiguous_name_lists_them(office, cli):
    for key, badge in (("41", "7"), ("42", "8")):
        office.roster.add("Ann Lee", Changes(external_id=key, badges=[badge]))
    assert "give both an id" in cli("people", "add", "ann lee").err
    assert "give both an id" in cli("people", "set", "41", "--id", "none").err
    assert "(the id 41, the badge 7) or 'Ann Lee' (the id 42" in cli("people", "disable", "Ann Lee").err
    assert cli("people", "disable", "42").status == 0 and "look like one" not in cli("doctor").out
    assert "is the badge of 'ada'" in cli("people", "set", "bo", "--id", "1001").err


def test_added_photos_add_their_badge(office, photo):
    office.enroll("ada", photo(5, 1), badge="77", add=True)
    assert office.roster.need("ada").badges == ("1001", "77")


def test_the_site_s_calendar_reaches_every_schedule_and_leaves_their_own_holidays(office, cli):
    office.schedules.set("members", "daily 00:00-24:00", ["2031-05-01"])
    office.roster.update("ada", Changes(schedule="members"))
    assert cli("schedule", "calendar", "24.12.2031 \u2013 26.12.2031").out == "2031-12-24..2031-12-26\n"
    assert cli("people", "check", "ada", "--at", "2031-12-25 12:00").status == 1
    assert "calendar" in cli("schedule", "holiday", "members", "2031-12-24..2031-12-26", "--remove").err
    cli("schedule", "calendar", "2031-12-24..2031-12-26", "--remove")
    assert list(map(str, office.schedules.need("members").holidays)) == ["2031-05-01"]
