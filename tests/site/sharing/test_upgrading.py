"""A site that the release of format 2 made and still partly runs, with a real server."""

import json

import pytest

from edge import Site
from edge.site.sharing.membership import ownership_of
from edge.store.log_filter import Filter

pytestmark = pytest.mark.slow


@pytest.fixture
def site(released_format_2, facelatch, server, orl, tmp_path):
    """Runs a command on the office, front or back, with the release that each has in `site.upgraded`."""

    def run(name, *arguments):
        arguments = (*arguments, "--state", tmp_path / name)
        if name not in run.upgraded:
            return released_format_2(*arguments)
        result = facelatch(*arguments)
        assert result.status != 2, result
        return result.out

    run.upgraded = set()
    run.sync = lambda *names: [run(name, "site", "sync") for name in names]
    run.states = lambda name: {
        each["name"]: each["state"] for each in json.loads(run(name, "people", "list", "--json"))
    }
    run("office", "site", "init", "--server", server.url, "--name", "office")
    run("office", "schedule", "set", "members", "daily 00:00-24:00")
    rows = [
        f"{name},{orl}/s{face}/1.pgm,form,members" for name, face in (("ada", 5), ("bo", 12), ("cy", 21), ("di", 30))
    ]
    (tmp_path / "list.csv").write_text("\n".join(["name,photo,consent,schedule", *rows]))
    run("office", "people", "import", tmp_path / "list.csv")
    for door in ("front", "back"):
        run("office", "site", "invite", door, "--out", tmp_path / f"{door}.invitation")
        run(door, "site", "join", tmp_path / f"{door}.invitation")
    run.sync("office", "front", "back")
    return run


def disabled(site, door):
    return [name for name, state in site.states(door).items() if state != "active"]


def test_doors_first_and_revocations_arrive_throughout(site, tmp_path):
    site("office", "people", "backup", tmp_path / "backup")
    barred = []
    for machine, person in (("front", "ada"), ("back", "bo"), ("office", "cy")):
        site.upgraded.add(machine)
        site("office", "people", "disable", person)
        barred.append(person)
        site.sync("office", "front", "back")
        assert disabled(site, "front") == disabled(site, "back") == barred
    assert site.sync("office")[0].count("has the latest change") == 2
    site("office", "people", "restore", tmp_path / "backup", "--wholly")
    site.sync("office", "front", "office")
    assert disabled(site, "office") == disabled(site, "front") == barred
    with Site.open(tmp_path / "office") as office, Site.open(tmp_path / "front") as front:
        assert ownership_of(office.store).rivals == []
        assert front.store.log.read(Filter(outcome="record refused")) == []


def test_an_owner_that_goes_first_names_the_doors_to_upgrade_and_they_gain_nothing(site):
    site.upgraded.add("office")
    site("office", "people", "disable", "ada")
    site("office", "people", "set", "bo", "--doors", "back")
    site("office", "people", "erase", "cy")
    site.sync("office", "front", "back")
    assert site.states("front") == {"ada": "disabled", "di": "active"}
    site("office", "schedule", "set", "members", "closed")
    site.upgraded.add("back")
    site.sync("office", "front", "back", "office")
    assert disabled(site, "front") == ["ada", "di"] and disabled(site, "back") == ["ada", "bo", "di"]
    doors = json.loads(site("office", "site", "status", "--json"))
    assert [(each["latest"], "upgrade it" in "".join(each["faults"])) for each in doors] == [
        (True, True),
        (True, False),
    ]
