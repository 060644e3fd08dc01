"""facelatch enroll"""

import argparse
import sys
import warnings
from contextlib import closing
from itertools import islice

from edge.cli.options import add_door_options, open_verifier
from edge.devices.frames import captures
from edge.errors import EnrolmentDoubtError, EnrolmentError, EnrolmentWarning
from edge.matching.analyzer import Sample
from edge.matching.verifier import MAX_ENROLMENT_PHOTOS, Verifier
from edge.vision.photos import load_photo

_CAMERA_PHOTOS, _CAMERA_TRIES = 5, 30


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("person", metavar="PERSON")
    parser.add_argument("photos", nargs="*", metavar="PHOTO", help="five or so, from slightly different angles")
    parser.add_argument("--camera", nargs="?", const="0", metavar="N", help="take the photos with this camera")
    parser.add_argument("--force", action="store_true", help="enrol a face that has another name; leave out odd photos")
    add_door_options(parser)


def run(args: argparse.Namespace) -> int:
    if bool(args.photos) == (args.camera is not None):
        raise EnrolmentError("give either photos or --camera")
    with open_verifier(args) as verifier:
        paths = args.photos[: MAX_ENROLMENT_PHOTOS + 1]
        samples = [verifier.analyze(load_photo(path)) for path in paths] or _guided(verifier, args.camera)
        try:
            with warnings.catch_warnings(record=True, action="always", category=EnrolmentWarning) as doubts:
                used = verifier.enroll(args.person, samples, strict=not args.force)
        except EnrolmentDoubtError as error:
            raise EnrolmentError(f"{error}; if that is as it should be, add --force") from error
    for doubt in doubts:
        print(doubt.message, file=sys.stderr)
    for path, sample in zip(paths, samples, strict=False):
        if sample.enrolment_fault:
            print(f"skipped {path}: {sample.enrolment_fault}", file=sys.stderr)
    print(f"enrolled {args.person} from {used} photo{'s' * (used > 1)}")
    return 0


def _guided(verifier: Verifier, camera: str) -> list[Sample]:
    print("look at the camera, and move your head a little between photos")
    samples, good = [], 0
    with closing(captures(camera)) as frames:
        for frame in islice(frames, _CAMERA_TRIES):
            samples.append(verifier.analyze(frame))
            fault = samples[-1].enrolment_fault
            good += fault is None
            print(f"{fault}: {fault.advice}" if fault else f"photo {good} of {_CAMERA_PHOTOS}", flush=True)
            if good == _CAMERA_PHOTOS:
                break
    return samples
