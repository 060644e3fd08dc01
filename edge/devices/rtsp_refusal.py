"""Asks a camera why its stream did not open, since OpenCV gives no reason."""

import base64
import hashlib
import http.client
import secrets
import socket
import ssl
import time
from contextlib import ExitStack
from email.message import Message
from http import HTTPStatus
from io import BufferedReader
from typing import NamedTuple
from urllib.request import parse_http_list

from edge.devices.rtsp_address import RtspAddress
from edge.errors import DeviceError, LastingDeviceError

RETRY_SECONDS = 30 * 60  # cameras lock an account after a few wrong passwords
_ANSWER_SECONDS = 2
_LONGEST_LINE = 4096
_REFUSALS = HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN
_HASHES = {"MD5": "md5", "SHA-256": "sha256", "SHA-512-256": "sha512_256"}  # RFC 7616's names, and hashlib's


class PasswordRefusedError(LastingDeviceError):
    """It stands until the password's file is saved again, or for half an hour."""

    def __init__(self, address: RtspAddress, saved_at: int | None) -> None:
        super().__init__(
            f"{address.server} refuses the user name or the password: the door tries again when "
            f"camera.password_file is saved, or in {RETRY_SECONDS // 60} minutes"
        )
        self._address = address
        self._saved_at = saved_at
        self._until = time.monotonic() + RETRY_SECONDS

    def stands(self) -> bool:
        return time.monotonic() < self._until and self._address.password_saved_at() == self._saved_at


class _Answer(NamedTuple):
    status: int
    headers: Message

    @property
    def digests(self) -> list[dict[str, str]]:
        """The fields of each digest challenge."""
        challenges = (each.partition(" ") for each in self.headers.get_all("WWW-Authenticate", []))
        return [_fields(rest) for scheme, _, rest in challenges if scheme.lower() == "digest"]


def why_refused(address: RtspAddress) -> DeviceError:
    with ExitStack() as stack:
        try:
            link = stack.enter_context(socket.create_connection((address.host, address.port), _ANSWER_SECONDS))
        except OSError as error:
            return DeviceError(f"cannot reach {address.server}: {error.strerror or error}")
        try:
            if address.scheme == "rtsps":
                link = stack.enter_context(_trusting_context().wrap_socket(link, server_hostname=address.host))
            return _ask(address, link, stack.enter_context(link.makefile("rb")))
        except (OSError, http.client.HTTPException):
            return DeviceError(f"{address.server} refuses the stream, and does not say why: is it {address.scheme}?")


def _ask(address: RtspAddress, link: socket.socket, answers: BufferedReader) -> DeviceError:
    def describe(number: int, *headers: str) -> _Answer:
        lines = f"DESCRIBE {address.url} RTSP/1.0", f"CSeq: {number}", "Accept: application/sdp", *headers
        link.sendall("".join(f"{line}\r\n" for line in (*lines, "")).encode())
        return _read_answer(answers)

    challenge = describe(1)
    answer = challenge
    if challenge.status == HTTPStatus.UNAUTHORIZED:
        if not address.user:
            return DeviceError(f"{address.server} wants a user name and a password, as in rtsp://user@host/path")
        saved_at = address.password_saved_at()
        try:
            answer = describe(2, f"Authorization: {_authorization(address, challenge)}")
        except (OSError, http.client.HTTPException):  # a camera may hang up on a wrong password, or stall
            return PasswordRefusedError(address, saved_at)
        if answer.status in _REFUSALS:
            return PasswordRefusedError(address, saved_at)
    if answer.status == HTTPStatus.NOT_FOUND:
        return DeviceError(f"{address.server} has no stream at that path")
    if answer.status != HTTPStatus.OK:
        return DeviceError(f"{address.server} refuses the stream, with RTSP status {answer.status}")
    if newer := [name for name in map(_algorithm, challenge.digests) if name != "MD5"]:
        return DeviceError(
            f"{address.server} takes the password, but offers {newer[0]} digests, which FFmpeg cannot answer: "
            "set the camera's RTSP digest algorithm to MD5 alone"
        )
    return DeviceError(f"{address.server} has that stream, but it cannot be played: choose H.264 over TCP")


def _read_answer(answers: BufferedReader) -> _Answer:
    match answers.readline(_LONGEST_LINE).split():
        case [b"RTSP/1.0", status, *_] if status.isdigit():
            headers = http.client.parse_headers(answers)
        case _:
            raise http.client.HTTPException("the answer is not RTSP")
    length = headers.get("Content-Length", "").strip()
    if length.isdecimal():
        answers.read(min(int(length), _LONGEST_LINE))
    return _Answer(int(status), headers)


def _authorization(address: RtspAddress, challenge: _Answer) -> str:
    """Answers a digest challenge by RFC 7616, section 3.4, and any other with Basic."""
    if not challenge.digests:
        credentials = address.user.encode() + b":" + address.password()
        return f"Basic {base64.b64encode(credentials).decode()}"
    offer = next((each for each in challenge.digests if _algorithm(each) in _HASHES), None)
    if offer is None:
        raise DeviceError(f"{address.server} offers no digest that FFmpeg can answer: set the camera's to MD5")

    def hashed(*parts: str | bytes) -> str:
        joined = b":".join(each.encode() if isinstance(each, str) else each for each in parts)
        return hashlib.new(_HASHES[_algorithm(offer)], joined).hexdigest()

    realm = offer.get("realm", "")
    nonce = offer.get("nonce", "")
    fields = [f'username="{address.user}"', f'realm="{realm}"', f'nonce="{nonce}"', f'uri="{address.url}"']
    fields += [f'{name}="{offer[name]}"' for name in ("algorithm", "opaque") if name in offer]
    nonces = [nonce]
    if "qop" in offer:
        ours = secrets.token_hex(8)
        nonces += ["00000001", ours, "auth"]
        fields += ["nc=00000001", f'cnonce="{ours}"', "qop=auth"]
    response = hashed(hashed(address.user, realm, address.password()), *nonces, hashed("DESCRIBE", address.url))
    return f'Digest {", ".join(fields)}, response="{response}"'


def _fields(text: str) -> dict[str, str]:
    pairs = (each.partition("=") for each in parse_http_list(text))
    return {name.strip().lower(): value.strip().strip('"') for name, _, value in pairs}


def _algorithm(digest: dict[str, str]) -> str:
    return digest.get("algorithm", "MD5").upper()


def _trusting_context() -> ssl.SSLContext:
    """Like FFmpeg, it takes any certificate, since a camera signs its own."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname = False
    context.verify_mode = ssl.CERT_NONE
    return context
