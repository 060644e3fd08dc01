import json
import os
import shutil
import socket
import subprocess
from contextlib import closing
from functools import partial

import msgspec
import pytest

from edge.config import MqttSettings
from edge.devices.mqtt import HomeAssistant, make_client
from edge.door.doorway import DoorStatus
from edge.door.machine import Phase, State
from edge.door.reporting import report
from edge.store.audit import Entry


@pytest.fixture
def settings(tmp_path, certificate, free_port):
    (tmp_path / "password").write_text("open sesame\n")
    return MqttSettings("localhost", "door", str(tmp_path / "password"), free_port, str(certificate.crt))


@pytest.fixture
def broker(settings, certificate, tmp_path, eventually):
    program = shutil.which("mosquitto", path=os.environ["PATH"] + ":/usr/sbin")
    if not program:
        pytest.skip("needs Debian's mosquitto")
    subprocess.run(["mosquitto_passwd", "-b", "-c", tmp_path / "users", "door", "open sesame"], check=True)
    lines = [f"listener {settings.port} 127.0.0.1", f"certfile {certificate.crt}", f"keyfile {certificate.key}"]
    (tmp_path / "conf").write_text("\n".join([*lines, f"password_file {tmp_path / 'users'}", "user root"]))

    def listening():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", settings.port)) == 0

    with subprocess.Popen([program, "-c", tmp_path / "conf"], stderr=subprocess.DEVNULL) as process:
        try:
            eventually(listening)
            yield
        finally:
            process.terminate()


@pytest.fixture
def listen(settings, broker, eventually):
    clients = []

    def connect():
        client, heard = make_client(settings), {}
        client.on_message = lambda _client, _data, message: heard.update({message.topic: message.payload.decode()})
        client.connect(settings.host, settings.port)
        client.subscribe("#")
        client.loop_start()
        clients.append(client)
        client.publish("ready", "yes")
        eventually(lambda: "ready" in heard)
        return client, heard

    yield connect
    for client in clients:
        client.disconnect()
        client.loop_stop()


def test_home_assistant_learns_of_the_door_and_no_event_is_kept(settings, listen, eventually):
    client, heard = listen()
    with closing(HomeAssistant(settings)) as home:
        door = partial(report, home)
        door(Entry("attempt", "early", "accept"))
        door(State(Phase.IDLE, faults=()))
        eventually(lambda: heard.get("facelatch/door/status") == "online")
        door(Entry("attempt", "ada", "accept", score=9.0))
        door(DoorStatus(unlocked=True))
        eventually(lambda: heard.get("facelatch/door/lock") == "ON" and "facelatch/door/alarm" in heard)
        assert json.loads(heard["facelatch/door/event"]) == {"event_type": "accept", "person": "ada"}
        configs = [json.loads(payload) for topic, payload in list(heard.items()) if topic.endswith("/config")]
        assert len(configs) == 5 and not any("command_topic" in each for each in configs)
        assert {each["state_topic"] for each in configs} <= set(heard)
        _, late = listen()
        assert late["facelatch/door/problem"] == "OFF" and "facelatch/door/event" not in late
        heard.clear()
        client.publish("homeassistant/status", "online")
        eventually(lambda: "homeassistant/event/facelatch_door/event/config" in heard)
    eventually(lambda: heard["facelatch/door/status"] == "offline")


def test_a_dead_broker_does_not_hold_the_door_up(start, settings, photo):
    door = start()
    with closing(HomeAssistant(settings)) as reporter:
        door.kiosk.listeners.append(partial(report, reporter))
        assert door.visit("1001", photo(5, 1)) == Phase.OPEN


def test_doctor_names_a_wrong_password(facelatch, settings, broker, orl, tmp_path):
    lines = [f"{key} = {json.dumps(value)}" for key, value in msgspec.structs.asdict(settings).items()]
    (tmp_path / "kiosk.toml").write_text("\n".join([f'camera.source = "{orl / "s5"}"', "[mqtt]", *lines]))
    command = "doctor", "--config", tmp_path / "kiosk.toml", "--state", tmp_path / "state"
    assert facelatch(*command).status == 0
    (tmp_path / "password").write_text("wrong")
    result = facelatch(*command)
    assert result.status == 1 and "FAIL  mqtt    the broker answers: Not authorized" in result.out
