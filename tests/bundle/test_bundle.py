import json
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge import BundleError
from edge.bundle.reader import STARTER, Bundle


def rewritten(path, name, change):
    with zipfile.ZipFile(STARTER) as source, zipfile.ZipFile(path, "w") as target:
        for each in source.namelist():
            content = change(source.read(each)) if each == name else source.read(each)
            if content is not None:
                target.writestr(each, content)
    return path


def edited(change):
    def apply(content):
        manifest = json.loads(content)
        change(manifest)
        return json.dumps(manifest)

    return apply


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("landmarks.npz", lambda content: content[:-1] + b"x", "landmarks.npz does not match its checksum"),
        ("landmarks.npz", lambda content: None, "landmarks.npz is missing"),
        ("manifest.json", lambda content: None, "no manifest.json"),
        ("manifest.json", lambda content: b"[" * 100_000, "damaged"),
        ("manifest.json", edited(lambda m: m.update(format=99, novelty=1)), "format 99, newer"),
        ("manifest.json", edited(lambda m: m["calibration"].update(threshold=-9)), "does not match its checksum"),
    ],
)
def test_a_bad_bundle_gets_one_line(refuses, orl, tmp_path, name, change, message):
    bundle = rewritten(tmp_path / "bad.bundle", name, change)
    assert message in refuses("verify", "ada", orl / "s1/1.pgm", "--bundle", bundle, "--state", tmp_path)


@given(st.data())
def test_a_changed_byte_is_refused_or_changes_nothing(tmp_path, data):
    content = bytearray(STARTER.read_bytes())
    near_the_index = st.integers(len(content) - 700, len(content) - 1)
    content[data.draw(st.integers(0, len(content) - 1) | near_the_index)] ^= data.draw(st.integers(1, 255))
    (tmp_path / "bad.bundle").write_bytes(content)
    try:
        bundle = Bundle.read(tmp_path / "bad.bundle")
    except BundleError as error:
        assert "bad.bundle" in str(error)
    else:
        assert bundle == Bundle.read()


def test_a_zip_bomb_is_refused_unopened(tmp_path):
    with zipfile.ZipFile(tmp_path / "bomb", "w") as archive:
        archive.writestr("manifest.json", b"")
        archive.getinfo("manifest.json").file_size = 2**31
    with pytest.raises(BundleError, match="too large"):
        Bundle.read(tmp_path / "bomb")


def test_the_starter_is_small_and_holds_only_our_own_weights():
    assert sum(path.stat().st_size for path in STARTER.parent.iterdir()) <= 8_000_000
    for path in STARTER.parent.iterdir():
        with zipfile.ZipFile(path) as archive:
            assert not {"yunet.onnx", "network.onnx", "network-float.onnx"} & set(archive.namelist())
