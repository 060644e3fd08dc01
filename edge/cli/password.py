"""facelatch password"""

import argparse

from edge.cli.options import add_state_options, ask_secret, state_of
from edge.store.state import Store


def configure(parser: argparse.ArgumentParser) -> None:
    add_state_options(parser)


def run(args: argparse.Namespace) -> int:
    with Store(state_of(args)) as store:
        store.set_password(ask_secret("password"))
    print("the admin password is set, and everybody is signed out")
    return 0
