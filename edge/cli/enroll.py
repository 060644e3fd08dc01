"""facelatch enroll"""

import argparse
import sys
from contextlib import closing
from pathlib import Path

import msgspec

from edge.cli.options import add_door_options, config_of, note_passed_over, site_of
from edge.errors import DeviceError, EnrolmentDoubtError, EnrolmentError
from edge.matching.photo_checks import MAX_ENROLMENT_PHOTOS
from edge.matching.sample import Sample
from edge.matching.verifier import Verifier
from edge.site.enrolment import Request
from edge.vision.albums import gather
from edge.vision.photos import load_photo


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("person", metavar="PERSON")
    parser.add_argument(
        "photos", nargs="*", type=Path, metavar="PHOTO", help="five or so, from slightly different angles, or a folder"
    )
    parser.add_argument(
        "--camera", nargs="?", const="", metavar="SOURCE", help="take the photos; default: the config's"
    )
    parser.add_argument("--badge", help="the badge or number that the person will claim with")
    parser.add_argument("--consent", metavar="HOW", help="how they agreed, such as 'signed form 12'")
    parser.add_argument("--training", action="store_true", help="with --consent: they also agree to train models")
    parser.add_argument("--add", action="store_true", help="more photos of the face that the person has")
    parser.add_argument(
        "--force", action="store_true", help="give a name another face, or a face another name; leave out odd photos"
    )
    add_door_options(parser)


def run(args: argparse.Namespace) -> int:
    if bool(args.photos) == (args.camera is not None):
        raise EnrolmentError("give either photos or --camera")
    if args.training and not args.consent:
        raise EnrolmentError("--training needs --consent")
    photos, others = gather(args.photos)
    request = Request(args.person, args.badge, args.consent, args.training, args.add, args.force)
    with site_of(args, create=not args.add) as site:
        site.enrolment.check(request)
        verifier = site.models.verifier()
        paths = photos[: MAX_ENROLMENT_PHOTOS + 1]
        samples = [verifier.analyze(load_photo(path)) for path in paths] or _guided(verifier, args)
        try:
            result = site.enrolment.enroll(request, samples)
        except EnrolmentDoubtError as error:
            raise EnrolmentError(f"{error}; if that is as it should be, add --force") from error
        if args.camera == "":  # the door's own
            site.camera.note_live(verifier, result.person.id, samples)
    note_passed_over(others)
    for doubt in result.doubts:
        print(doubt, file=sys.stderr)
    for path, sample in zip(paths, samples, strict=False):
        if sample.enrolment_fault:
            print(f"skipped {path}: {sample.enrolment_fault}", file=sys.stderr)
    count = "1 photo" if result.photos == 1 else f"{result.photos} photos"
    print(f"added {count} to {result.person.name}" if args.add else f"enrolled {result.person.name} from {count}")
    return 0


def _guided(verifier: Verifier, args: argparse.Namespace) -> list[Sample]:
    # The cameras and the door are slow to import, and an enrolment from photos has no use for them.
    from edge.devices.feeds import STARTING
    from edge.devices.sources import open_feed
    from edge.door.guided import PHOTOS, GuidedCapture
    from edge.door.machine import SITTING_SECONDS

    camera = config_of(args).camera
    camera = msgspec.structs.replace(camera, source=args.camera or camera.source)
    feed = open_feed(camera)
    guided = GuidedCapture()
    deadline = feed.now() + SITTING_SECONDS
    said = ""
    with closing(feed):
        while not guided.complete and feed.now() < deadline and feed.fault() in (None, STARTING):
            if frame := guided.next_frame(feed):
                guided.add(verifier.analyze(frame.pixels), frame.time)
                done = f"photo {len(guided.samples)} of {PHOTOS}: move your head a little"
                saying = f"{guided.hint}: {guided.hint.advice}" if guided.hint else done
                if saying != said:
                    print(saying, flush=True)
                said = saying
    if not guided.samples:
        fault = feed.fault() or "camera: its picture never changed"
        raise DeviceError(f"no photo was good enough: {guided.hint}" if guided.hint else fault)
    return guided.samples
