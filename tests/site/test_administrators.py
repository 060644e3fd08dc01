import io

import pytest

from edge import Site
from edge.access.administrator import Role
from edge.site.restore import restore

FIRST, SECOND = "the first password", "the second password"


@pytest.fixture
def typing(monkeypatch, cli):
    def run(password, *arguments):
        monkeypatch.setattr("sys.stdin", io.StringIO(f"{password}\n"))
        return cli(*arguments)

    return run


def test_administrators_are_added_changed_listed_and_removed(typing, cli, office):
    assert cli("admin", "list").out == "there are no administrators\n"
    assert typing(FIRST, "admin", "add", "Dana", "--role", "desk").status == typing(FIRST, "password").status == 0
    assert cli("admin", "list").out == "(no name): admin\nDana: desk\n"
    assert typing(SECOND, "admin", "password", "dana").status == cli("admin", "role", "DANA", "admin").status == 0
    assert office.administrators.authenticate("Dana", SECOND).role == Role.ADMIN
    assert not office.administrators.authenticate("Dana", FIRST) and office.administrators.authenticate("", FIRST)
    assert SECOND.encode() not in office.folder.database.read_bytes()
    assert cli("admin", "remove", "dana").status == cli("admin", "remove", "").status == 0
    assert office.administrators.all() == []


def test_mistakes_are_named(typing, cli, office):
    office.administrators.add("Dana", Role.DESK, FIRST)
    office.administrators.set_password(FIRST)
    before = office.administrators.all()
    assert "exists already" in typing(SECOND, "admin", "add", " dana", "--role", "admin").err
    assert "10 to 200" in typing("short", "admin", "add", "Ari", "--role", "admin").err
    for name in ("", " ", "\u200b"):
        assert "name needs" in typing(SECOND, "admin", "add", name, "--role", "desk").err
    for name in ("Ari", "\udcff"):
        assert "no administrator" in cli("admin", "remove", name).err
    assert "always an admin" in cli("admin", "role", "", "desk").err
    assert office.administrators.all() == before


def test_a_record_that_was_given_another_role_is_no_administrator(office):
    office.administrators.add("Dana", Role.DESK, FIRST)
    office.store.db.query("""UPDATE administrators SET record = replace(record, '"desk"', '"admin"')""")
    assert office.administrators.authenticate("Dana", FIRST) is None


@pytest.mark.parametrize("how", ["merged", "wholly", "after a loss"])
def test_no_restore_brings_back_an_administrator_a_role_or_a_password(cli, office, tmp_path, how):
    administrators = office.administrators
    administrators.set_password(FIRST)
    for name in ("removed", "demoted", "changed"):
        administrators.add(name, Role.ADMIN, FIRST)
    cli("people", "backup", tmp_path / "backup")
    administrators.remove("removed")
    administrators.set_role("demoted", Role.DESK)
    for name in ("", "changed"):
        administrators.set_password(SECOND, name)
    administrators.add("later", Role.DESK, FIRST)
    expected = [] if how == "after a loss" else administrators.all()
    if how == "after a loss":
        office.folder.database.unlink()
    restored = cli("people", "restore", tmp_path / "backup", *(["--wholly"] if how == "wholly" else []))
    office.follow_restore()
    assert "the administrator removed: no restore" in restored.out and administrators.all() == expected
    assert bool(administrators.authenticate("changed", SECOND)) == bool(expected)


def test_a_new_door_is_told_to_set_its_password_after_a_restore(cli, office, tmp_path):
    cli("people", "backup", tmp_path / "backup")
    with Site.open(tmp_path / "new") as new:
        new.administrators.set_password(SECOND)
        restored = restore(tmp_path / "backup", new.folder.path, office.folder.key)
        new.follow_restore()
        assert "facelatch password" in restored.held_back[0] and new.administrators.all() == []
