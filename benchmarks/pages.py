"""Times the admin pages over loopback, with 10,000 people and a million log entries spread over 90 days."""

import argparse
import random
import statistics
import time
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx2

from benchmarks.door import PASSWORD, populate
from edge.access.entries import Entry
from edge.access.events import Event, Kind
from edge.bundle.reader import Bundle
from edge.config import Config, ScreenSettings
from edge.dates import day_of
from edge.site.changes import Changes
from edge.site.site import Site
from edge.store.audit import DAY
from edge.web.host import Host
from edge.web.server import Server

_PEOPLE, _ENTRIES, _DAYS, _ROUNDS = 10_000, 1_000_000, 90, 9
_FIRST = ("Émile", "Ольга", "Jörg", "Søren", "Anna", "Li", "María", "Noor", "Kwame", "Yuki")
_LAST = ("Zola", "Иванова", "Müller", "Hansen", "Smith", "Wei", "García", "Haddad", "Mensah", "Sato")


def _fill(site: Site) -> str:
    """Returns the id of somebody who comes every hundredth time."""
    rng, began = random.Random(0), time.time() - _DAYS * DAY
    with site.store.db.transaction():
        site.store.db.wall = lambda: began
        people = []
        for number, person in enumerate(site.store.people.everyone()):
            name = f"{rng.choice(_FIRST)} {rng.choice(_LAST)} {number}"
            people.append(site.roster.update(person.id, Changes(name=name, badges=[f"{rng.getrandbits(40):010x}"])))
        for number in range(_ENTRIES):
            began += _DAYS * DAY / _ENTRIES
            person, outcome = rng.choice(people) if number % 100 else people[0], "accept" if number % 30 else "reject"
            site.store.log.append(
                Entry(Kind.ATTEMPT, person.name, Event(outcome), None, 7.0, 1.0, 1, person_id=person.id)
            )
            if number % 100 == 1:
                site.store.log.append(Entry(Kind.DOOR, person.name, Event.PANEL_DENIED, person_id=person.id))
            if number % 10 == 0:
                site.store.log.append(
                    Entry(Kind.PERSON, person.name, Event.RENAMED, person_id=person.id, actor="token crm")
                )
            if number % 100 == 0:
                site.store.health.add({"seconds": 0.01, "hint too dark": 1})
    return people[0].id


def _paths(person: str) -> list[str]:
    long_ago, lately = (day_of(time.time() - days * DAY) for days in (80, 10))
    searches = ("a", "muller", "zola emile 77", "a3:f2", "nobody")
    filters = (
        *(f"person={each}" for each in (person, *searches)),
        "outcome=reject",
        "outcome=let in",
        "outcome=turned away",
        f"outcome=turned away&until={long_ago}",
        f"person={person}&outcome=turned away",
        "person=muller&outcome=let in",
        "actor=crm",
        "actor=crm&outcome=let in",
        "actor=crm&person=nobody",
        "door=gone&outcome=let in",
        "outcome=forced open",
        "outcome=accept&kind=verify",
        "person=a&outcome=locked out",
        "person=muller&outcome=reject",
        f"person={person}&outcome=locked out",
        f"since={long_ago}&until={lately}",
        f"since={long_ago}&since_time=14:00&until={long_ago}&until_time=15:00",
        f"person=muller&until={long_ago}",
        "until=2020-01-01",
        "before=20000",
    )
    others = "", "/people", "/people?start=9900", f"/person?id={person}", "/enrol", "/schedules", "/health", "/log"
    return [*others, "/reliability", *(f"/people?q={each}" for each in searches), *(f"/log?{each}" for each in filters)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bundle", type=Path)
    parser.add_argument("photo", type=Path)
    args = parser.parse_args()
    with TemporaryDirectory() as name:
        host = Host(Path(name), Config(screen=ScreenSettings(port=0)), bundle := Bundle.read(args.bundle))
        populate(host.state, bundle, args.photo, _PEOPLE)
        with Site(host.state, host.config) as site:
            site.store.db.query("DELETE FROM log")  # its entries are of today, and the others are to come before
            site.store.log.begin()
            person = _fill(site)
        with closing(Server(host)) as server, httpx2.Client(base_url=server.listen_locally(), trust_env=False) as admin:
            admin.post("/admin/sign-in", data={"password": PASSWORD})
            print("median ms, slowest ms")
            for path in _paths(person):
                answers = [admin.get(f"/admin{path}").raise_for_status() for _ in range(_ROUNDS)]
                times = [1000 * each.elapsed.total_seconds() for each in answers]
                print(f"{statistics.median(times):6.1f} {max(times):6.1f}  /admin{path}", flush=True)


if __name__ == "__main__":
    main()
