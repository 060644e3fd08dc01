import time

import pytest
from msgspec.structs import replace

from edge.config import BackupSettings
from edge.site.backup import back_up
from edge.site.nightly import back_up_if_due, last_backup, nightly_backups
from edge.store.audit import DAY
from edge.store.keys import Keys


@pytest.fixture
def night(office):
    """Looks at that hour, that many days from today."""

    def look(days, hour=3):
        moment = time.mktime((*time.localtime(time.time() + days * DAY)[:3], hour, 30, 0, 0, 0, -1))
        office.store.db.wall = lambda: moment
        back_up_if_due(office)

    return look


def test_one_is_made_each_night_a_week_of_them_is_kept_and_each_restores(office, night, cli, facelatch, tmp_path):
    night(1, hour=2)
    assert nightly_backups(office) == [] and last_backup(office.store) == (None, None)
    for days in range(1, 10):
        night(days)
        night(days, hour=15)
    kept = nightly_backups(office)
    assert len(kept) == 7 and last_backup(office.store).time > time.time() + 8 * DAY
    new = "--state", tmp_path / "new"
    facelatch("people", "restore", kept[0], "--key", office.folder.key, *new)
    assert "ada" in facelatch("people", "list", *new).out
    assert "hold them for 7 more nights" in cli("people", "erase", "ada").out


def test_a_failure_is_a_fault_until_the_next_backup_and_costs_no_older_one(office, night, tmp_path):
    office.config = replace(office.config, backups=BackupSettings(folder=str(tmp_path / "stick"), keep=1))
    night(1)
    assert "stick" in last_backup(office.store).failure
    (tmp_path / "stick").mkdir()
    night(1, hour=4)
    made = nightly_backups(office)
    assert last_backup(office.store).faults == [] and len(made) == 1
    office.folder.key.write_bytes(b"")
    night(2)
    assert "key" in last_backup(office.store).failure and nightly_backups(office) == made


def test_a_store_that_cannot_be_written_is_backed_up_to_another_disk(office, facelatch, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TMPDIR", str(tmp_path / "a full disk"))
        office.store.db.connect(office.folder.database, "mode=ro")
        back_up(office.store, Keys.read(office.folder.key), tmp_path / "backup")
    new = "--state", tmp_path / "new"
    facelatch("people", "restore", tmp_path / "backup", "--key", office.folder.key, *new)
    assert "ada" in facelatch("people", "list", *new).out
