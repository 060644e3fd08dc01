"""facelatch demo"""

import argparse
import math
import warnings
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2

from edge.arrays import Array
from edge.bundle.reader import Bundle
from edge.cli.decisions import describe
from edge.config import Config
from edge.errors import EnrolmentWarning
from edge.matching.policy import MAX_CAPTURES, Outcome
from edge.matching.verifier import Verifier
from edge.site.site import Site
from edge.vision.photos import load_photo
from export.archive import write_bundle
from export.assembly import build_bundle
from trainer.calibration.threshold import supported_target
from trainer.commands.train import Chosen, train
from trainer.data.model import Trials
from trainer.data.orl import write_orl
from trainer.data.read import read_data
from trainer.demo_door import open_door
from trainer.models.expert_training import STARTER_EXPERTS
from trainer.runs import Recipe
from trainer.settings import Settings


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, metavar="DIR", help="keep the photos, bundle and people here")
    parser.add_argument("--kiosk", action="store_true", help="open the kiosk screen and the admin pages instead")
    parser.add_argument("--camera", metavar="N", help="for the kiosk: this webcam, not ORL's photos")
    parser.add_argument("--port", type=int, default=0, choices=range(65536), metavar="N", help="default: any free one")


def run(args: argparse.Namespace) -> int:
    with TemporaryDirectory() as scratch:
        out = args.out or Path(scratch)
        if args.kiosk or args.camera:
            open_door(out, args.camera, args.port)
            return 0
        colleagues, visitors = _prepare(out)
        with Site(out / "state", Config(), Bundle.read(out / "demo.bundle"), create=True) as site:
            verifier = Verifier.load(out / "demo.bundle")
            for each in (*colleagues.enrolments, *visitors.enrolments):
                with warnings.catch_warnings(action="ignore", category=EnrolmentWarning):  # an odd photo is left out
                    site.enroll(each.name, [photo.path for photo in each.photos], force=True)
                    verifier.enroll(each.name, [verifier.analyze(load_photo(photo.path)) for photo in each.photos])
            print(f"\nEnrolled {', '.join(each.name for each in visitors.enrolments)}, whom training never saw.")
            _show(verifier, visitors)
    if args.out:
        probe = visitors.probes[0]
        print(f"\nTry: facelatch verify {probe.subject} {probe.path} --state {out}/state --bundle {out}/demo.bundle")
    return 0


def _prepare(out: Path) -> tuple[Trials, Trials]:
    protocol = read_data(write_orl(out / "orl")).protocol()
    people = len(protocol.dev.people)
    target = supported_target(math.comb(people, 2))
    print("Training on the ORL faces (AT&T Laboratories Cambridge).")
    print(
        f"Its {people} calibration people are too few for a door's 0.1% false accepts: "
        f"the demo's target is a looser {target:.1%}.",
        flush=True,
    )
    recipe = Recipe((str((out / "orl").resolve()),), Settings(false_accept=target))
    models = train(recipe, Chosen(STARTER_EXPERTS), out / "run").models
    write_bundle(build_bundle(models), out / "demo.bundle")
    assert models.calibration
    print(models.calibration.describe())
    return protocol.dev, protocol.eval


def _show(verifier: Verifier, visitors: Trials) -> None:
    owner, other = (each.subject for each in visitors.enrolments[:2])
    own, others = ([load_photo(p.path) for p in visitors.probes if p.subject == who] for who in (owner, other))
    _visit(verifier, f"Genuine: {owner} claims to be {owner}", owner, own)
    _visit(verifier, f"Impostor: {other} claims to be {owner}", owner, others)
    blurred = cv2.GaussianBlur(own[0], (0, 0), 4)
    _visit(
        verifier,
        f"Poor capture: {owner} again, with that photo blurred on purpose and then sharp",
        owner,
        [blurred, *own],
    )

    genuine: list[bool] = []
    impostor: list[bool] = []
    samples = {probe: verifier.analyze(load_photo(probe.path)) for probe in visitors.probes}
    for attempt in visitors.attempts:
        for claim in visitors.enrolments:
            outcome = verifier.verify(claim.name, [samples[probe] for probe in attempt]).outcome
            (genuine if claim.subject == attempt[0].subject else impostor).append(outcome == Outcome.ACCEPT)
    print(
        f"\nOf all their attempts, the door opened for {sum(genuine)} of {len(genuine)} genuine ones "
        f"and {sum(impostor)} of {len(impostor)} by impostors."
    )


def _visit(verifier: Verifier, title: str, claim: str, frames: Sequence[Array]) -> None:
    print(f"\n{title}")
    samples = []
    for frame in frames[:MAX_CAPTURES]:
        samples.append(verifier.analyze(frame))
        decision = verifier.verify(claim, samples)
        print(f"  {describe(decision)}")
        if decision.outcome != Outcome.RECAPTURE:
            break
