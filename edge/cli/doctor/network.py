"""Checks of the listeners and of the servers that the door talks to."""

from pathlib import Path

from edge.cli.doctor.verdicts import Advice, Failure
from edge.config import Config
from edge.errors import DeviceError
from edge.site.sharing.background import NEEDS_NATS
from edge.site.sharing.membership import membership_of
from edge.site.sharing.overview import standing_of
from edge.site.site import Site
from edge.web.kiosk.prompts import read_language
from edge.web.listening import LOOPBACK, check_certificate, check_port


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
        place, standing = membership_of(site.store), standing_of(site.store)
    if place is None or standing is None:
        return "this door is by itself"
    try:
        from edge.site.sharing.exchange import check_server
    except ModuleNotFoundError:
        raise Failure("nats-py is missing", NEEDS_NATS) from None
    check_server(place.server, place.site)
    if standing.troubles:
        raise Advice(f"the server answers now; at the last exchange: {'; '.join(standing.troubles)}")
    if behind := [door.name for door in standing.doors if not door.has_latest]:
        raise Advice(f"the latest change has not reached {', '.join(behind)}")
    return f"follows {standing.owner}" if standing.owner else "owns the roster, and every door has the latest change"


def check_mqtt(config: Config, state: Path) -> str:
    if config.mqtt is None:
        return "off"
    from edge.devices.mqtt import make_client

    client, answers = make_client(config.mqtt), []
    client.on_connect = lambda _client, _data, _flags, reason, _properties: answers.append(reason)
    client.connect(config.mqtt.host, config.mqtt.port)
    for _ in range(10):
        if not answers:
            client.loop(0.5)
    client.disconnect()
    if not answers or answers[0].is_failure:
        raise DeviceError(f"the broker answers: {answers[0] if answers else 'nothing'}")
    return f"signed in to {config.mqtt.host}"
