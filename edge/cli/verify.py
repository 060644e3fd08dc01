"""facelatch verify"""

import argparse
import sys
from pathlib import Path

import msgspec

from edge.cli.decisions import EXIT_STATUS, describe
from edge.cli.options import add_door_options, add_t_r_option, note_passed_over, site_of
from edge.matching.policy import MAX_CAPTURES
from edge.vision.albums import gather
from edge.vision.photos import load_photo


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Exit status: 0 accept, 1 reject, 2 error, 3 recapture."
    parser.add_argument("person", metavar="PERSON")
    parser.add_argument(
        "photos", nargs="+", type=Path, metavar="PHOTO", help="one attempt's captures, or a folder; three count"
    )
    parser.add_argument("--json", action="store_true", help="print the decision's fields")
    add_door_options(parser)
    add_t_r_option(parser)


def run(args: argparse.Namespace) -> int:
    photos, others = gather(args.photos)
    frames = [load_photo(path) for path in photos[:MAX_CAPTURES]]
    with site_of(args) as site:
        site.models.t_r = args.t_r
        verifier = site.models.verifier()
        decision, refusal = site.attempts.verify(verifier, args.person, map(verifier.analyze, frames))
    if refusal:
        print(f"{args.person} may not enter: {refusal}", file=sys.stderr)
    note_passed_over(others)
    print(msgspec.json.encode(decision).decode() if args.json else describe(decision))
    return EXIT_STATUS[decision.outcome]
