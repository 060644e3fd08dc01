"""What Windows lacks is taken from this Python. That cannot show how its files or its wheels behave."""

import subprocess
import sys

import pytest

from edge import __version__
from edge.cli.main import main
from edge.locks import locked

WITHOUT_UNIX = """
import os, socket, sys, time
import portalocker  # which has a branch of its own for Windows
for module in ("fcntl", "resource", "termios", "pwd", "grp"):
    sys.modules[module] = None
for name in ("geteuid", "chown", "O_TMPFILE"):
    delattr(os, name)
del time.tzset, socket.AF_UNIX

from edge import Site
from edge.cli.main import main
import export.setup
from trainer.commands import demo, evaluate, export, study, train

state, photo = sys.argv[1:]
assert main(["enroll", "ada", photo, "--state", state]) == 0
assert main(["verify", "ada", photo, "--state", state]) == 0
assert main(["people", "backup", f"{state}/backup", "--state", state]) == 0
with Site.open(state) as site:
    assert site.verify("ada", photo).outcome == "accept"
"""


def test_the_first_example_and_the_workstations_commands_need_nothing_of_unix(orl, tmp_path):
    command = [sys.executable, "-c", WITHOUT_UNIX, tmp_path / "state", orl / "s5" / "1.pgm"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


def test_a_doors_commands_are_refused_on_windows_in_one_line(refuses, monkeypatch):
    monkeypatch.setattr("sys.platform", "win32")
    assert "run does not run on Windows" in refuses("run")


def test_a_lock_keeps_others_out_until_it_is_left(tmp_path):
    with locked(tmp_path, wait=True) as first, locked(tmp_path, wait=False) as second:
        assert (first, second) == (True, False)
    with locked(tmp_path, wait=False) as third:
        assert third


def test_the_command_gives_the_version(capsys):
    with pytest.raises(SystemExit, match="0"):
        main(["--version"])
    assert capsys.readouterr().out == f"facelatch {__version__}\n"
