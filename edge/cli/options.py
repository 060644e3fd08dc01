"""What the door's commands share."""

import argparse
import sys
from collections.abc import Sequence
from getpass import getpass
from pathlib import Path

import cv2

from edge.bundle.reader import Bundle
from edge.config import Config, load_config, state_folder
from edge.errors import FacelatchError
from edge.site.site import Site


def add_state_options(parser: argparse.ArgumentParser) -> None:
    """They may stand before or after an action."""
    hidden = argparse.SUPPRESS
    parser.add_argument(
        "--state", type=Path, default=hidden, metavar="DIR", help="default: the config's, else the user's"
    )
    parser.add_argument(
        "--config", type=Path, default=hidden, metavar="TOML", help="default: /etc/facelatch/kiosk.toml"
    )


def add_door_options(parser: argparse.ArgumentParser) -> None:
    add_state_options(parser)
    parser.add_argument("--bundle", type=Path, metavar="FILE", help="default: the installed one, else the starter")


def add_t_r_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--t-r", type=float, metavar="R", help="ask again below this; default: the bundle's")


class Actions:
    """The sub-commands of a command."""

    def __init__(self, parser: argparse.ArgumentParser) -> None:
        add_state_options(parser)
        self._actions = parser.add_subparsers(dest="action", required=True, metavar="ACTION")

    def add(self, name: str, summary: str, *arguments: str) -> argparse.ArgumentParser:
        parser = self._actions.add_parser(name, help=summary, description=summary)
        for argument in arguments:
            parser.add_argument(argument, metavar=argument.upper(), type=Path if argument in ("file", "dir") else str)
        add_state_options(parser)
        return parser


def config_of(args: argparse.Namespace) -> Config:
    """Read once for a command, which may ask several times."""
    if "loaded_config" not in args:
        args.loaded_config = load_config(getattr(args, "config", None))
    config: Config = args.loaded_config
    return config


def state_of(args: argparse.Namespace) -> Path:
    return state_folder(getattr(args, "state", None), config_of(args))


def site_of(args: argparse.Namespace, *, create: bool = False) -> Site:
    """Only a command that adds something may `create` a store."""
    config = config_of(args)
    bundle = Bundle.read(args.bundle) if getattr(args, "bundle", None) else None
    cv2.setNumThreads(config.threads or 1)
    return Site(state_of(args), config, bundle, create=create)


def note_passed_over(paths: Sequence[Path]) -> None:
    for path in paths:
        print(f"skipped {path}: not a {'folder of photos' if path.is_dir() else 'photo'}", file=sys.stderr)


def ask_secret(kind: str) -> str:
    """Never from the command line, where other users and the shell's history would see it."""
    if not sys.stdin.isatty():
        return sys.stdin.readline().rstrip("\r\n")
    secret = getpass(f"{kind}: ")
    if secret != getpass(f"{kind} again: "):
        raise FacelatchError("the two do not match")
    return secret
