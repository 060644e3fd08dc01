"""Fuzzes one of the project's own parsers: pip install atheris, then python -m tests.fuzz TARGET -max_total_time=120

A target may refuse its input with a FacelatchError. Anything else is a finding, to be kept as a test.
"""

import io
import pickle
import sys
import tempfile
import zipfile
from contextlib import suppress
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["edge", "export", "dateutil"]):
    from edge.access.card_formats import encode
    from edge.access.credentials import BadgeRead, badge_key, clean_badge
    from edge.access.hours import hours_text, read_holiday, read_hours
    from edge.access.notation import respelt
    from edge.bundle.reader import CHECKSUM, MANIFEST, Bundle, sha256
    from edge.config import ReaderSettings, WiegandSettings
    from edge.dates import day_end, day_start, end_text, start_text
    from edge.devices.wiegand_frames import FrameDecoder, Pulse, frames_of
    from edge.errors import FacelatchError
    from edge.matching.verifier import Verifier
    from edge.site.sharing.joining import read_invitation
    from export.graphs.torch_file import read_tensors

SCRATCH = Path(tempfile.mkdtemp())
STARTER = Bundle.read()
INVITATION = (
    b'{"site":"a1","owner":"office","owner_key":"KEY","door":"b2","name":"front","key":"KEY","pin_key":"KEY",'
    b'"server":{"url":"tls://[::1]:4222","user":"door","password":"x","authority":null}}'
).replace(b"KEY", b"A" * 43 + b"=")
WIEGAND = WiegandSettings(2, 3, ("26-bit", "35-bit", "37-bit"), "8-bit")


def text_of(data):
    return data.decode(errors="surrogateescape")


def badges(data):
    text = text_of(data)
    badge_key(text)
    for notation in ("decimal", "hex"):
        respelt(text, ReaderSettings("path", notation, reversed=True), "decimal")
    badge = clean_badge(text)
    assert clean_badge(badge) == badge and badge_key(badge) == badge_key(text)


def schedules(data):
    text = text_of(data)
    with suppress(FacelatchError):
        windows = read_hours(text)
        assert read_hours(hours_text(windows)) == windows
    start, end = day_start(text.partition("..")[0]), day_end(text.partition("..")[0])
    assert (day_start(start_text(start)), day_end(end_text(end))) == (start, end)
    assert read_holiday(str(holiday := read_holiday(text))) == holiday


def wiegand(data):
    pulses, time, number = [], 0, 0
    for byte in data:
        time, number = time + (0.2 if byte & 0x7C == 0x7C else 0.002), number + (2 if byte == 2 else 1)
        pulses.append(None if byte == 255 else Pulse(str(byte & 1), time, number))
    decoder = FrameDecoder(WIEGAND)
    for frame in frames_of([*pulses, None]):
        if isinstance(read := decoder.read(frame), BadgeRead):
            assert frame.whole and encode(read.text, f"{len(frame.bits)}-bit") == frame.bits


def invitations(data):
    (path := SCRATCH / "invitation").write_bytes(data)
    read_invitation(path)


def tensors(data):
    assert all(each.dtype.kind in "fi" for each in read_tensors(data).values())


def bundles(data):
    """As a file, and as the manifest of a bundle that is otherwise sound."""
    with suppress(FacelatchError):
        Bundle.parse(io.BytesIO(data), "fuzzed")
    Verifier(Bundle._check({MANIFEST: data, CHECKSUM: sha256(data).encode(), **STARTER.files}))


def small_zip():
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(MANIFEST, "{}")
    return file.getvalue()


TENSOR_FILE = b"".join(pickle.dumps(each, 2) for each in (1, 2, {})) + (
    b"\x80\x02}(U\x01wctorch._utils\n_rebuild_tensor_v2\n((U\x07storagectorch\nFloatStorage\nU\x010tQK\x00K\x02\x85tRu."
    + pickle.dumps(["0"], 2)
    + (2).to_bytes(8, "little")
    + bytes(8)
)
SEEDS = {
    badges: [b"04:A1:B2:C3", b"0x04A1B2C3", b"123:45678", b"0001001"],
    schedules: [
        b"Mon-Fri 08:00-18:00; Sat 10pm-6am, Hol 0:00-24:00",
        b"2027-12-24..26 Dec 2027",
        b"2027-03-31T18:00+02:00",
    ],
    wiegand: [bytes(map(int, encode("12:345", "26-bit"))), bytes(map(int, encode("12:345", "35-bit")))],
    invitations: [INVITATION],
    tensors: [TENSOR_FILE],
    bundles: [STARTER.text, small_zip()],
}


def main():
    target = next(each for each in SEEDS if each.__name__ == sys.argv[1])
    (corpus := SCRATCH / "corpus").mkdir()
    for number, seed in enumerate(SEEDS[target]):
        (corpus / str(number)).write_bytes(seed)

    def run(data):
        with suppress(FacelatchError):
            target(data)

    atheris.Setup([sys.argv[0], str(corpus), f"-artifact_prefix={SCRATCH}/", *sys.argv[2:]], run)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
