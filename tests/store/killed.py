"""Run by test_kills.py: forks a writer again and again, kills it at a random moment, and checks the store."""

import os
import random
import signal
import sys
import time
from collections import Counter
from itertools import count
from pathlib import Path

from edge import Site, load_photo
from edge.access.entries import Entry
from edge.site.enrolment import Request
from edge.site.installer import Installer
from edge.store.log_filter import Filter

state, picture, *bundles = map(Path, sys.argv[1:])
Installer._shortcomings = lambda *_: ""  # the comparison writes nothing, and most kills would land in it


def write(turn, acknowledge):
    with Site.open(state) as office:
        sample = office.models.verifier().analyze(load_photo(picture))
        acknowledge("ready -")
        for step in count():
            token = f"{turn}.{step}"
            if turn % 3 == 0:
                office.enrolment.enroll(Request(f"person {step % 5}", consent=token, force=True), [sample])
            elif turn % 3 == 1:
                office.store.log.append(Entry("door", detail=token))
            else:
                office.installer.install(bundles[step % 2])
                token = office.store.bundles.names()[0]
            acknowledge(f"{('person', 'door', 'bundle')[turn % 3]} {token}")


random.seed(0)
totals = Counter()
for turn in range(90):
    reading, writing = os.pipe()
    if not (child := os.fork()):
        try:
            write(turn, lambda line, pipe=writing: os.write(pipe, f"{line}\n".encode()))
        finally:
            os._exit(1)
    os.close(writing)
    with os.fdopen(reading) as pipe:
        assert pipe.readline() == "ready -\n"
        first = [pipe.readline()] if turn < 3 else []  # so that each kind is done once, however slow the machine
        time.sleep(random.uniform(0, 0.25 if turn % 3 == 2 else 0.05))
        os.kill(child, signal.SIGKILL)
        assert os.waitpid(child, 0)[1] == signal.SIGKILL, "the writer failed by itself"
        acknowledged = [line.split() for line in (*first, *pipe)]
    totals.update(kind for kind, _ in acknowledged)
    with Site.open(state) as office:
        assert office.store.db.value("PRAGMA integrity_check") == "ok" and office.store.log.verify()
        logged = [each.entry for each in office.store.log.read(Filter(), limit=10**6)]
        assert {token for _, token in acknowledged} <= {each.detail or each.bundle for each in logged}
        assert sum(each.outcome == "installed" for each in logged) >= totals["bundle"]
        assert office.store.bundles.names()[0] == next(
            (e.bundle for e in logged if e.kind == "bundle" and e.bundle), "starter"
        )
        assert not office.store.faces.lacking(office.store.bundles.current().model)
        for person in office.roster.listed("person"):
            newest = next(each.detail for each in logged if each.person == person.name)
            assert person.consent.note == newest and office.store.faces.regions(person.id)
print(*(totals[kind] for kind in ("person", "door", "bundle")))
