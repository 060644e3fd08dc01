"""Where the server is, and how it is let in. Anywhere but loopback takes TLS and credentials."""

import ipaddress
import ssl
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote, urlsplit

from msgspec import Struct

from edge.errors import FacelatchError
from edge.files import read_at_most

_PORT = 4222
_MAX_FILE = 2**18


class Server(Struct, frozen=True):
    url: str  # it holds no credentials
    user: str | None = None
    password: str | None = None
    authority: str | None = None  # the certificate that signed the server's; by default the system's

    def __repr__(self) -> str:
        return self.url

    def tls(self) -> ssl.SSLContext | None:
        if not self.url.startswith("tls:"):
            return None
        context = ssl.create_default_context(cadata=self.authority)
        if self.authority:  # as for MQTT: home-made authorities fail the strict profile
            context.verify_flags &= ~ssl.VERIFY_X509_STRICT
        return context


def read_server(
    url: str | None, user: str | None, password_file: Path | None, ca_file: Path | None, known: Server | None = None
) -> Server:
    """What is not given is taken from the `known` one. No message repeats the URL, which may hold a password."""
    known = known or Server("")
    text = (url or known.url).strip()
    try:
        parts = urlsplit(text if "://" in text else f"nats://{text}")
        host = parts.hostname
        port = parts.port or _PORT
    except ValueError:
        host = None
    if not host or parts.scheme not in ("nats", "tls") or parts.path.strip("/"):
        raise FacelatchError("the server is given as nats://127.0.0.1:4222, or as tls://HOST:4222")
    user = user or (parts.username and unquote(parts.username))
    password = _text_of(password_file).strip() if password_file else parts.password and unquote(parts.password)
    if user and not password:
        raise FacelatchError(f"the user {user!r} needs a password: give --password-file")
    server = Server(
        f"{parts.scheme}://{f'[{host}]' if ':' in host else host}:{port}",
        user or known.user,
        password or known.password,
        _text_of(ca_file) if ca_file else known.authority,
    )
    _require_safe(server, host, ca_file)
    return server


def _require_safe(server: Server, host: str, ca_file: Path | None) -> None:
    try:
        tls = server.tls()
    except (ssl.SSLError, TypeError, ValueError) as error:
        raise FacelatchError(f"{ca_file} is no certificate in PEM form") from error
    if ca_file and not tls:
        raise FacelatchError("--ca-file goes with a server that begins with tls://")
    if not _is_loopback(host) and not (tls and server.user and server.password):
        raise FacelatchError(
            f"{host} is not this machine, so it takes TLS and credentials: give tls://, --user and --password-file"
        )


def _is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host == "localhost"


def _text_of(path: Path) -> str:
    if (content := read_at_most(path, _MAX_FILE)) is None:
        raise FacelatchError(f"{path} is too large for a password or a certificate")
    return content.decode("utf-8-sig", errors="replace")
