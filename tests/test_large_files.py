"""A file that a user names may be huge, or endless. Each is refused in one line, without being read whole."""

import json
import os
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.bundle.reader import Bundle
from edge.errors import FacelatchError
from edge.files import read_at_most
from export.embeddings import read_embedding
from trainer.data.read import read_data
from trainer.runs import read_run


@pytest.fixture(params=["huge", "endless"])
def too_large(request, tmp_path):
    path = tmp_path / "large"
    if request.param == "endless":
        path.symlink_to("/dev/zero")
    else:
        path.touch()
        os.truncate(path, 2**36)  # sparse
    return path


@given(st.binary(max_size=20), st.integers(0, 20))
def test_a_file_is_read_whole_or_not_at_all(tmp_path, content, limit):
    (tmp_path / "file").write_bytes(content)
    assert read_at_most(tmp_path / "file", limit) == (content if len(content) <= limit else None)


def test_a_pipe_within_the_limit_is_read():
    reading, writing = os.pipe()
    os.write(writing, b"key")
    os.close(writing)
    assert read_at_most(Path(f"/dev/fd/{reading}"), 3) == b"key"
    os.close(reading)


def test_a_key_is_refused(refuses, too_large, tmp_path):
    assert "too large to be a key" in refuses("bundle", "trust", too_large, "--state", tmp_path / "state")
    assert "too large to be a key" in refuses("export", "starter", "--sign", too_large, "--out", tmp_path / "out")


@pytest.mark.parametrize("read", [Bundle.read, read_embedding])
def test_a_bundle_or_weights_are_refused(read, too_large):
    with pytest.raises(FacelatchError, match=r"large.* MB"):
        read(str(too_large))


def test_a_list_of_faces_is_refused(too_large, tmp_path, monkeypatch):
    monkeypatch.setattr("edge.table.MAX_BYTES", 2**20)
    too_large.rename(tmp_path / "faces.csv")
    with pytest.raises(FacelatchError, match="too large"):
        read_data(tmp_path)


def test_a_file_of_a_run_is_refused(too_large, tmp_path):
    origin = json.loads(Bundle.read().text)["origin"]
    run = {"recipe": {"data": [], "settings": {}}, "origin": origin, "experts": {}, "licences": {}}
    run |= {"embedding": None, "calibration": None, "checksums": {too_large.name: ""}}
    (tmp_path / "run.json").write_text(json.dumps(run))
    with pytest.raises(FacelatchError, match="too large"):
        read_run(tmp_path)
