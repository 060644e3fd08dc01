import gc
import json
import os
import shutil
import socket
import ssl
import subprocess
from contextlib import closing
from functools import partial
from types import SimpleNamespace

import msgspec
import pytest

from edge.access.entries import Entry
from edge.cli.doctor.network import check_mqtt
from edge.cli.doctor.verdicts import Failure
from edge.config import Config, MqttSettings
from edge.devices.mqtt import HomeAssistant, make_client
from edge.door.doorway import DoorStatus
from edge.door.machine import Phase, State
from edge.door.reporting import report


@pytest.fixture(scope="module")
def issued(tmp_path_factory):
    """An authority and a broker's certificate, by the recipe in mosquitto-tls(7)."""
    if not shutil.which("openssl"):
        pytest.skip("needs Debian's openssl")
    folder = tmp_path_factory.mktemp("authority")
    for command in (
        "req -new -x509 -days 2 -extensions v3_ca -keyout ca.key -out ca.crt -nodes -subj /CN=authority",
        "genrsa -out server.key 2048",
        "req -out server.csr -key server.key -new -subj /CN=localhost",
        "x509 -req -in server.csr -CA ca.crt -CAkey ca.key -CAcreateserial -out server.crt -days 2",
    ):
        subprocess.run(["openssl", *command.split()], cwd=folder, check=True, capture_output=True)
    return SimpleNamespace(ca=folder / "ca.crt", crt=folder / "server.crt", key=folder / "server.key")


@pytest.fixture
def settings(tmp_path, issued, free_port):
    (tmp_path / "password").write_text("open sesame\n")
    return MqttSettings("localhost", "door", str(tmp_path / "password"), free_port, str(issued.ca))


@pytest.fixture
def broker(settings, issued, tmp_path, eventually, request):
    """It speaks TLS, unless its parameter is "plain"."""
    program = shutil.which("mosquitto", path=os.environ["PATH"] + ":/usr/sbin")
    if not program:
        pytest.skip("needs Debian's mosquitto")
    subprocess.run(["mosquitto_passwd", "-b", "-c", tmp_path / "users", "door", "open sesame"], check=True)
    lines = [f"listener {settings.port} 127.0.0.1", f"certfile {issued.crt}", f"keyfile {issued.key}"]
    if getattr(request, "param", None) == "plain":
        del lines[1:]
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
        configs = [
            json.loads(payload) for topic, payload in list(heard.items()) if topic.endswith("/config") and payload
        ]
        assert (heard["facelatch/door/person"], heard["facelatch/door/camera"]) == ("ada", "ON")
        assert len(configs) == 7 and not any("command_topic" in each for each in configs)
        assert {each["state_topic"] for each in configs} <= set(heard)
        _, late = listen()
        assert late["facelatch/door/problem"] == "OFF" and not {"facelatch/door/event", "facelatch/door/person"} & set(
            late
        )
        door(Entry("attempt", "ada", "reject"))
        eventually(lambda: heard["facelatch/door/person"] == "unknown")
        heard.clear()
        client.publish("homeassistant/status", "online")
        eventually(lambda: "homeassistant/event/facelatch_door/event/config" in heard)
    eventually(lambda: heard["facelatch/door/status"] == "offline")


def test_the_button_rings_only_when_it_is_pressed_and_never_from_a_retained_message(settings, listen, eventually):
    (client, heard), rings = listen(), []
    client.publish("facelatch/door/ring", "PRESS", qos=1, retain=True).wait_for_publish()
    with closing(HomeAssistant(settings, lambda: rings.append("ring"))):
        config = eventually(lambda: heard.get("homeassistant/button/facelatch_door/ring/config"))
        eventually(lambda: heard.get("facelatch/door/status") == "online")
        heard.clear()
        for payload in ("unlock", "PRESS"):
            client.publish(json.loads(config)["command_topic"], payload)
        client.publish("homeassistant/status", "online")
        eventually(lambda: "facelatch/door/status" in heard)  # which was sent after them
    assert rings == ["ring"]


