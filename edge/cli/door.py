"""facelatch door"""

import argparse

from edge.cli.options import Actions, site_of


def configure(parser: argparse.ArgumentParser) -> None:
    forget = Actions(parser).add("forget", "forget what this door has learnt; without an option, all of it")
    forget.add_argument("--camera", action="store_true", help="the doorway, and how live faces look at this camera")
    forget.add_argument("--people", action="store_true", help="what it has kept of people's visits")


def run(args: argparse.Namespace) -> int:
    with site_of(args) as site:
        if args.camera or not args.people:
            site.camera.forget()
            print("the camera is forgotten: the door learns its doorway again, and asks for turns until it knows more")
        if args.people or not args.camera:
            site.attempts.forget_visits()
            print("the visits are forgotten: everybody is judged by their enrolment and the bundle's threshold again")
    return 0
