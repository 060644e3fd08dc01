import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_the_base_install_enrols_and_verifies_outside_the_checkout(orl, tmp_path):
    def run(*command):
        environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        return subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)

    programs = tmp_path / "venv" / "bin"
    assert run(sys.executable, "-m", "venv", "venv").returncode == 0
    installed = run(programs / "pip", "install", "--no-compile", "-c", ROOT / "requirements-dev.txt", ROOT)
    assert installed.returncode == 0, installed.stderr
    assert not {"scikit-learn", "onnx", "scipy"} & set(run(programs / "pip", "list").stdout.split())
    for command in ("enroll", "verify"):
        result = run(programs / "facelatch", command, "ada", orl / "s5/1.pgm", "--state", "state")
        assert result.returncode == 0, result.stderr
    result = run(programs / "facelatch", "train", orl, "--out", "run")
    assert result.returncode == 2 and "pip install" in result.stderr and "Traceback" not in result.stderr
