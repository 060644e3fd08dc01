"""facelatch run"""

import argparse
from contextlib import closing

from edge.cli.options import EXIT_STATUS, add_door_options, add_t_r_option, describe, open_verifier
from edge.devices.frames import captures
from edge.matching.policy import Outcome


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--claim", required=True, metavar="PERSON")
    parser.add_argument("--source", default="0", help="a video, a folder of frames, or a camera's number")
    add_door_options(parser)
    add_t_r_option(parser)


def run(args: argparse.Namespace) -> int:
    samples = []
    with open_verifier(args, args.t_r) as verifier, closing(captures(args.source)) as frames:
        print("look at the camera", flush=True)
        for frame in frames:
            samples.append(verifier.analyze(frame))
            decision = verifier.verify(args.claim, samples)
            print(describe(decision), flush=True)
            if decision.outcome != Outcome.RECAPTURE:
                break
    return EXIT_STATUS[decision.outcome]
