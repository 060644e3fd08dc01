"""Checks of the listeners and of the servers that the door talks to."""

from pathlib import Path

from edge.cli.doctor.verdicts import Advice, Failure
from edge.config import Config
from edge.devices import mqtt_troubles
from edge.devices.mqtt import make_client
from edge.site.sharing.background import NEEDS_NATS
from edge.site.sharing.status import status_of
from edge.site.site import Site
from edge.web.kiosk.prompts import read_language
from edge.web.listening import LOOPBACK, check_certificate, check_port

_MQTT_SECONDS = 5


def check_screen(config: Config, state: Path) -> str:
    read_language(config.screen.language)
    if config.screen.enabled:
        check_port(LOOPBACK, config.screen.port, tls=False)
    with Site(state, config) as site:
        if (config.screen.enabled or config.remote_admin) and not site.administrators.all():
            raise Advice("nobody can sign in to the admin pages until you run facelatch password")
    return f"http://{LOOPBACK}:{config.screen.port}/" if config.screen.enabled else "off"


def check_remote(config: Config, state: Path) -> str:
    if (remote := config.remote_admin) is None:
        return "off"
    check_certificate(remote)
    check_port(remote.address, remote.port, tls=True)
    return f"https://{remote.host_names[0]}:{remote.port}/admin"


def check_site(config: Config, state: Path) -> str:
    with Site(state, config) as site:
        status = status_of(site)
    if status is None:
        return "this door is by itself"
    standing = status.standing
    try:
        from edge.site.sharing.exchange import check_server
    except ModuleNotFoundError:
        raise Failure("nats-py is missing", NEEDS_NATS) from None
    check_server(status.server, status.site_id)
    if standing.troubles:
        raise Advice(f"the server answers now; at the last exchange: {'; '.join(standing.troubles)}")
    if behind := [door.name for door in standing.doors if not door.has_latest]:
        raise Advice(f"the latest change has not reached {', '.join(behind)}")
    return f"follows {standing.owner}" if standing.owner else "owns the roster, and every door has the latest change"


def check_mqtt(config: Config, state: Path) -> str:
    if config.mqtt is None:
        return "off"
    settings = config.mqtt
    client = make_client(settings)
    answers = []
    client.on_connect = lambda _client, _data, _flags, reason, _properties: answers.append(reason)
    try:
        # Keepalive bounds TLS's handshake too.
        client.connect(settings.host, settings.port_in_use, keepalive=_MQTT_SECONDS)
    except OSError as error:
        raise Failure(*mqtt_troubles.unreachable(settings, error)) from error
    for _ in range(2 * _MQTT_SECONDS):
        if not answers:
            client.loop(0.5)
    client.disconnect()
    if not answers:
        raise Failure(*mqtt_troubles.silence(settings))
    if answers[0].is_failure:
        raise Failure(*mqtt_troubles.refusal(answers[0]))
    return f"signed in to {settings.host}" if settings.tls else f"signed in to {settings.host}, without TLS"
