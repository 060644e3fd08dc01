import errno
import os
import shutil
import sqlite3
import time
from contextlib import closing

import pytest

from edge import Site
from edge.bundle.reader import STARTER
from edge.site.changes import Changes
from edge.store.log_filter import Filter


@pytest.fixture
def backup(office, cli, tmp_path):
    office.administrators.set_password("the first password")
    assert cli("people", "backup", tmp_path / "backup").status == 0
    return tmp_path / "backup"


def edit(path, statement):
    with closing(sqlite3.connect(path)) as db, db:
        db.execute(statement)


def take_away(office):
    office.disable("ada")
    office.roster.update("bo", Changes(until=time.time() - 1))
    office.erase("cy")
    office.roster.update("di", Changes(badges=["9"]))
    office.administrators.set_password("the second password")


def test_a_restore_gives_back_nothing_that_was_taken_away_and_says_so(office, cli, backup, photo):
    take_away(office)
    office.enroll("ed", photo(9, 1))
    people, entries = office.people(), office.store.log.verify().entries
    result = cli("people", "restore", backup)
    assert result.status == 0 and result.out.count("held back") == 5 and "cy: erased since" in result.out
    assert office.people() == people and office.store.log.verify().entries == entries + 1
    assert office.administrators.authenticate("", "the second password") and not office.folder.set_asides()


def test_going_back_wholly_is_explicit_and_sets_the_store_aside(office, cli, backup):
    before = office.people()
    take_away(office)
    after = office.people()
    assert "what was there is now in" in cli("people", "restore", backup, "--wholly").out and office.people() == before
    with Site.open(*office.folder.set_asides()) as aside:
        assert aside.people() == after
    assert "may still hold them" not in cli("people", "erase", "ada").out
    (aside,) = office.folder.set_asides()
    with Site.open(aside) as kept:
        assert [each.name for each in kept.people()] == ["bo", "di"]
    (aside / "key").unlink()
    assert f"{aside} may still hold them" in cli("people", "erase", "bo").out


def test_a_restore_mends_what_is_damaged(office, cli, backup, photo):
    ada, bo = (office.roster.need(name).id for name in ("ada", "bo"))
    for table in ("photos", "templates"):
        office.store.db.query(f"UPDATE {table} SET sealed = x'00' WHERE person = ?", ada)
    office.store.db.query("UPDATE people SET record = '' WHERE id = ?", bo)
    assert cli("people", "restore", backup).out.count("brought back") == 2
    assert [each.state for each in office.people()[:2]] == ["active", "disabled"]
    assert office.verify("ada", photo(5, 1)).outcome == "accept"


@pytest.mark.parametrize(
    "spoil",
    [
        lambda path: edit(path, "UPDATE meta SET value = 0.1 WHERE name = 'password'"),
        lambda path: edit(path, "PRAGMA user_version = 1"),
        lambda path: path.write_bytes(path.read_bytes()[:-48]),
        lambda path: path.write_bytes(path.read_bytes()[:9000]),
        lambda path: (path.write_bytes(path.read_bytes()[:-48]), edit(path, "PRAGMA user_version = 1")),
        lambda path: path.write_bytes(b""),
    ],
)
def test_an_edited_backup_is_refused_and_nothing_is_made(office, refuses, backup, tmp_path, spoil):
    spoil(backup)
    new = "--key", office.folder.key, "--state", tmp_path / "new"
    assert "cannot restore" in refuses("people", "restore", backup, "--force", *new) and not (tmp_path / "new").exists()


def test_an_altered_log_does_not_cost_the_people_and_its_break_is_marked(office, cli, facelatch, orl, tmp_path):
    office.store.db.query("UPDATE log SET person = 'bo' WHERE id = 1")
    cli("people", "backup", tmp_path / "backup")
    new = "--state", tmp_path / "new"
    assert "had a break" in facelatch("people", "restore", tmp_path / "backup", "--key", office.folder.key, *new).out
    assert facelatch("verify", "ada", orl / "s5/1.pgm", *new).status == 0
    assert "entries 1 to 1, marked on" in facelatch("log", "verify", *new).out


@pytest.mark.parametrize("database", ["working", "missing"])
def test_another_doors_key_is_never_overwritten(office, facelatch, backup, orl, tmp_path, database):
    new = "--state", tmp_path / "new"
    assert "--key" in facelatch("people", "restore", backup, *new).err
    assert facelatch("people", "add", "bo", *new).status == facelatch("people", "disable", "bo", *new).status == 0
    key = (tmp_path / "new/key").read_bytes()
    if database == "missing":
        (tmp_path / "new/door.sqlite").unlink()
    assert "is not the key" in facelatch("people", "restore", backup, *new).err
    assert facelatch("people", "restore", backup, "--key", office.folder.key, *new).status == 0
    assert (tmp_path / "new/key").read_bytes() == key and facelatch("log", "verify", *new).status == 0
    assert facelatch("verify", "ada", orl / "s5/1.pgm", *new).status == 0
    assert facelatch("verify", "bo", orl / "s12/1.pgm", *new).status == (database == "working")
    assert "merged" in facelatch("people", "restore", backup, *new).out


def test_a_store_that_only_lost_its_key_keeps_what_it_took_away(office, cli, backup, tmp_path):
    take_away(office)
    shutil.copy(office.folder.key, tmp_path / "copy")
    office.folder.key.write_bytes(bytes(32))
    assert "cy: erased since" in cli("people", "restore", backup, "--key", tmp_path / "copy").out
    assert "disabled" in cli("people", "list").out


@pytest.mark.parametrize("content", [b"", b"rubbish" * 999])
def test_a_backup_replaces_a_database_too_damaged_to_open(office, cli, backup, content):
    office.folder.database.write_bytes(content)
    assert cli("people", "restore", backup).status == 0 and "ada" in cli("people", "list").out


def test_a_full_disk_leaves_no_copy_and_no_change(office, cli, backup, tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    office.erase("cy")
    files = sorted(tmp_path.rglob("*"))
    monkeypatch.setattr(os, "fsync", full)
    for command in (["restore", backup, "--wholly"], ["backup", tmp_path / "second"]):
        assert "No space left" in cli("people", *command).err
    assert sorted(tmp_path.rglob("*")) == files and len(office.people()) == 3


def test_doctor_names_the_bundle_that_a_restore_brought(office, cli, facelatch, orl, tmp_path):
    office.installer.install_built(STARTER.read_bytes())
    cli("people", "backup", tmp_path / "backup")
    (tmp_path / "kiosk.toml").write_text(f'[camera]\nsource = "{orl / "s5"}"')
    new = "--state", tmp_path / "new"
    facelatch("people", "restore", tmp_path / "backup", "--key", office.folder.key, *new)
    name = office.store.log.read(Filter(kind="bundle"))[0].entry.bundle
    assert f"{name} passes" in facelatch("doctor", *new, "--config", tmp_path / "kiosk.toml").out
