"""Over real sockets: beside a door, and under `facelatch serve`."""

import json
import re
import ssl
import subprocess
import sys
from contextlib import closing, contextmanager

import httpx2
import msgspec
import pytest

from edge.config import Config
from edge.door.machine import Phase
from edge.store.log_filter import Filter
from edge.web.api import API, door, limits
from edge.web.host import Host
from edge.web.server import Server

ALLOWED = {"seconds": 1, "remote_unlock": True}


@pytest.fixture
def connect(bearer):
    headers = bearer("desk")
    return lambda address, **more: httpx2.Client(base_url=address + API, headers=headers, trust_env=False, **more)


@pytest.fixture
def serving(office, connect):
    @contextmanager
    def serve(**settings):
        host = Host(office.folder.path, msgspec.convert({"screen": {"port": 0}, **settings}, Config))
        with closing(Server(host)) as server, connect(server.listen_locally()) as api:
            yield api

    return serve


def last_entry(office):
    entry = office.store.log.read(Filter(), limit=1)[0].entry
    return entry.outcome, entry.actor


def test_a_door_opens_from_afar_and_not_late_after_it_was_busy(open_site, connect, office, eventually, monkeypatch):
    with open_site(lock=ALLOWED) as site, connect(site.url) as api:
        assert api.post("/door/unlock").json() == {"seconds": 1}
        assert api.get("/health").json()["door"] == {
            "phase": "open",
            "unlocked": True,
            "open": False,
            "alarm": None,
            "mode": "normal",
        }
        assert last_entry(office) == ("remote unlock", "token desk")
        monkeypatch.setattr(door, "WAIT_SECONDS", 0.01)
        assert api.post("/door/unlock").json()["error"] == "busy"
        eventually(site.kiosk.requests.empty)
        taken_at = site.kiosk.feed.now()
        eventually(lambda: site.kiosk.stepped_at > taken_at)
        assert (site.kiosk.state.phase, last_entry(office)) == (Phase.IDLE, ("remote unlock refused", "token desk"))


def test_remote_unlock_is_off_by_default_and_under_serve(site, connect, serving, office, refusal):
    with connect(site.url) as api:
        assert refusal(api.post("/door/unlock")) == (403, "unlock_off")
    with serving(lock=ALLOWED) as api:
        assert refusal(api.post("/door/unlock")) == (409, "no_door")
    assert not site.kiosk.doorway.status.unlocked and last_entry(office) == ("remote unlock refused", "token desk")


def test_a_stream_is_live_resumes_and_ends_with_its_token(serving, office, monkeypatch, eventually, refusal):
    def events(response):
        lines = filter(None, (line.partition(": ")[2] for line in response.iter_lines() if not line.startswith(":")))
        return ((number, json.loads(data)["person"]) for number, data in zip(lines, lines, strict=True))

    monkeypatch.setattr(limits, "MAX_STREAMS", 1)
    with serving() as api:
        with api.stream("GET", "/log/stream") as response:
            assert refusal(api.get("/log/stream")) == (429, "too_many")
            office.disable("ada")
            number, person = next(events(response))
            assert person == "ada"
        office.disable("bo")
        eventually(lambda: api.get("/log/stream?follow=false").is_success)
        with api.stream("GET", "/log/stream", headers={"last-event-id": number}) as response:
            resumed = events(response)
            assert next(resumed) == (str(int(number) + 1), "bo")
            office.tokens.revoke("desk")
            office.disable("cy")
            assert list(resumed) == []


def test_the_admin_pages_work_without_a_door(serving, office):
    office.administrators.set_password("correct horse battery")
    with serving() as api, httpx2.Client(base_url=api.base_url.join("/"), trust_env=False) as pages:
        assert pages.get("/").headers["location"] == "/admin"
        pages.post("/admin/sign-in", data={"password": "correct horse battery"})
        for path in ("", "/enrol", "/people", "/current", "/log", "/log.csv", "/reliability"):
            assert pages.get(f"/admin{path}").status_code == 200, path
        health = pages.get("/admin/health").text
        assert "no camera and no lock" in health
        form = {
            "name": "Eve",
            "consent": "on",
            "source": "camera",
            "csrf": re.search(r'"csrf" value="(.+?)"', pages.get("/admin/enrol").text)[1],
        }
        assert "there is no camera" in pages.post("/admin/enrol", data=form).text


def test_serve_runs_beside_a_door_that_has_the_remote_port(open_site, connect, office, certificate, refuses, tmp_path):
    remote = {"address": "127.0.0.1", "names": ["localhost"], "certificate": str(certificate.crt), "port": 0}
    remote["key"] = str(certificate.key)
    with open_site(remote_admin=remote) as site:
        with connect(site.addresses[1], verify=ssl.create_default_context(cafile=certificate.crt)) as api:
            assert api.get("/health").json()["door"]["phase"] == "idle"
        remote["port"] = int(site.addresses[1].rpartition(":")[2])
        config = tmp_path / "kiosk.toml"
        config.write_text("[remote_admin]\n" + "".join(f"{k} = {json.dumps(v)}\n" for k, v in remote.items()))
        arguments = ["serve", "--state", office.folder.path, "--config", config, "--port"]
        assert "cannot listen" in refuses(*arguments, site.kiosk.config.screen.port)
        assert "65535" in refuses(*arguments, 65536)
        command = [sys.executable, "-c", "from edge.cli.main import start; exit(start())", *arguments, "0"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
            try:
                with connect(process.stdout.readline().split()[-1].removesuffix("/admin")) as api:
                    assert api.post("/people", json={"name": "Eve"}).status_code == 201
            finally:
                process.terminate()
            assert (process.wait(), process.stderr.read().partition(":")[0]) == (0, "remote_admin is off")


def test_a_door_imports_fastapi_only_when_its_api_is_called():
    program = "import sys, edge.cli.run, edge.cli.verify, edge.web.server; exit('pydantic' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0
