import json
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import cv2
import numpy as np
import pytest
from PIL import Image

import edge
from benchmarks.process import FACELATCH


@pytest.fixture
def state(facelatch, orl, tmp_path):
    result = facelatch("enroll", "ada", *(orl / f"s5/{n}.pgm" for n in range(1, 6)), "--state", tmp_path / "state")
    assert (result.status, result.out) == (0, "enrolled ada from 5 photos\n")
    return "--state", tmp_path / "state"


@pytest.fixture
def wall(tmp_path):
    Image.new("RGB", (92, 112), "grey").save(tmp_path / "wall.png")
    return tmp_path / "wall.png"


def test_the_exit_status_is_the_outcome(facelatch, orl, state, wall):
    assert facelatch("verify", "ada", orl / "s5/1.pgm", *state).status == 0
    assert facelatch("verify", "ada", *(orl / f"s9/{n}.pgm" for n in (1, 2, 3)), *state).status == 1
    assert facelatch("verify", "ada", wall, *state).status == 3


def test_json_holds_the_decisions_fields(facelatch, state, wall):
    decision = json.loads(facelatch("verify", "ada", wall, "--json", *state).out)
    assert decision == {"outcome": "recapture", "score": None, "reliability": 0.5, "hint": "no face", "captures": 1}


def test_the_program_has_printed_and_logged_all_before_it_leaves(facelatch, orl, state, monkeypatch):
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    result = subprocess.run([FACELATCH, "verify", "ada", orl / "s5/1.pgm", "--json", *state], capture_output=True)
    assert (result.returncode, json.loads(result.stdout)["outcome"], result.stderr) == (0, "accept", b"")
    assert "verify  ada  accept" in facelatch("log", "show", *state).out


def test_importing_the_package_turns_telemetry_off_before_onnxruntime_is_loaded(monkeypatch):
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY")
    script = "import edge, os, sys; print(os.environ['ORT_DISABLE_TELEMETRY'], 'onnxruntime' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script]).split() == [b"1", b"False"]


def test_every_name_of_the_package_can_be_imported():
    assert [getattr(edge, name).__name__ for name in edge.__all__] == edge.__all__
    assert set(edge.__all__) <= set(dir(edge)) and not hasattr(edge, "Verifer")


def test_bad_input_gets_one_line(refuses, orl, state, wall, tmp_path):
    assert "nobody is enrolled as 'bo'" in refuses("verify", "bo", orl / "s5/1.pgm", *state)
    assert "No such file" in refuses("verify", "ada", tmp_path / "missing.jpg", *state)
    assert "no face" in refuses("enroll", "bo", wall, *state)
    assert "T_R" in refuses("verify", "ada", wall, "--t-r", "nan", *state)
    assert "name" in refuses("enroll", " ", orl / "s5/1.pgm", *state)


def test_enrolment_names_the_photos_that_it_skips(facelatch, orl, wall, tmp_path):
    result = facelatch("enroll", "bo", orl / "s9/1.pgm", wall, "--state", tmp_path)
    assert result.status == 0 and f"skipped {wall}: no face" in result.err


def test_a_fifty_megapixel_photo_is_accepted(facelatch, orl, state, tmp_path):
    Image.open(orl / "s5/1.pgm").resize((6440, 7840), Image.Resampling.BILINEAR).save(tmp_path / "large.jpg")
    assert facelatch("verify", "ada", tmp_path / "large.jpg", *state).status == 0


def test_another_model_makes_its_own_template(facelatch, orl, state, demo):
    assert facelatch("verify", "ada", orl / "s5/1.pgm", *state, "--bundle", demo.folder / "demo.bundle").status == 0
    with closing(sqlite3.connect(state[1] / "door.sqlite")) as db:
        assert db.execute("SELECT count(DISTINCT model) FROM templates").fetchone() == (2,)


def test_the_people_are_private_and_a_damaged_store_is_named(refuses, orl, state):
    database = state[1] / "door.sqlite"
    assert database.stat().st_mode & 0o077 == 0
    database.write_bytes(b"not a database" * 100)
    assert "door.sqlite" in refuses("verify", "ada", orl / "s5/1.pgm", *state)


def test_run_prompts_and_decides_on_a_folder_and_on_a_video(facelatch, orl, photo, state, wall, tmp_path):
    (tmp_path / "frames").mkdir()
    shutil.copy(wall, tmp_path / "frames/frame2.png")
    shutil.copy(orl / "s5/1.pgm", tmp_path / "frames/frame10.pgm")
    video = cv2.VideoWriter(str(tmp_path / "visit.avi"), cv2.VideoWriter.fourcc(*"MJPG"), 10, (92, 112))
    for frame in [np.full((112, 92, 3), 128, np.uint8)] * 30 + [photo(5, 1)] * 20:
        video.write(frame)
    video.release()
    for source in ("frames", "visit.avi"):
        result = facelatch("run", "--claim", "ada", "--source", tmp_path / source, *state)
        assert result.status == 0
        assert result.out.index("recapture: no face") < result.out.index("accept")


@pytest.mark.parametrize("bundle", ["starter", "yunet_bundle", "recommended"])
def test_photos_as_users_bring_them_get_what_their_names_say(facelatch, shared, request, tmp_path, bundle):
    options = ("--state", tmp_path, *(() if bundle == "starter" else ("--bundle", request.getfixturevalue(bundle))))
    photos = sorted((shared / "data/photos").iterdir())
    assert facelatch("enroll", "ada", shared / "data/photos/enroll.jpg", *options).status == 0
    expected = {path.name: {"error": 2, "retry": 3}.get(path.name.split("-")[0], 0) for path in photos}
    assert {path.name: facelatch("verify", "ada", path, *options).status for path in photos} == expected


def test_bench_needs_no_photo(facelatch, tmp_path):
    result = facelatch("bench", "--state", tmp_path)
    assert result.status == 0 and all(
        stage in result.out for stage in ("frame to decision", "landmarks", "reliability")
    )
