"""A network camera's address and password. No message repeats the address, since a password may have been put in it."""

import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit

from edge.config import CameraSettings
from edge.errors import DeviceError
from edge.files import read_at_most

_PORTS = {"rtsp": 554, "rtsps": 322}
_PASSWORD = re.compile(r"//[^/]*(:|%3a).*@|(pass|passwd|password|pwd)=", re.IGNORECASE)
_UNESCAPED = "!$&'()*,;="
_LONGEST_CREDENTIALS = 127  # FFmpeg cuts user:password there, as it is spelt in a URL
_MAX_FILE_BYTES = 4096


def is_rtsp(source: str | int) -> bool:
    return str(source).strip().lower().startswith(("rtsp:", "rtsps:"))


@dataclass(frozen=True)
class RtspAddress:
    scheme: str
    user: str
    host: str
    port: int
    path: str  # it includes the query
    password_file: str | None

    @classmethod
    def of(cls, settings: CameraSettings) -> "RtspAddress":
        source = str(settings.source).strip()
        if _PASSWORD.search(source):
            raise DeviceError("the camera's address holds a password: take it out, and put it in camera.password_file")
        malformed = DeviceError("the camera's address is not of the form rtsp://user@host:port/path")
        try:
            parts = urlsplit(source)
            port = parts.port or _PORTS[parts.scheme]
        except ValueError:
            raise malformed from None
        if not parts.hostname or re.search(r"\s", source):
            raise malformed
        if settings.password_file and not parts.username:
            raise DeviceError("camera.password_file needs a user in the camera's address, as in rtsp://user@host/path")
        path = f"{parts.path}?{parts.query}" if parts.query else parts.path
        return cls(parts.scheme, unquote(parts.username or ""), parts.hostname, port, path, settings.password_file)

    @property
    def server(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"

    @property
    def url(self) -> str:
        return f"{self.scheme}://{self.server}{self.path}"

    def password(self) -> bytes:
        """The file is read each time, so a new password needs no restart."""
        return _read_password(Path(self.password_file)) if self.password_file else b""

    def password_saved_at(self) -> int | None:
        try:
            return Path(self.password_file).stat().st_mtime_ns if self.password_file else None
        except OSError:
            return None

    def url_with_password(self) -> str:
        """Only FFmpeg is given this."""
        if not self.user:
            return self.url
        credentials = f"{quote(self.user, _UNESCAPED)}:{quote(self.password(), _UNESCAPED)}"
        if len(credentials) > _LONGEST_CREDENTIALS:
            raise DeviceError(
                f"its user name and password are too long: together they may have {_LONGEST_CREDENTIALS - 1} bytes, "
                "of which most that are not ASCII letters or digits count as three"
            )
        return f"{self.scheme}://{credentials}@{self.server}{self.path}"


def _read_password(path: Path) -> bytes:
    """Spaces belong to the password. An editor's byte-order mark and last line break do not."""
    try:
        content = read_at_most(path, _MAX_FILE_BYTES)
    except OSError as error:  # the message leaves out the path, which may be the password, typed in its place
        raise DeviceError(f"cannot read camera.password_file: {error.strerror}") from None
    password = (content or b"").removeprefix(b"\xef\xbb\xbf").rstrip(b"\r\n")
    if not password or b"\n" in password or b"\0" in password:
        raise DeviceError("camera.password_file must hold one line of UTF-8 text, the password")
    return password
