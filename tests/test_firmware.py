import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.config import Config, load_config
from edge.errors import DataError
from edge.toml import read_settings
from edge.web.kiosk.prompts import read_language
from trainer.settings import Settings

FIRMWARE = Path(__file__).parents[1] / "firmware_config"


def keys(value):
    return {key for name, each in value.items() for key in (keys(each) if isinstance(each, dict) else [name])}


def test_the_commented_settings_are_valid_and_complete(tmp_path):
    assert load_config(FIRMWARE / "kiosk.toml").lock.relay is None
    text = re.sub(r"^# (\w+ = |\[\w+\]$)", r"\1", (FIRMWARE / "kiosk.toml").read_text(), flags=re.MULTILINE)
    (tmp_path / "all.toml").write_text(text)
    config = load_config(tmp_path / "all.toml")
    assert keys(msgspec.to_builtins(config)) == set(re.findall(r"^(\w+) = ", text, re.MULTILINE))
    assert msgspec.structs.replace(config.attempts, liveness=None, t_r=None) == Config().attempts


def test_choices_are_read_in_any_letter_case(tmp_path):
    (tmp_path / "a.toml").write_text(
        'reliability = "e2"\nlicence = "CALIBRATED"\nnetworks.colour_spaces = ["HSV", "Lab"]'
    )
    settings = read_settings(tmp_path / "a.toml", Settings)
    assert (settings.reliability, settings.licence, settings.networks.colour_spaces) == (
        "E2",
        "CALIBRATED",
        ("hsv", "lab"),
    )
    (tmp_path / "b.toml").write_text('screen.language = "DE"')
    assert read_language(load_config(tmp_path / "b.toml").screen.language) == read_language("de")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[lock]\nactive_hihg = false", "active_hihg"),
        ("lock.seconds = 400", "lock.seconds"),
        ("lock = {relay = 17, contact = 17}", "different pins"),
        ("[lock", "line 1|end of document"),
    ],
)
def test_a_wrong_setting_is_named(refuses, tmp_path, text, message):
    (tmp_path / "kiosk.toml").write_text(text)
    assert re.search(message, refuses("run", "--config", tmp_path / "kiosk.toml"))


@pytest.mark.parametrize("unit", ["facelatch.service", "facelatch-screen.service"])
def test_systemd_accepts_the_units(tmp_path, unit):
    if not shutil.which("systemd-analyze"):
        pytest.skip("needs systemd-analyze")
    text = re.sub(r"/opt/facelatch/bin/facelatch|/usr/bin/cage", sys.executable, (FIRMWARE / unit).read_text())
    (tmp_path / unit).write_text(text)
    result = subprocess.run(
        ["systemd-analyze", "verify", "--recursive-errors=no", tmp_path / unit], capture_output=True
    )
    assert (result.returncode, result.stderr) == (0, b"")


def test_cage_starts_its_program_as_the_unit_asks():
    if not (shutil.which("cage") and shutil.which("Xwayland")):
        pytest.skip("needs Debian's cage and xwayland")
    cage = re.search(r"^ExecStart=(.* --) ", (FIRMWARE / "facelatch-screen.service").read_text(), re.MULTILINE)[
        1
    ].split()
    with tempfile.TemporaryDirectory() as runtime:
        user = {"user": 65534, "group": 65534} if os.getuid() == 0 else {}  # cage will not run as root
        if user:
            shutil.chown(runtime, **user)
        environment = {"XDG_RUNTIME_DIR": runtime, "WLR_BACKENDS": "headless", "WLR_RENDERER": "pixman"}
        command = [*cage, shutil.which("printenv"), "WAYLAND_DISPLAY"]
        result = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=20, **user)
    assert result.stdout.startswith("wayland-"), result.stderr


