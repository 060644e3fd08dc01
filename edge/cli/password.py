"""facelatch password"""

import argparse

from edge.cli.options import add_state_options, ask_secret, site_of


def configure(parser: argparse.ArgumentParser) -> None:
    add_state_options(parser)


def run(args: argparse.Namespace) -> int:
    with site_of(args, create=True) as site:
        site.administrators.set_password(ask_secret("password"))
    print("the admin password is set, and whoever used the last one is signed out")
    return 0
