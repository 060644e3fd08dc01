"""With a real server and real processes."""

import os
import random
import subprocess
import sys
import time
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

from benchmarks.nats_server import NatsServer
from benchmarks.slow_link import SlowLink
from edge.site.changes import Changes
from edge.site.sharing import records
from edge.site.sharing.background import keeping_in_step
from edge.site.sharing.overview import standing_of
from edge.store.log_filter import Filter

ROOT = Path(__file__).parents[3]
FACELATCH = sys.executable, "-c", "from edge.cli.main import start; raise SystemExit(start())"
ROUNDS = int(os.environ.get("KILLS", "9"))


class Process:
    def __init__(self, machine, *arguments):
        self._command = [*FACELATCH, *arguments, "--state", machine.site.folder.path]
        self.start()

    def start(self):
        self._process = subprocess.Popen(
            self._command, cwd=ROOT, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )

    def close(self):
        self._process.kill()
        self._process.communicate()

    def claim(self, badge):
        print(badge, file=self._process.stdin, flush=True)

    def verdict(self):
        return next(
            line.strip()
            for line in self._process.stdout
            if line.startswith(("welcome", "denied", "out of", "locked out"))
        )


@pytest.fixture
def frames(orl, tmp_path):
    (folder := tmp_path / "frames").mkdir()
    for number in range(3 * ROUNDS + 20):
        (folder / f"{number}.pgm").symlink_to(orl / "s5/1.pgm")
    return folder


@pytest.mark.slow
def test_kills_at_random_moments_lose_nothing_and_stop_no_door(owner, add_door, server, frames, eventually):
    doors, rng = [add_door(name) for name in ("front", "back", "side")], random.Random(0)
    with ExitStack() as stack:
        office = stack.enter_context(closing(Process(owner, "serve", "--port", "0")))
        running = [stack.enter_context(closing(Process(door, "run", "--source", frames))) for door in doors]
        for number in range(ROUNDS):
            victim = (server, office, rng.choice(running))[number % 3]
            owner.site.roster.add(f"new {number}", Changes(badges=[f"9{number}"]))
            owner.site.roster.set_disabled(rng.choice(["bo", "cy"]), rng.random() < 0.5)
            if number % 4 == 3:
                owner.site.erase(f"new {number - 2}")
            for each in running:
                each.claim("1001")
            time.sleep(rng.uniform(0, 0.3))
            victim.close()
            assert {each.verdict() for each in running if each is not victim} == {"welcome"}
            victim.start()
            if victim is server:
                time.sleep(1.2)  # until they have connected again, so that the next kill meets exchanges
        for each in running:
            each.claim("1001")
        assert {each.verdict() for each in running} == {"welcome"}
        owner.site.disable("ada")
        owner.site.erase("di")
        eventually(lambda: all(door.has_latest for door in standing_of(owner.site.store).doors))
        for door, name in zip(doors, ("front", "back", "side"), strict=True):
            assert door.site.people() == owner.site.people()
            eventually(lambda door=door, name=name: len(owner.logged(door=name)) >= door.site.store.log.newest)
            theirs = [(each.id, each.time, each.entry.outcome) for each in door.site.store.log.matching(Filter())]
            ours = owner.site.store.log.matching(Filter(door=name))
            assert [(each.entry.door_entry, each.time, each.entry.outcome) for each in ours] == theirs
            assert door.site.store.log.verify().breaks == door.logged(outcome="record refused") == []
        for each in running:
            each.claim("1001")
        assert {each.verdict() for each in running} == {"denied"}


def test_the_installer_s_server_takes_tls_and_gives_a_door_no_way_to_write(server, machine, sync, photo, tmp_path):
    """Into a staging folder, with stand-ins for the programs that change the machine."""
    (programs := tmp_path / "programs").mkdir()
    for name, body in (dict.fromkeys(["apt-get", "chown", "systemctl"], "") | {"id": "echo 0"}).items():
        (programs / name).write_text(f"#!/bin/sh\n{body}\n")
        (programs / name).chmod(0o755)
    environment = os.environ | {"DESTDIR": str(tmp_path / "root"), "PATH": f"{programs}:{os.environ['PATH']}"}
    folder = tmp_path / "root/etc/facelatch-server"

    def install(host):
        status = subprocess.run(
            [ROOT / "firmware_config/install-server.sh", host], env=environment, capture_output=True
        ).returncode
        return status, {path: path.read_bytes() for path in folder.iterdir()}

    def as_user(user):
        return "--user", user, "--password-file", folder / f"{user}.password"

    status, written = install("127.0.0.1")
    assert (status, written) == install("127.0.0.1") and (status, install("other.example")[0]) == (0, 2)
    with closing(NatsServer(tmp_path, "--config", folder / "nats-server.conf")) as secure:
        owner, front = machine("owner"), machine("front")
        init = "site", "init", "--server", f"tls://127.0.0.1:{secure.port}"
        assert "certificate" in owner.attempt(*init, *as_user("owner")).err
        assert "Authorization" in owner.attempt(*init, "--ca-file", folder / "server.crt").err
        owner(*init, "--ca-file", folder / "server.crt", *as_user("owner"))
        owner.site.enroll("ada", photo(5, 1))
        owner("site", "invite", "front", "--out", tmp_path / "invitation", *as_user("door"))
        assert written[folder / "owner.password"].strip() not in (tmp_path / "invitation").read_bytes()
        front("site", "join", tmp_path / "invitation")
        assert "has the latest change" in sync(owner, front, owner)[-1] and front.states == {"ada": "active"}
        owner("site", "server", *as_user("door"))
        assert (
            "permissions violation" in owner.attempt("people", "erase", "ada").err + owner.attempt("site", "sync").err
        )


def test_running_machines_mend_an_altered_record_at_once(owner, front, sync, bucket, eventually):
    owner("people", "badge", "ada", "2001")
    sync(owner)
    bucket({records.record_key(owner.site.store.shared.get(owner.site.roster.need("ada").id).address): b"altered"})
    with ExitStack() as stack:
        for each in (owner, front):
            stack.enter_context(keeping_in_step(each.site.folder.path, each.site.config))
        eventually(lambda: front.site.people() == owner.site.people())
    assert len(front.logged(outcome="record refused")) == 1


@pytest.mark.slow
def test_disablings_overtake_a_bundle_both_ways_over_slow_links(owner, front, server, recommended, eventually):
    def parts(machine):
        return sum(each.startswith(records.BUNDLE) for each in machine.site.store.shared.addresses().values())

    owner.site.installer.install_built(recommended.read_bytes(), force=True)
    for slow, person in ((owner, "ada"), (front, "bo")):
        with ExitStack() as stack:
            link = stack.enter_context(closing(SlowLink(server.port, 1e6)))
            slow("site", "server", "--server", link.server.url)
            for each in (owner, front):
                stack.enter_context(keeping_in_step(each.site.folder.path, each.site.config))
            eventually(lambda slow=slow: parts(slow))
            owner.site.disable(person)
            eventually(lambda person=person: front.states[person] == "disabled")
            assert front.site.store.bundles.names()[0] == "starter"
        slow("site", "server", "--server", server.url)
        slow("site", "sync")
    assert front.site.store.bundles.names()[0] == owner.site.store.bundles.names()[0] and not parts(front)
