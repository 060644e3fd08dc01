"""Why a broker cannot be used, in the same words for the running door and for `doctor`."""

import ssl
from typing import NamedTuple

from edge.config import MqttSettings

_GO_PLAIN = "for a broker without a certificate, as Home Assistant's is at first, set tls = false and use port 1883"


class Trouble(NamedTuple):
    cause: str
    remedy: str


def unreachable(settings: MqttSettings, error: BaseException | None) -> Trouble:
    """The connection or its TLS handshake failed, so no password has been sent."""
    port = settings.port_in_use
    match error:
        case ssl.SSLCertVerificationError():
            return Trouble(
                f"certificate verify failed: {error.verify_message}",
                "give the broker's authority as ca_file, and as host the name on its certificate",
            )
        case ssl.SSLError() | ConnectionResetError() if settings.tls:
            return Trouble(f"port {port} does not speak TLS, or broke off the handshake", _GO_PLAIN)
        case ConnectionRefusedError():
            remedy = "check that the broker runs"
            return Trouble(f"nothing listens on port {port}", f"{remedy}; {_GO_PLAIN}" if settings.tls else remedy)
    return Trouble(f"cannot reach port {port}: {error}", "check the broker's host and port, and the network")


def silence(settings: MqttSettings) -> Trouble:
    """The other end took the connection, and never answered the request to sign in."""
    port = settings.port_in_use
    if settings.tls:
        return Trouble(
            f"port {port} gives no answer in MQTT", "check the port, and that it wants no client certificate"
        )
    return Trouble(f"port {port} gives no answer in plain MQTT", "check the port; if it speaks TLS, remove tls = false")


def refusal(reason: object) -> Trouble:
    return Trouble(f"the broker answers: {reason}", "check the user name and the password")
