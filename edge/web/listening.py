"""Opens a listener's port and certificate, and names the one that is at fault."""

import socket
import ssl
from contextlib import closing, suppress
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from pathlib import Path

from edge.config import RemoteSettings
from edge.errors import DeviceError

LOOPBACK = "127.0.0.1"
_ANY_ADDRESS = {"0.0.0.0": LOOPBACK, "": LOOPBACK, "::": "::1"}


def open_port(address: str, port: int) -> socket.socket:
    try:
        return socket.create_server((address, port), family=socket.AF_INET6 if ":" in address else socket.AF_INET)
    except OSError as error:
        raise DeviceError(f"cannot listen on {address} port {port}: {error.strerror}") from error


def check_certificate(remote: RemoteSettings) -> None:
    for kind, path in (("certificate", remote.certificate), ("key", remote.key)):
        try:
            Path(path).open("rb").close()
        except OSError as error:
            raise DeviceError(f"cannot read the {kind} {path}: {error.strerror}") from error
    try:  # an empty password, so that OpenSSL does not ask the terminal for one
        ssl.create_default_context(ssl.Purpose.CLIENT_AUTH).load_cert_chain(remote.certificate, remote.key, "")
    except ssl.SSLError as error:
        raise DeviceError(
            f"{remote.certificate} and {remote.key} are not a certificate and its unencrypted key in PEM form"
        ) from error


def check_port(address: str, port: int, *, tls: bool) -> None:
    """It must be free, or be held by facelatch itself."""
    try:
        open_port(address, port).close()
    except DeviceError:
        if not _answers_as_facelatch(_ANY_ADDRESS.get(address, address), port, tls):
            raise


def _answers_as_facelatch(address: str, port: int, tls: bool) -> bool:
    """Nothing secret is sent, so the certificate is not checked."""
    unchecked = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    unchecked.check_hostname = False
    unchecked.verify_mode = ssl.CERT_NONE
    connection = (
        HTTPSConnection(address, port, timeout=1, context=unchecked) if tls else HTTPConnection(address, port, 1)
    )
    with suppress(OSError, HTTPException), closing(connection):
        connection.request("HEAD", "/")
        return connection.getresponse().getheader("server") == "facelatch"
    return False
