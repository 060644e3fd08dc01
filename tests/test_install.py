import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
# Bookworm's numpy, and the lowest of the other two that pyproject.toml allows.
OLDEST = {"numpy": "1.24", "opencv-python-headless": "4.11", "onnxruntime": "1.24"}
QUICK_TESTS = "usb or frozen or looping or rotation or dead_broker or drill"  # cameras, whole visits and a site
FOR_THE_TESTS = [
    "pytest",
    "hypothesis",
    "huggingface-hub",
    "threadpoolctl",
    "nimfa==1.4.0",
    "gpiozero",
    "evdev",
    "psutil",
]
SELF_TEST = """
import sys, cv2, numpy, onnxruntime
from pathlib import Path
from edge.bundle.reader import Bundle
from edge.matching.selftest import self_test
self_test(Bundle.read(Path(sys.argv[1])))
print(numpy.__version__, cv2.__version__, onnxruntime.__version__)
"""


@pytest.mark.slow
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


@pytest.mark.foreign
def test_the_door_works_on_the_oldest_versions_that_the_installer_can_pick(recommended, tmp_path):
    required = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    assert {f"{name}>={version}" for name, version in OLDEST.items()} <= {each.split(",")[0] for each in required}
    if not (bookworm := shutil.which("python3.11", path=os.defpath) or shutil.which("python3.11")):
        pytest.skip("needs Python 3.11, which is Bookworm's")
    python = tmp_path / "bin/python"
    subprocess.run([bookworm, "-m", "venv", "--without-pip", tmp_path], check=True)
    wheels = ["numpy==1.24.2", "opencv-python-headless==4.11.0.86", "onnxruntime==1.24.1"]
    install = ["install", "--quiet", "--no-compile", f"{ROOT}[site]", *wheels, *FOR_THE_TESTS]
    subprocess.run([sys.executable, "-m", "pip", "--python", python, *install], check=True)

    versions = subprocess.check_output([python, "-c", SELF_TEST, recommended], cwd=ROOT, text=True).split()
    assert [each.rsplit(".", 1)[0] for each in versions] == list(OLDEST.values())
    tests = ["tests/door/test_devices.py", "tests/door/test_mqtt.py", "tests/site/sharing", "-k", QUICK_TESTS]
    subprocess.run([python, "-m", "pytest", "-q", f"--basetemp={tmp_path / 'tests'}", *tests], cwd=ROOT, check=True)
