"""With a stand-in for a webhook, on loopback."""

import json
import logging
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from edge.access.entries import Entry
from edge.access.events import PICTURE, Event, Kind
from edge.site.alerts.alerter import Alerter
from edge.site.alerts.targets import faults_in_sending
from edge.site.sharing import joining
from edge.site.sharing.membership import changing, ownership_of
from edge.site.sharing.server_address import Server
from edge.store.audit import DAY

SECRET = "s3cr3t-t0ken"


@pytest.fixture
def hook():
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            message = json.loads(self.rfile.read(int(self.headers["content-length"])))["message"]
            server.heard += [message.rpartition(" (")[0]] * (server.status == 200)
            self.send_response(server.status)
            self.end_headers()

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.heard, server.status, server.url = [], 200, f"json://127.0.0.1:{server.server_port}/{SECRET}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def alerter(office, cli, hook):
    office.store.log.append(Entry(Kind.DOOR, outcome=Event.FORCED_OPEN, door="before there were alerts"))
    assert cli("alert", "add", hook.url).out == "added 1: JSON\n"
    return Alerter(office)


def happen(office, *events, **fields):
    for event in events:
        office.store.log.append(Entry(Kind.DOOR, outcome=event, **fields))


def test_each_fault_is_told_once_and_so_is_its_end(office, alerter, hook):
    happen(office, Event.IN_SERVICE, Event.OUT_OF_SERVICE, Event.OUT_OF_SERVICE, detail="rtsp://user:secret@camera")
    happen(office, Event.FORCED_OPEN, Event.EXIT_BUTTON, Event.CLOSED, Event.HELD_OPEN, door="back")
    happen(office, Event.IN_SERVICE, Event.IN_SERVICE)
    office.modes.lock_down()
    office.modes.release()
    for each in (alerter, alerter, Alerter(office)):
        each.step()
    assert hook.heard == [
        "The door is out of service",
        *(f"The door back {words}" for words in ("was forced open", "is closed again", "is being held open")),
        "The door is in service again",
        "A lockdown has begun",
        "The lockdown has ended",
    ]


def test_names_go_only_where_they_were_asked_for_and_a_flood_is_one_alert(office, alerter, hook, cli):
    cli("alert", "add", hook.url, "--names")
    ada = office.roster.need("ada")
    for _ in range(3):
        office.store.log.append(Entry(Kind.ATTEMPT, "ada", Event.REJECT, detail=PICTURE, person_id=ada.id))
    alerter.step()
    assert [each.rpartition("of a face")[2] for each in hook.heard] == ["", ": ada"]


def test_none_is_lost_while_the_service_is_down_or_over_a_restart_and_no_secret_is_shown(
    office, alerter, hook, cli, caplog, capfd
):
    caplog.set_level(logging.INFO)
    hook.status = 500
    happen(office, Event.FORCED_OPEN, Event.CLOSED)
    alerter.step()
    assert faults_in_sending(office.store) == ["alerts cannot be sent to number 1, JSON: 2 wait"]
    results = [cli("alert", *each) for each in (["test"], ["list"], ["add", f"nonsense://{SECRET}"])]
    assert [each.status for each in results] == [1, 0, 2]
    happen(office, Event.LOCKOUT_BEGAN)
    hook.status = 200
    Alerter(office).step()
    assert hook.heard == ["The door was forced open", "The door is closed again", "The door has locked somebody out"]
    assert faults_in_sending(office.store) == [] and cli("alert", "test").status == 0
    assert SECRET not in f"{results} {caplog.text} {capfd.readouterr()} {cli('log', 'export').out}"
    assert SECRET.encode() not in office.folder.database.read_bytes()
    assert cli("alert", "remove", "1").status == 0 and cli("alert", "list").out == "alerts go nowhere\n"


def test_a_silent_door_and_a_stale_backup_are_told_once_the_start_has_settled(office, alerter, hook, cli, tmp_path):
    joining.found(office, "office", server := Server("nats://127.0.0.1:1"))
    joining.invite(office, "front", server, tmp_path / "invitation")

    def hear_the_door():
        with changing(office.store, ownership_of) as ours:
            ours.present[0].heard = office.store.db.wall()

    hear_the_door()
    office.store.db.wall = lambda: time.time() + 3 * DAY
    alerter.step()
    assert hook.heard == []
    alerter._started -= 200
    for _ in range(2):
        alerter.step()
    hear_the_door()
    office.store.log.append(Entry(Kind.SETTING, outcome=Event.BACKED_UP))
    alerter.step()
    assert hook.heard == [
        "The door front is offline",
        "No backup has been made for two days",
        "The door front is online again",
        "A backup has been made again",
    ]