def test_the_will_from_before_a_power_cut_does_not_mark_the_door_offline(settings, listen, eventually):
    client, heard = listen()
    before = HomeAssistant(settings)
    eventually(lambda: heard.get("facelatch/door/status") == "online")
    before._client.loop_stop()  # the broker still thinks that it is there
    heard.clear()
    with closing(HomeAssistant(settings)):
        eventually(lambda: heard.get("facelatch/door/status") == "online")
        before._client.socket().close()  # and now it would find out
        for echo in ("one", "two"):
            client.publish(echo, "yes")
            eventually(lambda echo=echo: echo in heard)
        assert heard["facelatch/door/status"] == "online"


def test_mosquittos_own_authority_is_trusted_under_the_defaults_of_python_3_13(
    settings, listen, eventually, monkeypatch
):
    def strict_context(create=ssl.create_default_context, **options):
        context = create(**options)
        context.verify_flags |= ssl.VERIFY_X509_STRICT | ssl.VERIFY_X509_PARTIAL_CHAIN
        return context

    _, heard = listen()
    monkeypatch.setattr(ssl, "create_default_context", strict_context)
    with closing(HomeAssistant(settings)):
        eventually(lambda: heard.get("facelatch/door/status") == "online")


# paho leaves the socket of a failed handshake to the garbage collector.
@pytest.mark.filterwarnings("ignore:unclosed <ssl.SSLSocket:ResourceWarning")
@pytest.mark.parametrize("cause", ["certificate verify failed", "Not authorized"])
def test_the_service_says_why_it_cannot_connect(settings, broker, certificate, eventually, caplog, cause):
    mistake = {"username": "other"} if cause == "Not authorized" else {"ca_file": str(certificate.crt)}
    with closing(HomeAssistant(msgspec.structs.replace(settings, **mistake))):
        eventually(lambda: cause in caplog.text)
    gc.collect()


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


@pytest.mark.parametrize("broker", ["plain"], indirect=True)
def test_a_broker_without_a_certificate_is_reached_only_when_that_is_asked_for(settings, broker, eventually):
    plain = msgspec.structs.replace(settings, tls=False, ca_file=None)
    with closing(HomeAssistant(plain)) as home:
        eventually(home.is_connected)
    assert check_mqtt(Config(mqtt=plain), None) == "signed in to localhost, without TLS"
    assert [MqttSettings("host", "door", "file", tls=each).port_in_use for each in (True, False)] == [8883, 1883]
    with pytest.raises(ValueError, match="ca_file has no use"):
        MqttSettings("host", "door", "file", ca_file="ca.crt", tls=False)


@pytest.mark.filterwarnings("ignore:unclosed <ssl.SSLSocket:ResourceWarning")
@pytest.mark.parametrize(
    ("broker", "mistake", "cause", "remedy"),
    [
        ("plain", {}, "does not speak TLS", "tls = false"),
        ("tls", {"tls": False, "ca_file": None}, "gives no answer in plain MQTT", "remove tls = false"),
        ("tls", {"ca_file": None}, "certificate verify failed", "ca_file"),
    ],
    indirect=["broker"],
)
def test_the_door_and_doctor_name_the_cause_and_spare_the_password(
    settings, broker, eventually, caplog, mistake, cause, remedy
):
    settings = msgspec.structs.replace(settings, **mistake)
    with pytest.raises(Failure, match=cause) as raised:
        check_mqtt(Config(mqtt=settings), None)
    assert remedy in raised.value.remedy and "password" not in raised.value.remedy
    del raised
    with closing(HomeAssistant(settings)):
        eventually(lambda: cause in caplog.text and remedy in caplog.text)
    gc.collect()


def test_a_closed_tls_port_points_to_the_plain_one(settings):
    with pytest.raises(Failure, match=f"nothing listens on port {settings.port}") as raised:
        check_mqtt(Config(mqtt=settings), None)
    assert "tls = false" in raised.value.remedy
