"""facelatch people invite"""

import argparse
import io
import sys
from pathlib import Path

from edge.cli.log import write_private
from edge.errors import FacelatchError
from edge.site.invitations import DAYS, codes_as_csv, invite, not_yet_invited
from edge.site.site import Site


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "The codes are printed as CSV, for a mail merge, and are never shown again."
    parser.add_argument("people", nargs="*", metavar="PERSON")
    parser.add_argument("--all", action="store_true", help="all who have a badge, and neither a face, a PIN nor a code")
    parser.add_argument("--days", type=int, default=DAYS, metavar="N", help=f"that a code works; default: {DAYS}")
    parser.add_argument("--slips", type=Path, metavar="FILE", help="also write them as a page to print and cut up")


def run(site: Site, args: argparse.Namespace) -> int:
    if bool(args.people) == args.all:
        raise FacelatchError("name the people to invite, or give --all")
    if args.slips and args.slips.exists():
        raise FacelatchError(f"{args.slips} exists already: choose another name")
    with site.transaction():  # nobody's earlier code is lost to a file that cannot be written
        codes = invite(site, args.people or not_yet_invited(site), args.days)
        if args.slips:
            from edge.web.pages import render  # slow to import, and the other actions have no use for it

            write_private(args.slips, [render("slips.html", codes=codes).encode()])
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", newline="")
    sys.stdout.write(codes_as_csv(codes))
    return 0
