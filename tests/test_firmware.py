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


class Staged:
    """A folder to install into, with stand-ins for the programs that change the machine."""

    def __init__(self, folder, system="ID=debian", architecture="amd64", pi=False, **scripts):
        self.root, self._folder, programs = folder / "root", folder, folder / "programs"
        scripts = {
            **dict.fromkeys(["useradd", "chown", "python3"], ""),
            **{name: f'echo "$@" >>{folder}/{name}.log' for name in ("apt-get", "groupadd", "systemctl")},
            "id": "echo 0",
            "dpkg": f"echo {architecture}",
            "apt-cache": "echo Version: 1",
            **scripts,
        }
        venv = self.root / "opt/facelatch/bin"
        files = {programs / name: f"#!/bin/sh\n{body}\n" for name, body in scripts.items()}
        files |= {
            venv / n: f'#!/bin/sh\nexec {Path(sys.executable).with_name(n)} "$@"\n' for n in ("python", "facelatch")
        }
        files |= {venv / "pip": f'#!/bin/sh\necho "$@" >>{folder}/pip.log\n', self.root / "etc/os-release": system}
        if pi:
            files[self.root / "boot/firmware/config.txt"] = "camera_auto_detect=0\ndtoverlay=imx219\n[pi5]\n"
            files[self.root / "boot/firmware/cmdline.txt"] = "console=tty1 rootwait\r\n\n"
        for path, text in files.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
            path.chmod(0o755)
        self._environment = {"DESTDIR": str(self.root), "PYTHON": "python3", "PATH": f"{programs}:{os.environ['PATH']}"}

    def install(self, *options):
        command = [FIRMWARE / "install.sh", *options]
        return subprocess.run(command, env=os.environ | self._environment, capture_output=True, text=True)

    def read(self, path):
        return (self.root / path).read_bytes().decode()

    def calls(self, program):
        return (self._folder / f"{program}.log").read_text()


UBUNTU, UNITS = "ID=ubuntu\nID_LIKE=debian", "etc/systemd/system"


def test_the_installer_can_run_twice_on_a_pi(facelatch, tmp_path):
    machine = Staged(tmp_path, architecture="arm64", pi=True)
    facelatch("bundle", "keygen", tmp_path / "key")
    (command := machine.root / "usr/local/bin/facelatch").parent.mkdir(parents=True)
    command.symlink_to(machine.root / "opt/facelatch/bin/facelatch")  # as an earlier release left it
    assert machine.install("--screen", "--site", "--trust", tmp_path / "key.pub").returncode == 0
    assert not command.is_symlink() and os.access(command, os.X_OK)
    door, setup = machine.calls("pip").splitlines()
    assert "numpy==" in door and "[setup]" not in door
    assert setup.startswith(f"--python {machine.root}/opt/facelatch-setup/bin/python install onnxruntime==")
    assert setup.endswith("[setup]") and "numpy" not in setup
    (machine.root / "etc/facelatch/kiosk.toml").write_text("screen.port = 9000\n")
    (enabled := machine.root / UNITS / "multi-user.target.wants/facelatch-screen.service").parent.mkdir()
    enabled.symlink_to("gone")
    assert machine.install().returncode == 0  # which keeps the screen
    written = {path: path.read_bytes() for path in machine.root.rglob("*") if path.is_file()}
    assert machine.install("--screen").returncode == 0
    assert written == {path: path.read_bytes() for path in machine.root.rglob("*") if path.is_file()}
    assert machine.read("boot/firmware/config.txt").count("include facelatch.txt") == 1
    assert "camera_auto_detect" not in machine.read("boot/firmware/facelatch.txt")
    assert machine.read("boot/firmware/cmdline.txt") == "console=tty1 rootwait cgroup_enable=memory\n\n"
    assert "MemorySwapMax=0" in machine.read(f"{UNITS}/user-0.slice.d/facelatch.conf")
    wanted = {"cage", "xwayland", "polkitd", "chromium", "espeak-ng", "alsa-utils", "python3-picamera2"}
    assert wanted <= set(machine.calls("apt-get").split())
    assert ":9000/admin" in machine.read("etc/chromium/policies/managed/facelatch.json")


def test_a_door_on_a_server_gets_nothing_of_a_pis(tmp_path):
    machine = Staged(tmp_path, UBUNTU)
    assert machine.install().returncode == 0
    config = load_config(machine.root / "etc/facelatch/kiosk.toml")
    assert (config.role, config.camera.source, config.clock_set_file) == ("door", 0, None)
    assert "picamera2" not in machine.calls("apt-get") and "numpy" not in machine.calls("pip")
    assert not (machine.root / "boot").exists() and not (machine.root / "etc/systemd/system.conf.d").exists()
    groups = re.search("^SupplementaryGroups=(.*)", machine.read(f"{UNITS}/facelatch.service"), re.MULTILINE)[1]
    assert set(groups.split()) <= set(machine.calls("groupadd").split())


def test_a_pi_whose_system_lacks_picamera2_is_told_so(tmp_path):
    machine = Staged(
        tmp_path, UBUNTU, "arm64", pi=True, **{"apt-cache": "[ $2 != python3-picamera2 ] && echo Version: 1"}
    )
    result = machine.install()
    assert result.returncode == 0 and "has no python3-picamera2" in result.stderr
    assert "python3-lgpio" in machine.calls("apt-get") and "picamera2" not in machine.calls("apt-get")


def test_an_office_stays_one_until_its_settings_say_otherwise(tmp_path):
    machine = Staged(tmp_path)
    settings, unit = machine.root / "etc/facelatch/kiosk.toml", machine.root / UNITS / "facelatch.service.d/office.conf"
    assert machine.install("--role", "office").returncode == machine.install().returncode == 0
    assert load_config(settings).role == "office" and "facelatch serve" in unit.read_text()
    assert "espeak-ng" not in machine.calls("apt-get")
    assert "has the role office" in machine.install("--role", "door").stderr
    settings.write_text('role = "door"')
    assert machine.install().returncode == 0 and not unit.exists()


@pytest.mark.parametrize(
    ("machine", "options", "cause"),
    [
        ({"architecture": "armhf"}, [], "64-bit"),
        ({"system": "ID=fedora"}, [], "Debian or Ubuntu"),
        ({"python3": "exit 1"}, [], "Python 3.11"),
        ({"system": UBUNTU}, ["--screen"], "snap"),
        ({}, ["--role", "office", "--screen"], "no kiosk screen"),
        ({}, ["--role"], "door or office"),
        ({}, ["--trust", "missing.pub"], "public key"),
    ],
)
def test_the_installer_refuses_in_one_line_and_installs_nothing(tmp_path, machine, options, cause):
    result = Staged(tmp_path, **machine).install(*options)
    assert (result.returncode, len(result.stderr.splitlines())) == (2, 1) and cause in result.stderr
    assert not (tmp_path / "pip.log").exists()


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
