"""Reports to Home Assistant. The one command that it may take, where that is turned on, is to ring."""

import json
import logging
import ssl
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.reasoncodes import ReasonCode

from edge.access.events import ALARMS, VISITS, Event
from edge.config import MqttSettings
from edge.devices.mqtt_troubles import Trouble, refusal, silence, unreachable
from edge.errors import DeviceError

_BIRTH = "homeassistant/status"
_PRESS = b"PRESS"  # what Home Assistant's button sends
_EVENTS = (*VISITS, Event.PANEL_GRANTED, Event.PANEL_DENIED, Event.EXIT_BUTTON, Event.REMOTE_UNLOCK, *ALARMS)
_NOBODY = "unknown"
# (Topic, name, device class.) A lock entity would need a command topic, so the lock is a sensor.
_SENSORS = (
    ("lock", "Lock", "lock"),
    ("door", "Door", "door"),
    ("alarm", "Alarm", "tamper"),
    ("problem", "Health", "problem"),
    ("camera", "Camera", "connectivity"),
)


def make_client(settings: MqttSettings, client_id: str = "") -> Client:
    """Without an id the broker gives one, so that a check never displaces the running door."""
    client = Client(CallbackAPIVersion.VERSION2, client_id, clean_session=True)
    if settings.tls:
        client.tls_set_context(_tls_context(settings.ca_file))
    password = Path(settings.password_file).read_text(encoding="utf-8-sig", errors="replace").strip()
    client.username_pw_set(settings.username, password)
    return client


def _tls_context(ca_file: str | None) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cafile=ca_file)
    except OSError as error:
        raise DeviceError(f"cannot use the MQTT ca_file {ca_file}: {error.strerror}") from error
    if ca_file:
        # Python 3.13 turns this on, and so refuses an authority without a key usage, as mosquitto-tls(7) makes it.
        context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    return context


class HomeAssistant:
    """All the waiting is on paho's thread. With no broker a message is dropped, so none arrives stale."""

    def __init__(self, settings: MqttSettings, ring: Callable[[], None] | None = None) -> None:
        """With `ring`, it has a button that calls it."""
        self._ring = ring
        self._name = settings.name
        self._root = f"facelatch/{settings.name}"
        self._states: dict[str, str] = {}
        self._settings = settings
        self._complaint: Trouble | None = None
        self._has_an_answer = False  # the broker has answered on this connection
        # With the same id the broker ends the session from before a power cut at once, and its will comes first.
        client = make_client(settings, f"facelatch-{settings.name}")
        self._client = client
        client.will_set(f"{self._root}/status", "offline", retain=True)
        client.on_connect = lambda _client, _data, _flags, reason, _properties: self._answered(reason)
        client.on_connect_fail = lambda *_: self._failed()
        client.on_disconnect = lambda _client, _data, _flags, reason, _properties: self._disconnected(reason)
        client.on_message = lambda _client, _data, message: self._heard(message)
        client.reconnect_delay_set(1, 30)
        client.connect_async(settings.host, settings.port_in_use)
        client.loop_start()

    def is_connected(self) -> bool:
        return self._client.is_connected()

    def report_faults(self, faults: Sequence[str]) -> None:
        self._set(problem=bool(faults))
        self._publish("faults", json.dumps({"faults": faults}))

    def report_camera(self, *, working: bool) -> None:
        self._set(camera=working)

    def report_door(self, *, unlocked: bool, is_open: bool, alarm: bool) -> None:
        self._set(lock=unlocked, door=is_open, alarm=alarm)

    def report_event(self, outcome: Event | None, person: str | None) -> None:
        """Neither is retained, so that the broker keeps no name. A turned-away claim shows nobody to have come."""
        if outcome in _EVENTS and self._client.is_connected():
            if outcome in VISITS:
                who = person if outcome in (Event.ACCEPT, Event.RECOGNISED) else None
                self._client.publish(f"{self._root}/person", who or _NOBODY, retain=False)
            event = {"event_type": str(outcome).replace(" ", "_"), "person": person}
            self._client.publish(f"{self._root}/event", json.dumps(event), retain=False)

    def close(self) -> None:
        self._publish("status", "offline")
        self._client.disconnect()
        self._client.loop_stop()

    def _set(self, **sensors: bool) -> None:
        for topic, on in sensors.items():
            self._publish(topic, "ON" if on else "OFF")

    def _publish(self, topic: str, payload: str) -> None:
        if self._states.get(topic) != payload:
            self._states[topic] = payload
            if self._client.is_connected():
                self._client.publish(f"{self._root}/{topic}", payload, retain=True)

    def _answered(self, reason: ReasonCode) -> None:
        self._has_an_answer = True
        if reason.is_failure:
            self._complain(refusal(reason))
            return
        self._complaint = None
        self._client.subscribe(_BIRTH)
        if self._ring:
            self._client.subscribe(f"{self._root}/ring")
        self._announce()

    def _failed(self) -> None:
        """paho calls this inside the clause that caught the error."""
        self._complain(unreachable(self._settings, sys.exception()))

    def _disconnected(self, reason: ReasonCode) -> None:
        if reason.is_failure and not self._has_an_answer:
            self._complain(silence(self._settings))
        self._has_an_answer = False

    def _complain(self, trouble: Trouble) -> None:
        """Each trouble is logged once, however often paho tries again."""
        if trouble != self._complaint:
            self._complaint = trouble
            logging.warning("cannot connect to the MQTT broker %s: %s; %s", self._settings.host, *trouble)

    def _heard(self, message: MQTTMessage) -> None:
        if message.topic == _BIRTH:
            if message.payload == b"online":
                self._announce()
        elif self._ring and message.payload == _PRESS and not message.retain:  # a kept one would ring at every start
            self._ring()

    def _announce(self) -> None:
        root = self._root
        device = f"facelatch_{self._name}"
        entities: dict[tuple[str, str], dict[str, object]] = {
            ("binary_sensor", topic): {"name": name, "device_class": kind} for topic, name, kind in _SENSORS
        }
        entities["binary_sensor", "problem"]["json_attributes_topic"] = f"{root}/faults"
        entities["event", "event"] = {"name": "Access", "event_types": [each.replace(" ", "_") for each in _EVENTS]}
        entities["sensor", "person"] = {"name": "Last person"}
        entities["button", "ring"] = {"name": "Look who is there"}
        for (component, topic), entity in entities.items():
            entity |= {
                "unique_id": f"{device}_{topic}",
                "command_topic" if component == "button" else "state_topic": f"{root}/{topic}",
                "availability_topic": f"{root}/status",
                "device": {"identifiers": [device], "name": f"facelatch {self._name}"},
            }
            config = "" if component == "button" and not self._ring else json.dumps(entity)  # an empty one removes it
            self._client.publish(f"homeassistant/{component}/{device}/{topic}/config", config, retain=True)
        for topic, payload in ({"status": "online"} | self._states).items():
            self._client.publish(f"{root}/{topic}", payload, retain=True)