def test_the_installer_can_run_twice(facelatch, tmp_path):
    """Into a staging folder, with stand-ins for the programs that change the machine."""
    root, programs = tmp_path / "root", tmp_path / "programs"
    scripts = dict.fromkeys(["useradd", "chown", "systemctl", "python3"], "") | {
        "apt-get": f'echo "$@" >>{tmp_path}/apt.log',
        "id": "echo 0",
        "dpkg": "echo arm64",
    }
    files = {programs / name: f"#!/bin/sh\n{body}\n" for name, body in scripts.items()}
    files |= {
        root / f"opt/facelatch/bin/{n}": f'#!/bin/sh\nexec {Path(sys.executable).with_name(n)} "$@"\n'
        for n in ("python", "facelatch")
    }
    files |= {
        root / "opt/facelatch/bin/pip": f'#!/bin/sh\necho "$@" >>{tmp_path}/pip.log\n',
        root / "etc/os-release": "VERSION_CODENAME=trixie\n",
        root / "boot/firmware/config.txt": "[pi5]\n",
        root / "boot/firmware/cmdline.txt": "console=tty1 rootwait\r\n\n",
    }
    for path, text in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        path.chmod(0o755)
    facelatch("bundle", "keygen", tmp_path / "key")
    environment = os.environ | {"DESTDIR": str(root), "PYTHON": "python3", "PATH": f"{programs}:{os.environ['PATH']}"}

    def install(*options):
        status = subprocess.run(
            [FIRMWARE / "install.sh", "--screen", *options], env=environment, capture_output=True
        ).returncode
        return status, {path: path.read_bytes() for path in root.rglob("*") if path.is_file()}

    (command := root / "usr/local/bin/facelatch").parent.mkdir(parents=True)
    command.symlink_to(root / "opt/facelatch/bin/facelatch")  # as an earlier release left it
    assert install("--trust", tmp_path / "missing.pub")[0] == 2
    assert install()[0] == 0 and not command.is_symlink() and os.access(command, os.X_OK)
    door, setup = (tmp_path / "pip.log").read_text().splitlines()
    assert "numpy==" in door and "[setup]" not in door
    assert setup.startswith(f"--python {root}/opt/facelatch-setup/bin/python install onnxruntime==")
    assert setup.endswith("[setup]") and "numpy" not in setup
    assert install("--trust", tmp_path / "key.pub")[0] == 0
    (root / "etc/facelatch/kiosk.toml").write_text("screen.port = 9000\n")
    status, written = install()
    assert (status, written) == install() and status == 0
    assert written[root / "boot/firmware/config.txt"].count(b"include facelatch.txt") == 1
    assert written[root / "boot/firmware/cmdline.txt"] == b"console=tty1 rootwait cgroup_enable=memory\n\n"
    assert b"MemorySwapMax=0" in written[root / "etc/systemd/system/user-0.slice.d/facelatch.conf"]
    assert {"cage", "xwayland", "chromium", "espeak-ng", "alsa-utils"} <= set(
        (tmp_path / "apt.log").read_text().split()
    )
    assert b":9000/admin" in written[root / "etc/chromium/policies/managed/facelatch.json"]


@pytest.mark.parametrize(("command", "environment"), [("setup", "facelatch-setup"), ("doctor", "facelatch")])
def test_the_installed_command_runs_setup_in_its_own_environment(tmp_path, command, environment):
    (program := tmp_path / environment / "bin/facelatch").parent.mkdir(parents=True)
    program.write_text('#!/bin/sh\nprintf "%s|" "$@"\nexit 3\n')
    program.chmod(0o755)
    script = (FIRMWARE / "facelatch.sh").read_text().replace("/opt/", f"{tmp_path}/")
    result = subprocess.run(["sh", "-c", script, "facelatch", command, "a b"], capture_output=True, text=True)
    assert (result.returncode, result.stdout) == (3, f"{command}|a b|")


@given(st.sampled_from([(FIRMWARE / "kiosk.toml").read_bytes(), b"seed = 1\n[gmm]\ncomponents = 8\n"]), st.data())
def test_damaged_settings_load_or_give_one_line(tmp_path, text, data):
    start = data.draw(st.sampled_from([match.end() for match in re.finditer(rb"\n|= ", text)]))
    damage = data.draw(st.binary(max_size=4) | st.sampled_from([b"[" * 5000, b"nan", b"9" * 5000, b"1979-05-27"]))
    (tmp_path / "damaged.toml").write_bytes(text[:start] + damage + text[start + data.draw(st.integers(0, 3)) :])
    try:
        assert read_settings(tmp_path / "damaged.toml", Settings if b"gmm" in text else Config) is not None
    except DataError as error:
        assert "damaged.toml" in str(error) and "\n" not in str(error)
