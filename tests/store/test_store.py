import csv
import io
import sys
import time
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge import Site, Verifier
from edge.access.entries import Entry
from edge.errors import StoreError
from edge.site.changes import Changes
from edge.store import audit
from edge.store.audit import DAY
from edge.store.log_export import as_csv
from edge.store.log_filter import Filter


def on_disk(office):
    return b"".join(path.read_bytes() for path in office.folder.path.iterdir())


def test_faces_are_encrypted_private_and_gone_once_erased(office, cli):
    model, ada = office.store.bundles.current().model, office.roster.need("ada").id
    assert office.store.faces.template(ada, model).tobytes()[:32] not in on_disk(office) and b"PNG\r\n" not in on_disk(
        office
    )
    assert not any(path.stat().st_mode & 0o077 for path in (office.folder.path, *office.folder.path.iterdir()))
    query = "SELECT sealed FROM photos WHERE person = ?1 UNION SELECT sealed FROM templates WHERE person = ?1"
    pieces = [blob[i : i + 24] for (blob,) in office.store.db.query(query, ada) for i in range(0, len(blob) - 24, 500)]
    assert sum(piece in on_disk(office) for piece in pieces) > 20
    assert cli("people", "erase", "ada").status == 0
    assert not any(piece in on_disk(office) for piece in pieces)


def test_one_persons_template_does_not_open_as_anothers(office, cli, orl):
    ada, bo = (office.roster.need(name).id for name in ("ada", "bo"))
    office.store.db.query(
        "UPDATE templates SET sealed = (SELECT sealed FROM templates WHERE person = ?) WHERE person = ?", bo, ada
    )
    assert cli("verify", "ada", orl / "s12/1.pgm").status != 0 and cli("verify", "ada", orl / "s5/1.pgm").status == 0


def test_a_lost_or_wrong_key_is_named_and_never_replaced(office, cli):
    (office.folder.path / "key").write_bytes(bytes(32))
    assert "is not the key" in cli("people", "list").err
    (office.folder.path / "key").unlink()
    assert "is missing" in cli("people", "list").err and not (office.folder.path / "key").exists()


def test_people_are_managed_from_the_command_line(cli, orl, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.StringIO("135790\n"))
    for change in (
        ["add", "ed", "--badge", "00af"],
        ["pin", "ed"],
        ["disable", "bo"],
        ["expire", "cy", "2020-02-29"],
        ["consent", "ada", "form 7"],
    ):
        assert cli("people", *change).status == 0
    rows = [line.split() for line in cli("people", "list").out.splitlines()[1:]]
    assert [row[:4] for row in rows] == [
        ["ada", "1001", "face", "active"],
        ["bo", "1002", "face", "disabled"],
        ["cy", "1003", "face", "expired"],
        ["di", "1004", "face", "active"],
        ["ed", "AF", "PIN", "active"],
    ]
    assert cli("verify", "bo", orl / "s12/1.pgm").status == 1
    assert "belongs to 'ada'" in cli("people", "badge", "bo", "1001").err
    assert "year-month-day" in cli("people", "expire", "ada", "01/02/2027").err
    assert (
        "belongs to" in cli("enroll", "fay", orl / "s9/1.pgm", "--badge", "1001").err
        and "fay" not in cli("people", "list").out
    )


@pytest.mark.parametrize(
    "tampering",
    [
        "UPDATE log SET person = 'bo' WHERE id = 1",
        "UPDATE log SET time = time + 1 WHERE id = 4",
        "DELETE FROM log WHERE id = 3",
        "DELETE FROM log WHERE id = 1",
        "DELETE FROM log WHERE id = (SELECT max(id) FROM log)",
        "DELETE FROM log",
    ],
)
def test_tampering_shows_even_after_more_entries(office, cli, tampering):
    assert cli("log", "verify").status == 0
    office.store.db.query(tampering)
    office.store.log.append(Entry("door", outcome="exit button"))
    assert "has been altered" in cli("log", "verify").err


@given(st.text(), st.floats())
def test_any_entry_verifies_and_stays_text_in_a_spreadsheet(office, text, score):
    office.store.log.append(Entry("attempt", "=1+1", score=score, detail=text))
    office.store.log.verify()
    newest = next(
        csv.DictReader(
            io.StringIO("".join(as_csv(office.store.db, office.store.log.matching(Filter(kind="attempt")))), newline="")
        )
    )
    assert newest["person"] == "'=1+1" and newest["detail"] in (text, f"'{text}")


def test_retention_needs_real_time_to_pass(office):
    count = office.store.log.verify()[0]
    office.store.db.wall = lambda: time.time() + 100 * DAY
    office.store.log.prune(90)
    assert office.store.log.verify()[0] == count
    office.store.db.set("uptime", 100.0 * DAY)
    office.store.log.append(Entry("door"))
    office.store.log.prune(90)
    assert office.store.log.verify()[0] == len(office.store.log.read(Filter(since=time.time() + DAY))) == 1


@pytest.mark.parametrize("forged", ["time = 0, uptime = -1e9", "time = 'long ago'"])
def test_pruning_checks_a_row_before_it_believes_its_age(office, cli, forged):
    log, count = office.store.log, office.store.log.verify().entries
    office.store.db.query(f"UPDATE log SET {forged} WHERE id <= 3")
    log.prune(90)
    assert "altered at entry 1" in cli("log", "verify").err and len(log.read(Filter())) == count
    assert cli("log", "show").status == 0 and "3 of the entries 1 to 3" in cli("log", "mark-breaks").out
    log.prune(90)
    assert "had a break" in cli("log", "verify").out and len(log.read(Filter())) == count - 2


