"""On a store, a backup and a bundle that the released commit makes from ORL faces."""

import shutil
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import pytest

from edge import Site, StoreError
from edge.access.credentials import BadgeRead
from edge.bundle.reader import STARTER
from edge.site.changes import Changes
from edge.store import migration
from edge.store.log_filter import Filter


@pytest.fixture(scope="module")
def made(released, orl, tmp_path_factory):
    folder = tmp_path_factory.mktemp("format1")
    state = "--state", folder / "state"
    released("bundle", "keygen", folder / "signing")
    released("export", "starter", "--sign", folder / "signing", "--out", folder / "old.bundle")
    for command in (
        ["bundle", "trust", folder / "signing.pub"],
        ["bundle", "install", folder / "old.bundle"],
        ["enroll", "Ada", orl / "s5/1.pgm", orl / "s5/2.pgm", "--badge", "1001", "--consent", "form 1", "--training"],
        ["enroll", "twin", orl / "s5/3.pgm", "--force"],
        ["enroll", "ada", orl / "s9/1.pgm"],
        ["enroll", "bo", orl / "s12/1.pgm", "--badge", "1002"],
        ["enroll", "cy", orl / "s21/1.pgm"],
        ["people", "disable", "bo"],
        ["people", "expire", "cy", "2020-02-29"],
        ["people", "add", "di", "--badge", "af"],
        ["people", "pin", "di"],
        ["password"],
        *[["run", "--source", orl / "s24", "--claim", "ada", "--claim", "ada", "--claim", "ada"]] * 2,
        ["people", "backup", folder / "backup"],
    ):
        released(*command, *state, typed="2468101214\n")
    (folder / "listing").write_text(released("people", "list", *state))
    (folder / "verified").write_text(released("log", "verify", *state))
    return folder


@pytest.fixture
def old(made, tmp_path):
    return shutil.copytree(made, tmp_path / "old")


def edit(path, script):
    with closing(sqlite3.connect(path)) as db:
        db.executescript(script)


@pytest.mark.parametrize("through", ["store", "backup"])
def test_all_that_was_stored_opens_whole(old, facelatch, photo, tmp_path, through):
    state = old / "state" if through == "store" else tmp_path / "new"
    if through == "backup":
        assert facelatch("people", "restore", old / "backup", "--key", old / "state/key", "--state", state).status == 0
    else:
        assert facelatch("log", "verify", "--state", state).out == (old / "verified").read_text()
    listing = facelatch("people", "list", "--state", state).out
    assert "locked out" in listing and sorted(listing.splitlines()) == sorted(
        (old / "listing").read_text().replace("twin  -      face  active  ", "twin  -      face  no badge").splitlines()
    )
    with Site.open(state) as site:
        faces = {"Ada": (5, 4), "twin": (5, 3), "ada": (9, 1), "bo": (12, 1), "cy": (21, 1)}
        assert [site.verify(name, photo(*face)).outcome for name, face in faces.items()] == ["accept"] * 3 + [
            "reject"
        ] * 2
        assert site.store.faces.same_face_as(site.roster.need("twin").id) == site.roster.need("Ada").id
        assert len(site.store.faces.regions(site.roster.need("Ada").id)) == 2
        verifier = site.models.verifier()
        assert verifier.bundle.manifest.format == 1
        assert bool(site.administrators.authenticate("", "2468101214")) == (through == "store")
        assert site.attempts.pin_matches(site.attempts.claim(verifier, BadgeRead("AF")), "2468101214")
        assert not site.store.log.verify().breaks


def test_the_hidden_copy_of_a_killed_old_restore_is_removed(old):
    hidden = Path(tempfile.mkdtemp(dir=old / "state"))
    for name in ("door.sqlite", "key"):
        shutil.copy(old / "state" / name, hidden)
    Site.open(old / "state").close()
    assert not hidden.exists()


