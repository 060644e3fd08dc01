"""facelatch secure"""

import argparse

from edge.cli.options import add_state_options, config_of
from edge.devices.pins import GpioPins


def configure(parser: argparse.ArgumentParser) -> None:
    add_state_options(parser)


def run(args: argparse.Namespace) -> int:
    """A Pi keeps a dead process's output at its last level. Claiming the pin drives it off."""
    lock = config_of(args).lock
    if lock.relay is not None:
        GpioPins(lock).close()
    return 0