def test_a_marked_row_cannot_be_altered_again(office, cli):
    office.store.db.query("UPDATE log SET detail = 'first' WHERE id = 2")
    assert cli("log", "mark-breaks").status == cli("log", "verify").status == 0
    office.store.db.query("UPDATE log SET detail = 'second' WHERE id = 2")
    assert "altered at entry 2" in cli("log", "verify").err


def test_a_further_column_leaves_the_log_verified(office, monkeypatch):
    office.store.db.query("ALTER TABLE log ADD zone TEXT")
    monkeypatch.setattr(audit, "_NAMES", [*audit._NAMES, "zone"])
    monkeypatch.setattr(audit, "_COLUMNS", f"{audit._COLUMNS}, zone")
    assert office.store.log.verify().entries
    office.store.db.query("UPDATE log SET zone = 'back' WHERE id = 1")
    with pytest.raises(StoreError, match="altered"):
        office.store.log.verify()


def test_an_export_is_private_and_any_count_is_taken(cli, tmp_path):
    (tmp_path / "log.csv").touch(0o644)
    assert cli("log", "export", "--out", tmp_path / "log.csv").status == 0
    assert (tmp_path / "log.csv").stat().st_mode & 0o077 == 0 and "ada" in (tmp_path / "log.csv").read_text()
    assert cli("log", "show", "--last", "9" * 20).out == cli("log", "show").out != ""


@pytest.mark.parametrize(
    "command", ["people list", "people backup B", "people disable ada", "log verify", "bundle show", "bundle rollback"]
)
def test_only_commands_that_add_something_make_a_store(refuses, tmp_path, command):
    words = [tmp_path / "backup" if word == "B" else word for word in command.split()]
    assert "there is no door" in refuses(*words, "--state", tmp_path / "mistyped") and not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("loss", "cause"), [(lambda path: path.write_bytes(b""), "is empty"), (Path.unlink, "is missing")]
)
def test_a_lost_database_is_never_replaced_by_a_new_one(office, cli, loss, cause):
    loss(office.folder.database)
    before = on_disk(office)
    assert cause in cli("people", "add", "ed").err and on_disk(office) == before


def test_only_those_who_agreed_are_exported_and_train_takes_them(office, cli, facelatch, orl, tmp_path):
    office.roster.update("ada", Changes(consent="form 1", training=True))
    office.roster.update("bo", Changes(consent="form 2", training=False))
    assert "wrote 1 people" in cli("people", "export", tmp_path / "site").out
    result = facelatch(
        "train", orl, tmp_path / "site", "--experts", "pca-gray", "--false-accept", "5%", "--out", tmp_path / "run"
    )
    assert result.status == 0 and "of 21 people" in result.out


@pytest.fixture
def signed(cli, facelatch, gmm_run, tmp_path):
    for name in ("ours", "theirs"):
        assert facelatch("bundle", "keygen", tmp_path / name).status == 0
        assert facelatch("export", gmm_run, "--sign", tmp_path / name, "--out", tmp_path / f"{name}.bundle").status == 0
    assert "no key is trusted" in cli("bundle", "install", tmp_path / "ours.bundle").err
    assert cli("bundle", "trust", tmp_path / "ours.pub").status == 0
    return tmp_path / "ours.bundle"


def test_only_a_bundle_of_the_trusted_key_installs(office, cli, signed, demo):
    assert "not signed by the key" in cli("bundle", "install", signed.with_name("theirs.bundle")).err
    assert "is not signed:" in cli("bundle", "install", demo.folder / "demo.bundle").err
    assert office.store.bundles.names() == ("starter", None)


def test_install_rebuilds_every_template_and_rollback_undoes_it(office, cli, signed, orl):
    assert "rebuilt the templates of 4 people" in cli("bundle", "install", signed).out
    assert "gmm" in office.store.bundles.current().manifest.experts and not office.store.faces.lacking(
        office.store.bundles.current().model
    )
    verifier = Verifier(office.store.bundles.current())
    for name in (person.id for person in office.people()):
        stored = office.store.faces.template(name, verifier.bundle.model)
        assert stored == pytest.approx(verifier.matcher.rebuild(office.store.faces.regions(name)), abs=1e-4)
    assert cli("enroll", "ed", orl / "s9/1.pgm").status == 0
    assert (
        "rebuilt the templates of 1 people" in cli("bundle", "rollback").out
        and office.store.bundles.names()[0] == "starter"
    )
    assert cli("verify", "ed", orl / "s9/1.pgm").status == 0


def test_a_full_disk_loses_nothing(office, photo):
    ada = office.roster.need("ada").id
    before = office.store.faces.regions(ada)[0].pixels
    office.store.db.query(f"PRAGMA max_page_count = {office.store.db.value('PRAGMA page_count')}")
    with pytest.raises(StoreError, match="full"):
        office.enroll("ada", [photo(5, n) for n in (1, 2, 3, 4)])
    written = office.store.log.verify()[0]
    with pytest.raises(StoreError, match="full"):
        while True:
            office.store.log.append(Entry("door", detail="x" * 500))
            written += 1
    with Site.open(office.folder.path) as again:
        assert again.store.log.verify()[0] == written and (again.store.faces.regions(ada)[0].pixels == before).all()
