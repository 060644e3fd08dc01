"""Run by test_migration.py: kills a migration, a backup or a restore at a random moment, and checks what is left."""

import os
import random
import shutil
import signal
import sys
import time
from itertools import cycle
from pathlib import Path

from edge import Site
from edge.access.entries import Entry
from edge.site.backup import back_up
from edge.site.checkup import findings_about_people
from edge.site.restore import restore
from edge.store.keys import Keys

made = Path(sys.argv[1])
work, scratch = made / "work", made / "scratch"
state = work / "state"
scratch.mkdir()
os.environ["TMPDIR"] = str(scratch)


def people(folder):
    with Site.open(folder) as site:
        assert site.store.db.value("PRAGMA integrity_check") == "ok" and not site.store.log.verify().breaks
        assert not any(each.grave for each in findings_about_people(site))
        return site.people()


def make_backup(folder, target):
    with Site.open(folder) as site:
        back_up(site.store, Keys.read(site.folder.key), target)


backed_up = people(shutil.copytree(made / "state", made / "later"))
make_backup(made / "later", made / "signed")
with Site.open(made / "later") as later, Site.open(made / "other") as other:
    later.erase("twin")
    other.roster.add("installer")
# The folder that it starts from, the work, and the people whom it must end with.
JOBS = [
    ("state", lambda: Site.open(state).close(), backed_up),
    ("later", lambda: make_backup(state, work / "backup"), people(made / "later")),
    ("later", lambda: restore(made / "signed", state), people(made / "later")),
    ("later", lambda: restore(made / "backup", state, wholly=True), backed_up),
    ("other", lambda: restore(made / "signed", state, made / "later/key"), backed_up),
]
BEFORE = {"state": backed_up, "later": people(made / "later"), "other": people(made / "other")}


def run(start, job, seconds):
    """Whether it was killed before it ended."""
    shutil.rmtree(work, ignore_errors=True)
    shutil.copytree(made / start, state)
    began = time.perf_counter()
    if not (child := os.fork()):
        job()
        os._exit(0)
    if seconds is not None:
        time.sleep(seconds)
        os.kill(child, signal.SIGKILL)
    status = os.waitpid(child, 0)[1]
    assert status in (0, signal.SIGKILL), "it failed by itself"
    return bool(status), time.perf_counter() - began


random.seed(0)
durations, kills = [min(run(start, job, None)[1] for _ in range(3)) for start, job, _ in JOBS], 0
for (start, job, after), seconds in cycle(zip(JOBS, durations, strict=True)):
    kills += run(start, job, random.uniform(0, 1.2 * seconds))[0]
    found = people(state)
    assert found in (BEFORE[start], after)
    with Site.open(state) as site:
        site.store.log.append(Entry("door"))  # SQLite leaves a journal that it never needed until the next write
    asides = list(state.glob("before-restore-*"))
    assert [people(each) for each in asides] == ([] if found == BEFORE[start] else [BEFORE[start]])
    assert {each.name for each in state.iterdir() if each not in asides} <= {"door.sqlite", "key", "trusted.pem"}
    assert {each.name for each in work.iterdir()} <= {"state", "backup"}
    assert not any(each.stat().st_size for each in scratch.iterdir())
    if (work / "backup").exists():
        restore(work / "backup", work / "check", state / "key")
        assert people(work / "check") == found
    if kills == 200:
        break
print(kills)
