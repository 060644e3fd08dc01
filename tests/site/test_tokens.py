import pytest

from edge.access.token import Scope
from edge.store.log_filter import Filter


def test_a_token_is_shown_once_kept_as_a_hash_and_revoked_by_name(cli, office):
    secret = cli("token", "add", "crm").out.split()[-1]
    narrow = cli("token", "add", "desk", "--scope", "unlock,health", "--scope", "log").out.split()[-1]
    assert set(Scope) - set(office.tokens.authenticate(secret).scopes) == {Scope.UNLOCK, Scope.DOORS, Scope.ALERTS}
    assert office.tokens.authenticate(narrow).scopes == (Scope.LOG, Scope.HEALTH, Scope.UNLOCK)
    assert secret[-16:].encode() not in office.folder.database.read_bytes()
    assert cli("token", "list").out.endswith(": log health unlock\n")
    assert cli("token", "revoke", "CRM").status == 0
    assert office.tokens.authenticate(secret) is None and office.tokens.authenticate(narrow)
    assert [each.entry.outcome for each in office.store.log.matching(Filter(kind="token"))] == [
        "revoked",
        *["added"] * 2,
    ]


def test_mistakes_are_named(cli, office):
    secret = office.tokens.add("crm")
    assert "exists already" in cli("token", "add", "Crm").err
    for scope in ("all", ""):
        assert "people:read" in cli("token", "add", "other", "--scope", scope).err
    refused = cli("token", "revoke", secret)
    assert refused.status == 2 and secret not in refused.err and len(office.tokens.all()) == 1


def test_a_record_that_was_given_another_scope_is_no_token(office):
    secret = office.tokens.add("crm", [Scope.LOG])
    office.store.db.query("""UPDATE tokens SET record = replace(record, '"log"', '"unlock"')""")
    assert office.tokens.authenticate(secret) is None


@pytest.mark.parametrize("how", ["merged", "wholly", "after a loss"])
def test_no_restore_brings_back_a_revoked_token(cli, office, tmp_path, how):
    secrets = {name: office.tokens.add(name) for name in ("revoked", "kept")}
    cli("people", "backup", tmp_path / "backup")
    office.tokens.revoke("revoked")
    secrets["later"] = office.tokens.add("later")
    if how == "after a loss":
        office.folder.database.unlink()
    assert cli("people", "restore", tmp_path / "backup", *(["--wholly"] if how == "wholly" else [])).status == 0
    office.follow_restore()
    valid = {name for name, secret in secrets.items() if office.tokens.authenticate(secret)}
    assert valid == (set() if how == "after a loss" else {"kept", "later"})
