"""Finds the command, runs it, and turns a user's fault into one line and exit status 2.

A command is a module with `configure(parser)` and `run(args)`. Only the one that is called is imported.
"""

import argparse
import sys
from collections.abc import Sequence
from importlib import import_module

from edge.errors import FacelatchError

ERROR = 2
_COMMANDS = {
    "enroll": "enrol a person from photos or a camera",
    "verify": "judge one attempt's photos against a claimed person",
    "run": "judge a claim on a video, a folder of frames or a webcam",
}
_WORKSTATION_COMMANDS = {
    "demo": "train, enrol and decide on the ORL faces",
    "train": "train and calibrate models on a data set",
    "export": "write a run, or the starter models, as a bundle",
    "evaluate": "measure a bundle on a data set",
    "study": "rerun both papers' experiments on a data set",
}


def main(argv: Sequence[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    parser = argparse.ArgumentParser(prog="facelatch", description="Face verification for doors.")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    try:
        for name, summary in (_COMMANDS | _WORKSTATION_COMMANDS).items():
            subparser = commands.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")
            if argv and argv[0] == name:
                command = import_module(_module(name))
                command.configure(subparser)
        args = parser.parse_args(argv)
        return int(command.run(args))
    except ModuleNotFoundError as error:
        return _fail(f'{argv[0]} needs {error.name}: in the facelatch folder, run pip install ".[demo]"')
    except FacelatchError as error:
        return _fail(str(error))
    except OSError as error:
        return _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except KeyboardInterrupt:
        return 130


def _module(name: str) -> str:
    if name in _COMMANDS:
        return f"edge.cli.{name}"
    from importlib.metadata import entry_points

    return entry_points(group="facelatch.commands")[name].value


def _fail(message: str) -> int:
    print(f"facelatch: {' '.join(message.splitlines())}", file=sys.stderr)
    return ERROR
