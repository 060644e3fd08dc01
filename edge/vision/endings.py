"""Ends a JPEG or a PNG that has lost its end marker, as some cameras and uploads leave them."""

import random
import re

_JPEG_START = b"\xff\xd8"
_JPEG_END = b"\xff\xd9"
_PNG_START = b"\x89PNG\r\n\x1a\n"
_PNG_END = b"\0\0\0\0IEND\xaeB`\x82"

_MARKER = re.compile(rb"\xff(?![\x00\xd0-\xd7\xff])")  # neither a stuffed byte, a restart nor padding
_SEQUENTIAL_FRAMES = (0xC0, 0xC1)
_PROGRESSIVE_FRAME = 0xC2
_SCAN = 0xDA
_MOST_SEGMENTS = 10_000
_FILLER_BYTES = 256


def ended(content: bytes) -> list[bytes]:
    """Copies of the file with an end. Its picture is whole only if there are some, and all decode alike.

    A JPEG decoder makes up whatever a scan lacks. So each copy has other filler between the last scan and the end:
    a whole scan never reads it, and a truncated one does, even when it was cut at a restart marker.
    """
    if content.startswith(_PNG_START):
        return [content[: _end_of_chunks(content)] + _PNG_END]
    end = _end_of_scans(content) if content.startswith(_JPEG_START) else None
    if end is None:
        return []
    scans = content[:end].rstrip(b"\xff")
    fillers = bytes(_FILLER_BYTES), random.Random(0).randbytes(_FILLER_BYTES).replace(b"\xff", b"\x7f")
    restarts = [bytes([0xFF, code]) for code in range(0xD0, 0xD8)]
    orders = restarts, restarts[4:] + restarts[:4]  # a decoder skips data for a marker just ahead of the one it expects
    return [filler.join([scans, *order, _JPEG_END]) for filler, order in zip(fillers, orders, strict=True)]


def _end_of_chunks(png: bytes) -> int:
    """Finds where the last whole chunk ends. The decoder itself notices missing rows."""
    end = len(_PNG_START)
    while png[end + 4 : end + 8].isalpha():
        following = end + 12 + int.from_bytes(png[end : end + 4])  # length, type, data and checksum
        if following > len(png):
            break
        end = following
    return end


def _end_of_scans(jpeg: bytes) -> int | None:
    """Finds where the scan that completes the picture ends, or None if the file stops before that scan."""
    owed: set[tuple[int, int]] = set()  # (component, coefficient) that no scan has given in full yet
    position = len(_JPEG_START)
    progressive = False
    for _ in range(_MOST_SEGMENTS):
        marker = _MARKER.search(jpeg, position)
        if marker is None:
            return None
        head = jpeg[marker.end() : marker.end() + 3]
        if len(head) < 3:
            return None
        code = head[0]
        position = marker.end() + 1 + int.from_bytes(head[1:])
        segment = jpeg[marker.end() + 3 : position]
        if code in (*_SEQUENTIAL_FRAMES, _PROGRESSIVE_FRAME):
            progressive = code == _PROGRESSIVE_FRAME
            owed = {(component, coefficient) for component in segment[6:18:3] for coefficient in range(64)}
        elif code == _SCAN and owed and 6 <= len(segment) <= 12 and position <= len(jpeg):
            first, last, approximation = segment[-3:] if progressive else (0, 63, 0)
            if approximation & 0x0F == 0:  # no lower bits are left for a later scan
                owed -= {(component, each) for component in segment[1:-3:2] for each in range(first, last + 1)}
            if not owed:
                following = _MARKER.search(jpeg, position)
                return following.start() if following else len(jpeg)
    return None
