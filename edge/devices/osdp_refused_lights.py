"""Reads the light commands that libosdp refuses.

The standard forbids a light whose on and off times are both zero. libosdp answers such a command with a NAK and shows
it to nobody, though its other half may hold the panel's verdict. So this follows the secure channel beside libosdp, as
its osdp_sc.c does, and believes only a command whose MAC continues the session's chain. It sends nothing.
"""

import hmac
import struct
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from osdp import LEDColor, PermanentLEDControlCode, TemporaryLEDControlCode, commands

_START = 0x53
_FROM_READER = 0x80
_HEADER = struct.Struct("<BBHB")  # start, address, length and control
_HAS_CRC = 0x04  # a bit of the control byte
_HAS_SECURITY_BLOCK = 0x08  # another
_CHALLENGE = 0x11  # SCS_11
_CRYPTOGRAM = 0x12  # SCS_12
_FIRST_MAC = 0x14  # SCS_14
_WITH_MAC = 0x15  # SCS_15, and all after it
_ENCRYPTED_COMMAND = 0x17  # SCS_17
_LED = 0x69
_NAK = 0x41
_LED_RECORD = struct.Struct("<BB5sH5s")  # reader, light, the temporary half, its timer, and the permanent half
_BLOCK_BYTES = 16
_MAC_BYTES = 4
_END_MARK = b"\x80"


class _Packet(NamedTuple):
    security: int  # the type of its security block
    code: int
    data: bytes
    signed: bytes  # all that comes before the MAC
    mac: bytes  # empty in the handshake


class _SessionKeys(NamedTuple):
    encryption: bytes
    mac1: bytes
    mac2: bytes


class RefusedLights:
    def __init__(self, address: int, key: Callable[[], bytes]) -> None:
        """`key` is asked at each handshake, since a panel may have set a new one."""
        self._address = address
        self._key = key
        self._keys: _SessionKeys | None = None
        self._reply_mac: bytes | None = None

    def follow(self, received: bytes, sent: bytes) -> list[commands.LED]:
        """Takes each reply, with the last bytes that came before it. Gives the lights that this reply refuses."""
        reply = next(_latest_first(sent, self._address | _FROM_READER), None)
        if reply is None:
            return []
        heard = _latest_first(received, self._address)
        if reply.security == _CRYPTOGRAM:
            challenge = next((each for each in heard if each.security == _CHALLENGE), None)
            self._keys = _session_keys(self._key(), challenge.data) if challenge else None
            self._reply_mac = None
        elif reply.security == _FIRST_MAC:
            self._reply_mac = reply.data if len(reply.data) == _BLOCK_BYTES else None
        elif self._keys and (previous_mac := self._reply_mac):
            for command in heard:
                command_mac = _verified_mac(command, self._keys, previous_mac)
                if command_mac and (reply_mac := _verified_mac(reply, self._keys, command_mac)):
                    self._reply_mac = reply_mac
                    if command.code == _LED and reply.code == _NAK:
                        return list(_lights(_plain_data(command, self._keys, previous_mac)))
                    break
        return []


def _latest_first(traffic: bytes, address: int) -> Iterator[_Packet]:
    """The whole packets of that address that have a security block."""
    start = len(traffic)
    while (start := traffic.rfind(bytes([_START, address]), 0, start)) >= 0:
        with suppress(struct.error, IndexError):  # it is cut short, or those two bytes begin no packet
            _, _, length, control = _HEADER.unpack_from(traffic, start)
            if control & _HAS_SECURITY_BLOCK and start + length <= len(traffic):
                check_bytes = 2 if control & _HAS_CRC else 1
                yield _parsed(traffic[start : start + length - check_bytes])


def _parsed(packet: bytes) -> _Packet:
    block_length = packet[_HEADER.size]
    security = packet[_HEADER.size + 1]
    code_at = _HEADER.size + block_length
    mac_at = len(packet) - _MAC_BYTES if security >= _WITH_MAC else len(packet)
    return _Packet(security, packet[code_at], packet[code_at + 1 : mac_at], packet[:mac_at], packet[mac_at:])


def _encrypt(key: bytes, iv: bytes, blocks: bytes) -> bytes:
    return Cipher(algorithms.AES(key), modes.CBC(iv)).encryptor().update(blocks)


def _session_keys(key: bytes, challenge: bytes) -> _SessionKeys:
    seeds = (bytes([1, purpose]) + challenge[:6] for purpose in (0x82, 0x01, 0x02))
    return _SessionKeys(*(_encrypt(key, bytes(_BLOCK_BYTES), seed.ljust(_BLOCK_BYTES, b"\0")) for seed in seeds))


def _verified_mac(packet: _Packet, keys: _SessionKeys, previous_mac: bytes) -> bytes | None:
    """The whole MAC, if the packet carries its first bytes."""
    padded = packet.signed
    if missing := -len(padded) % _BLOCK_BYTES:
        padded += _END_MARK.ljust(missing, b"\0")
    chained = _encrypt(keys.mac1, previous_mac, padded[:-_BLOCK_BYTES])[-_BLOCK_BYTES:] or previous_mac
    mac = _encrypt(keys.mac2, chained, padded[-_BLOCK_BYTES:])
    return mac if hmac.compare_digest(mac[:_MAC_BYTES], packet.mac) else None


def _plain_data(command: _Packet, keys: _SessionKeys, previous_mac: bytes) -> bytes:
    if command.security != _ENCRYPTED_COMMAND:
        return command.data
    iv = bytes(byte ^ 0xFF for byte in previous_mac)
    padded = Cipher(algorithms.AES(keys.encryption), modes.CBC(iv)).decryptor().update(command.data)
    return padded.rstrip(b"\0").removesuffix(_END_MARK)


def _lights(data: bytes) -> Iterator[commands.LED]:
    """Those of the door's one light that are sound but for their times."""
    if len(data) % _LED_RECORD.size:
        return
    for reader, light, temporary, timer, permanent in _LED_RECORD.iter_unpack(data):
        if reader == light == 0:
            with suppress(ValueError):  # an unknown code or colour, or two halves that do nothing
                yield commands.LED(
                    temporary=commands.TemporaryLEDParams(
                        control_code=TemporaryLEDControlCode(temporary[0]), timer_count=timer, **_blink(temporary)
                    ),
                    permanent=commands.PermanentLEDParams(
                        control_code=PermanentLEDControlCode(permanent[0]), **_blink(permanent)
                    ),
                )


def _blink(half: bytes) -> dict[str, Any]:
    """With no times at all, the on colour is steady."""
    _, on_count, off_count, on_colour, off_colour = half
    return {
        "on_count": on_count if on_count or off_count else 1,
        "off_count": off_count,
        "on_color": LEDColor(on_colour),
        "off_color": LEDColor(off_colour),
    }
