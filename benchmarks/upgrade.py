"""Migrates a store of format 1 with 10,000 people and a million log entries, which the released code writes."""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.process import FACELATCH

RELEASED = "2dda2d1"
_POPULATE = """
import sys, pathlib
from benchmarks.door import Bundle, populate
populate(pathlib.Path(sys.argv[1]), Bundle.read(), pathlib.Path(sys.argv[2]), 10_000, 1_000_000)
"""


def _measured(*command: str | Path) -> None:
    began = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    megabytes = usage.ru_maxrss / 1024
    print(f"{' '.join(map(str, command[1:3])):16}{time.perf_counter() - began:6.1f} s, {megabytes:.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photo", type=Path)
    photo = parser.parse_args().photo.resolve()
    with TemporaryDirectory() as name:
        state, backup = Path(name) / "state", Path(name) / "backup"
        subprocess.run(["tar", "-x"], cwd=name, input=subprocess.check_output(["git", "archive", RELEASED]), check=True)
        subprocess.run([sys.executable, "-c", _POPULATE, state, photo], cwd=name, check=True)
        print(f"a store of {(state / 'door.sqlite').stat().st_size >> 20} MB; the first command migrates it")
        commands: list[list[str | Path]] = [
            ["people", "list"],
            ["log", "verify"],
            ["people", "backup", backup],
            ["people", "restore", backup],
        ]
        for command in commands:
            _measured(FACELATCH, *command, "--state", state)


if __name__ == "__main__":
    main()
