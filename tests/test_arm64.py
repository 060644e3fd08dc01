"""The base install on an emulated Pi processor. It shows that the answers agree, and nothing about speed."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = """
import json, platform, sys
from edge.cli.main import main
print(platform.machine())
for command in json.loads(sys.argv[1]):
    print(main(command), flush=True)
"""


@pytest.mark.parametrize("suite", ["bookworm", "trixie"])
def test_aarch64_gives_the_same_decisions(suite, orl, shared, recommended, tmp_path):
    if not os.environ.get("CI"):
        pytest.skip("downloads Debian's arm64 packages: set CI=true")
    subprocess.run(
        [Path(__file__).parents[1] / ".ci/arm64", suite, tmp_path / "arm"],
        env=os.environ | {"PYTHON": sys.executable},
        check=True,
    )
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

    (machine, statuses, emulated), (_, expected, native) = (
        decisions(tmp_path / "arm/python", "a"),
        decisions(sys.executable, "b"),
    )
    assert machine == "aarch64" and statuses == expected == ["0", "0", "0", "3", "3", "0", "1"]
    assert [each["score"] for each in emulated] == pytest.approx([each["score"] for each in native], abs=0.25)
