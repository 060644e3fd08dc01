"""facelatch verify"""

import argparse

import msgspec

from edge.cli.options import EXIT_STATUS, add_door_options, add_t_r_option, describe, open_verifier
from edge.matching.policy import MAX_CAPTURES
from edge.vision.photos import load_photo


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Exit status: 0 accept, 1 reject, 2 error, 3 recapture."
    parser.add_argument("person", metavar="PERSON")
    parser.add_argument("photos", nargs="+", metavar="PHOTO", help="one attempt's captures; three count")
    parser.add_argument("--json", action="store_true", help="print the decision's fields")
    add_door_options(parser)
    add_t_r_option(parser)


def run(args: argparse.Namespace) -> int:
    frames = [load_photo(path) for path in args.photos[:MAX_CAPTURES]]
    with open_verifier(args, args.t_r) as verifier:
        decision = verifier.verify(args.person, map(verifier.analyze, frames))
    print(msgspec.json.encode(decision).decode() if args.json else describe(decision))
    return EXIT_STATUS[decision.outcome]
