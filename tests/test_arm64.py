"""The base install on an emulated Pi processor. It shows that the answers agree, and nothing about speed."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

pytestmark = pytest.mark.foreign

SCRIPT = """
import json, platform, sys
from edge.cli.main import main
print(platform.machine())
for command in json.loads(sys.argv[1]):
    print(main(command), flush=True)
"""
NETWORK_SCRIPT = """
import json, sys
from edge import Verifier, load_photo
from edge.bundle.reader import Bundle
bundle, photo = Bundle.read(sys.argv[1]), load_photo(sys.argv[2])
samples = [Verifier(bundle.running_in(floats=each)).analyze(photo) for each in (False, True)]
print(json.dumps([each.observations[0].values[:-1].tolist() for each in samples]))
"""


@pytest.fixture(scope="module", params=["bookworm", "trixie"])
def arm_python(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    command = Path(__file__).parents[1] / ".ci/arm64", request.param, folder
    subprocess.run(command, env=os.environ | {"PYTHON": sys.executable}, check=True)
    return folder / "python"


@pytest.mark.parametrize("cpu", ["cortex-a72", "cortex-a76"], ids=["Pi 4", "Pi 5, with dot products"])
def test_integers_and_floats_give_the_same_vector_as_here(arm_python, cpu, shared, recommended, tmp_path):
    def vectors(python):
        command = python, "-c", NETWORK_SCRIPT, recommended, shared / "data/photos/clean.jpg"
        return json.loads(subprocess.check_output(command, cwd=tmp_path, env=os.environ | {"QEMU_CPU": cpu}))

    assert np.corrcoef(vectors(arm_python) + vectors(sys.executable)).min() > 0.99


def test_aarch64_gives_the_same_decisions(arm_python, orl, shared, recommended, tmp_path):
    photos = shared / "data/photos"
    probes = [
        *(photos / name for name in ("same-portrait.jpg", "same-phone.heic", "retry-few-pixels.jpg")),
        orl / "s9/1.pgm",
    ]

    def decisions(python, state):
        commands = [["enroll", "ada", photos / "enroll.jpg"], *(["verify", "ada", probe, "--json"] for probe in probes)]
        commands += [["verify", "ada", probe, "--json", "--bundle", recommended] for probe in (probes[0], probes[-1])]
        arguments = json.dumps([[*map(str, command), "--state", state] for command in commands])
        lines = subprocess.check_output([python, "-c", SCRIPT, arguments], cwd=tmp_path, text=True).splitlines()
        return lines[0], lines[2::2], [json.loads(line) for line in lines[3::2]]

    (machine, statuses, emulated), (_, expected, native) = (decisions(arm_python, "a"), decisions(sys.executable, "b"))
    assert machine == "aarch64" and statuses == expected == ["0", "0", "0", "3", "3", "0", "1"]
    assert [each["score"] for each in emulated] == pytest.approx([each["score"] for each in native], abs=0.25)