def test_a_failed_migration_leaves_the_store_to_the_old_release(old, released, monkeypatch):
    def fail(*_):
        raise StoreError("the disk is full")

    monkeypatch.setattr(migration, "_reseal", fail)
    with pytest.raises(StoreError):
        Site.open(old / "state")
    assert released("people", "list", "--state", old / "state") == (old / "listing").read_text()


def test_an_old_backup_gives_back_nothing_over_its_migrated_store(old, facelatch, released):
    state = "--state", old / "state"
    released("people", "erase", "twin", *state)
    facelatch("people", "disable", "Ada", *state)
    before = facelatch("people", "list", *state).out
    assert facelatch("people", "restore", old / "backup", *state).out.count("held back") == 2
    assert facelatch("people", "list", *state).out == before


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("UPDATE people SET disabled = 0", "'bo' was disabled"),
        ("UPDATE people SET expires = NULL, expired = 0", "earlier last day"),
        ("UPDATE people SET badge = '7' WHERE name = 'twin'", "had no badge"),
        ("UPDATE people SET pin = (SELECT max(pin) FROM people)", "had no PIN"),
        ("INSERT INTO people (name) VALUES ('eve')", "never added"),
        ("UPDATE people SET disabled = 0; DELETE FROM log WHERE outcome = 'disabled'", "altered"),
        ("UPDATE bundles SET content = x'{starter}'", "the bundle"),
        ("CREATE TRIGGER back AFTER INSERT ON log BEGIN DELETE FROM lockouts; END", "has been edited"),
    ],
)
def test_an_old_backup_that_its_own_log_speaks_against_is_refused(old, refuses, tmp_path, script, cause):
    edit(old / "backup", script.format(starter=STARTER.read_bytes().hex()))
    assert cause in refuses(
        "people", "restore", old / "backup", "--key", old / "state/key", "--state", tmp_path / "new"
    )


@pytest.mark.slow
def test_two_hundred_kills_in_migration_backup_and_restore_lose_nothing_and_leave_no_copy(old):
    script = Path(__file__).with_name("killed_moving.py")
    result = subprocess.run([sys.executable, script, old], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert int(result.stdout) == 200


def test_erasing_reaches_the_entries_of_format_1_under_a_former_name(old):
    with Site.open(old / "state") as site:
        site.roster.update("bo", Changes(name="Bodil"))
        site.roster.add("bo")
        site.erase("Bodil")
        assert [each.entry.outcome for each in site.store.log.matching(Filter()) if each.entry.person == "bo"] == [
            "added"
        ]
        assert site.store.log.verify().breaks == []


def test_a_badge_that_was_typed_with_0x_still_opens(old):
    edit(old / "state/door.sqlite", "UPDATE people SET badge = 'X04A1B2C3' WHERE name = 'cy'")
    with Site.open(old / "state") as site:
        assert [site.roster.claimed(BadgeRead(each)).name for each in ("0x04A1B2C3", "X04A1B2C3")] == ["cy", "cy"]


@pytest.mark.parametrize("through", ["store", "backup"])
def test_a_store_of_format_2_opens_whole(released_format_2, facelatch, orl, tmp_path, through):
    old, backup = ("--state", tmp_path / "old"), tmp_path / "backup"
    released_format_2("enroll", "ada", orl / "s5/1.pgm", orl / "s5/2.pgm", "--badge", "1001", "--consent", "form", *old)
    released_format_2("schedule", "set", "days", "Mon-Sun 00:00-24:00", *old)
    released_format_2("people", "set", "ada", "--schedule", "days", "--no-head-turn", *old)
    released_format_2("people", "backup", backup, *old)
    listed, state = released_format_2("people", "list", *old), old
    if through == "backup":
        state = "--state", tmp_path / "new"
        assert facelatch("people", "restore", backup, "--key", tmp_path / "old/key", *state).status == 0
    assert facelatch("people", "list", *state).out == listed
    assert facelatch("verify", "ada", orl / "s5/1.pgm", *state).status == 0
    assert facelatch("door", "forget", *state).status == 0 and "intact" in facelatch("log", "verify", *state).out
