"""facelatch door"""

import argparse

from edge.cli.options import Actions, site_of


def configure(parser: argparse.ArgumentParser) -> None:
    forget = Actions(parser).add("forget", "forget what this door has learnt; without an option, all of it")
    forget.add_argument("--camera", action="store_true", help="the doorway, and how live faces look at this camera")


def run(args: argparse.Namespace) -> int:
    with site_of(args) as site:
        site.camera.forget()
    print("the camera is forgotten: the door learns its doorway again, and asks for head turns until it knows more")
    return 0
