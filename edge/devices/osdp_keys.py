"""The secure channel's keys: one file for each peer in the state folder, which only its owner can read."""

import re
from pathlib import Path
from typing import Literal

from edge.errors import DeviceError
from edge.files import leave_to_folders_owner, write_atomically

Peer = Literal["reader", "panel"]

KEY_BYTES = 16
_DEFAULT_KEY = bytes(range(0x30, 0x40))  # SCBK-D, which the standard publishes


def key_file(state: Path, peer: Peer) -> Path:
    return state / f"osdp-{peer}.key"


def parse_key(text: str) -> bytes:
    digits = "".join(text.split())
    if not re.fullmatch(rf"[0-9A-Fa-f]{{{2 * KEY_BYTES}}}", digits):
        raise DeviceError(f"an OSDP key is {2 * KEY_BYTES} hex digits")
    if (key := bytes.fromhex(digits)) == _DEFAULT_KEY or len(set(key)) == 1:
        raise DeviceError("that key is OSDP's default or one byte repeated, which anybody can guess")
    return key


def read_key(path: Path) -> bytes:
    if not path.exists():
        raise DeviceError("not paired: run facelatch pair")
    if path.stat().st_mode & 0o077:
        raise DeviceError(f"other users can read {path}: chmod 600 it")
    try:
        return parse_key(path.read_text(errors="replace"))
    except DeviceError as error:
        raise DeviceError(f"{path} is damaged, so pair again: {error}") from None


def store_key(path: Path, key: bytes) -> None:
    """Under sudo the file goes to the folder's owner, who runs the door."""
    write_atomically(path, f"{parse_key(key.hex()).hex()}\n".encode(), 0o600)
    leave_to_folders_owner(path)
