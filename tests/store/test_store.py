import csv
import io
import sys
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge import Verifier
from edge.errors import StoreError
from edge.store.audit import DAY, Entry, Filter
from edge.store.state import Store


@pytest.fixture
def cli(facelatch, store):
    return lambda *arguments: facelatch(*arguments, "--state", store.db.state)


def on_disk(store):
    return b"".join(path.read_bytes() for path in store.db.state.iterdir())


def test_faces_are_encrypted_private_and_gone_once_erased(store, cli):
    model = store.bundles.current().model
    assert store.faces.template("ada", model).tobytes()[:32] not in on_disk(store) and b"PNG\r\n" not in on_disk(store)
    assert not any(path.stat().st_mode & 0o077 for path in (store.db.state, *store.db.state.iterdir()))
    query = "SELECT sealed FROM regions WHERE person = ?1 UNION SELECT sealed FROM templates WHERE person = ?1"
    pieces = [blob[i : i + 24] for (blob,) in store.db.query(query, "ada") for i in range(0, len(blob) - 24, 500)]
    assert sum(piece in on_disk(store) for piece in pieces) > 20
    assert cli("people", "erase", "ada").status == 0
    assert not any(piece in on_disk(store) for piece in pieces)


def test_one_persons_template_does_not_open_as_anothers(store, cli, orl):
    store.db.query(
        "UPDATE templates SET sealed = (SELECT sealed FROM templates WHERE person = 'bo') WHERE person = 'ada'"
    )
    result = cli("verify", "ada", orl / "s12/1.pgm")
    assert result.status == 2 and "damaged" in result.err


def test_a_lost_or_wrong_key_is_named_and_never_replaced(store, cli):
    (store.db.state / "key").write_bytes(bytes(32))
    assert "is not the key" in cli("people", "list").err
    (store.db.state / "key").unlink()
    assert "is missing" in cli("people", "list").err and not (store.db.state / "key").exists()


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
def test_tampering_shows_even_after_more_entries(store, cli, tampering):
    assert cli("log", "verify").status == 0
    store.db.query(tampering)
    store.log.append(Entry("door", outcome="exit button"))
    assert "has been altered" in cli("log", "verify").err


@given(st.text(), st.floats())
def test_any_entry_verifies_and_stays_text_in_a_spreadsheet(store, text, score):
    store.log.append(Entry("attempt", "=1+1", score=score, detail=text))
    store.log.verify()
    newest = next(csv.DictReader(io.StringIO("".join(store.log.as_csv(Filter(person="=1+1"))), newline="")))
    assert newest["person"] == "'=1+1" and newest["detail"] in (text, f"'{text}")


def test_retention_needs_real_time_to_pass(store):
    count = store.log.verify()[0]
    store.db.wall = lambda: time.time() + 100 * DAY
    store.log.prune(90)
    assert store.log.verify()[0] == count
    store.db.set("uptime", 100.0 * DAY)
    store.log.append(Entry("door"))
    store.log.prune(90)
    assert store.log.verify()[0] == len(store.log.read(Filter(since=time.time() + DAY))) == 1


def test_a_backup_restores_in_place_and_on_a_new_door(store, cli, facelatch, orl, tmp_path):
    assert cli("people", "backup", tmp_path / "backup").status == cli("people", "erase", "ada").status == 0
    (tmp_path / "junk").write_bytes((tmp_path / "backup").read_bytes()[:9000])
    assert "cannot restore" in cli("people", "restore", tmp_path / "junk").err
    assert cli("people", "restore", tmp_path / "backup").status == 0 and store.roster.get("ada")
    new = "--state", tmp_path / "new"
    assert "--key" in facelatch("people", "restore", tmp_path / "backup", *new).err
    assert facelatch("people", "add", "installer", *new).status == 0
    assert "is not the key" in facelatch("people", "restore", tmp_path / "backup", *new).err
    assert facelatch("people", "restore", tmp_path / "backup", "--key", store.db.state / "key", *new).status == 0
    assert facelatch("verify", "ada", orl / "s5/1.pgm", *new).status == facelatch("log", "verify", *new).status == 0


def test_only_those_who_agreed_are_exported_and_train_takes_them(store, cli, facelatch, orl, tmp_path):
    store.roster.set_consent("ada", "form 1", training=True)
    store.roster.set_consent("bo", "form 2", training=False)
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


def test_only_a_bundle_of_the_trusted_key_installs(store, cli, signed, demo):
    assert "not signed by the key" in cli("bundle", "install", signed.with_name("theirs.bundle")).err
    assert "is not signed:" in cli("bundle", "install", demo.folder / "demo.bundle").err
    assert store.bundles.names() == ("starter", None)


def test_install_rebuilds_every_template_and_rollback_undoes_it(store, cli, signed, orl):
    assert "rebuilt the templates of 4 people" in cli("bundle", "install", signed).out
    assert "gmm" in store.bundles.current().manifest.experts and not store.faces.lacking(store.bundles.current().model)
    verifier = Verifier(store.bundles.current())
    for name in ("ada", "bo", "cy", "di"):
        stored = store.faces.template(name, verifier.bundle.model)
        assert stored == pytest.approx(verifier.matcher.rebuild(store.faces.regions(name)), abs=1e-4)
    assert cli("enroll", "ed", orl / "s9/1.pgm").status == 0
    assert (
        "rebuilt the templates of 1 people" in cli("bundle", "rollback").out and store.bundles.names()[0] == "starter"
    )
    assert cli("verify", "ed", orl / "s9/1.pgm").status == 0


def test_a_full_disk_loses_nothing(store, photo):
    verifier, before = Verifier.load(gallery=store.faces), store.faces.regions("ada")[0].pixels
    store.db.query(f"PRAGMA max_page_count = {store.db.value('PRAGMA page_count')}")
    with pytest.raises(StoreError, match="full"):
        store.enroll(verifier, "ada", [verifier.analyze(photo(5, n)) for n in (2, 3, 4)])
    written = store.log.verify()[0]
    with pytest.raises(StoreError, match="full"):
        while True:
            store.log.append(Entry("door", detail="x" * 500))
            written += 1
    with Store(store.db.state) as again:
        assert again.log.verify()[0] == written and (again.faces.regions("ada")[0].pixels == before).all()


def test_a_backup_replaces_a_database_too_damaged_to_open(store, cli, tmp_path):
    assert cli("people", "backup", tmp_path / "backup").status == 0
    store.db.path.write_bytes(b"rubbish" * 999)
    assert cli("people", "restore", tmp_path / "backup").status == 0 and "ada" in cli("people", "list").out
