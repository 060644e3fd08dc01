"""Finds the command, runs it, and turns a user's fault into one line and exit status 2.

A command is a module with `configure(parser)` and `run(args)`. Only the one that is called is imported.
"""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from types import ModuleType

from edge import __version__
from edge.errors import FacelatchError

ERROR = 2
_COMMANDS = {
    "enroll": "enrol a person from photos or a camera",
    "verify": "judge one attempt's photos against a claimed person",
    "run": "run the door, on a camera or a recording",
    "serve": "run the admin pages and the API, without a camera or a lock",
    "people": "list, change, erase, back up and export people",
    "schedule": "set opening hours and holidays",
    "door": "unlock doors, hold them open or lock them down; forget what this one has learnt",
    "site": "share one roster between several doors",
    "alert": "choose where alerts go: mail, push, chat or a webhook",
    "log": "show, verify and export the audit log",
    "bundle": "install, roll back and sign model bundles",
    "password": "set the password of the admin pages that goes with no name",
    "admin": "add, list, change and remove named administrators",
    "token": "make, list and revoke the tokens of the API",
    "pair": "agree the secure channel's key with an OSDP reader or panel",
    "doctor": "check each part of a door, and name the remedy",
    "bench": "time a decision on this machine",
    "secure": "drive the lock's relay off, as the service does when it stops",
}
_EXTRA_COMMANDS = {
    "setup": "build the recommended bundle and install it here",
    "demo": "train, enrol and decide on the ORL faces",
    "calibrate": "fit a bundle's threshold and R to your own people",
    "train": "train and calibrate models on a data set",
    "export": "write a run, the recommended models or the starter as a bundle",
    "evaluate": "measure a bundle on a data set",
    "study": "rerun both papers' experiments on a data set",
}
_NOT_ON_WINDOWS = ("run", "serve", "door", "site", "alert", "pair", "doctor", "secure")


def _load(name: str) -> ModuleType:
    if sys.platform == "win32" and name in _NOT_ON_WINDOWS:
        raise FacelatchError(f"{name} does not run on Windows: a door and its office need Linux")
    if name in _COMMANDS:
        return import_module(f"edge.cli.{name}")
    from importlib.metadata import entry_points  # slow to import, and --help has no use for it

    commands = entry_points(group="facelatch.commands")
    if name not in commands.names:  # an editable install from before the command existed
        raise FacelatchError(f"this install lacks the command {name}: {_installing(name)}")
    return import_module(commands[name].value)


def _installing(command: str) -> str:
    extra = command if command in ("setup", "site") else "pi" if command in _COMMANDS else "demo"
    return f'in the facelatch folder, run pip install ".[{extra}]"'


def start() -> int:
    """The `facelatch` program, which has a process to itself."""
    if sys.argv[1:2] and sys.argv[1] in _COMMANDS:  # a door's matrices are too small to repay a pool of threads
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if sys.platform == "win32" and isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", newline="")  # a pipe's code page lacks most names' letters
    return main(sys.argv[1:])


def main(argv: Sequence[str]) -> int:
    parser = argparse.ArgumentParser(prog="facelatch", description="Face verification for doors.")
    parser.add_argument("--version", action="version", version=f"facelatch {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    try:
        for name, summary in (_COMMANDS | _EXTRA_COMMANDS).items():
            subparser = commands.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")
            if argv and argv[0] == name:
                command = _load(name)
                command.configure(subparser)
        args = parser.parse_args(argv)
        status = int(command.run(args))
        print(end="", flush=True)
        return status
    except ModuleNotFoundError as error:
        return _fail(f"{argv[0]} needs {error.name}: {_installing(argv[0])}")
    except FacelatchError as error:
        return _fail(str(error))
    except BrokenPipeError:  # the reader, such as head, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return ERROR
    except OSError as error:
        return _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except KeyboardInterrupt:
        return 130


def _fail(message: str) -> int:
    print(f"facelatch: {' '.join(message.splitlines())}", file=sys.stderr)
    return ERROR
