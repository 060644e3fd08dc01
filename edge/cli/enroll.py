"""facelatch enroll"""

import argparse
import sys
import warnings
from contextlib import closing
from pathlib import Path

import msgspec

from edge.cli.options import add_door_options, config_of, note_passed_over, state_of, verifier_of
from edge.errors import DeviceError, EnrolmentDoubtError, EnrolmentError, EnrolmentWarning
from edge.matching.photo_checks import MAX_ENROLMENT_PHOTOS
from edge.matching.sample import Sample
from edge.matching.verifier import Verifier
from edge.store.state import Store
from edge.vision.albums import gather
from edge.vision.photos import load_photo


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("person", metavar="PERSON")
    parser.add_argument(
        "photos", nargs="*", type=Path, metavar="PHOTO", help="five or so, from slightly different angles, or a folder"
    )
    parser.add_argument("--camera", nargs="?", const="", metavar="N", help="take the photos; default: the config's")
    parser.add_argument("--badge", help="the badge or number that the person will claim with")
    parser.add_argument("--consent", metavar="HOW", help="how they agreed, such as 'signed form 12'")
    parser.add_argument("--training", action="store_true", help="with --consent: they also agree to train models")
    parser.add_argument("--force", action="store_true", help="enrol a face that has another name; leave out odd photos")
    add_door_options(parser)


def run(args: argparse.Namespace) -> int:
    if bool(args.photos) == (args.camera is not None):
        raise EnrolmentError("give either photos or --camera")
    if args.training and not args.consent:
        raise EnrolmentError("--training needs --consent")
    photos, others = gather(args.photos)
    with Store(state_of(args)) as store:
        verifier, paths = verifier_of(args, store), photos[: MAX_ENROLMENT_PHOTOS + 1]
        samples = [verifier.analyze(load_photo(path)) for path in paths] or _guided(verifier, args)
        try:
            with warnings.catch_warnings(record=True, action="always", category=EnrolmentWarning) as doubts:
                used = store.enroll(
                    verifier, args.person, samples, args.badge, args.consent, args.training, strict=not args.force
                )
        except EnrolmentDoubtError as error:
            raise EnrolmentError(f"{error}; if that is as it should be, add --force") from error
    note_passed_over(others)
    for doubt in doubts:
        print(doubt.message, file=sys.stderr)
    for path, sample in zip(paths, samples, strict=False):
        if sample.enrolment_fault:
            print(f"skipped {path}: {sample.enrolment_fault}", file=sys.stderr)
    print(f"enrolled {args.person} from {used} photo{'s' * (used > 1)}")
    return 0


def _guided(verifier: Verifier, args: argparse.Namespace) -> list[Sample]:
    from edge.devices.feeds import STARTING
    from edge.devices.sources import open_feed
    from edge.door.guided import PHOTOS, GuidedCapture
    from edge.door.machine import ENROL_SECONDS

    camera = config_of(args).camera
    camera = msgspec.structs.replace(camera, source=args.camera or camera.source)
    feed = open_feed(camera)
    guided, deadline, said = GuidedCapture(), feed.now() + ENROL_SECONDS, ""
    with closing(feed):
        while not guided.complete and feed.now() < deadline and feed.fault() in (None, STARTING):
            if frame := feed.next(guided.next_at):
                guided.add(verifier.analyze(frame.pixels), frame.time)
                done = f"photo {len(guided.samples)} of {PHOTOS}: move your head a little"
                if said != (said := f"{guided.hint}: {guided.hint.advice}" if guided.hint else done):
                    print(said, flush=True)
    if not guided.samples:
        raise DeviceError(f"no photo was good enough: {guided.hint}" if guided.hint else str(feed.fault()))
    return guided.samples
