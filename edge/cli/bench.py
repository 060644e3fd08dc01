"""facelatch bench"""

import argparse
import platform
from contextlib import suppress

import cv2
import numpy as np

from edge.arrays import Array
from edge.bundle.reader import Bundle
from edge.cli.options import add_door_options, config_of, site_of
from edge.errors import NoStoreError, PhotoError
from edge.matching.arithmetic import time_network
from edge.matching.gallery import Enrolled, MemoryGallery
from edge.matching.timing import Times, decide, time_stages
from edge.matching.verifier import Verifier
from edge.vision.photos import load_photo

_ROUNDS = 200


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("photos", nargs="*", metavar="PHOTO", help="default: the starter's average face")
    add_door_options(parser)


def run(args: argparse.Namespace) -> int:
    bundle = Bundle.read(args.bundle)
    if not args.bundle:
        with suppress(NoStoreError), site_of(args) as site:
            bundle = site.installer.current()
    threads = config_of(args).threads or bundle.threads
    gallery = MemoryGallery()
    cv2.setNumThreads(threads)
    verifier = Verifier(bundle, threads, gallery=gallery)
    frames = [load_photo(path) for path in args.photos] or [_average_visitor()]
    samples = [sample for sample in map(verifier.analyze, frames) if any(sample.observations)]
    if not samples:
        raise PhotoError("the models find nothing to score: give a photo of one face")
    template = verifier.matcher.make_template(samples[:1])
    for number in range(verifier.calibration.cohort + 1):  # a full cohort, which is the most that a decision costs
        gallery.enroll(str(number), Enrolled(bundle.model, template, [], None))
    frames = [frames[index % len(frames)] for index in range(_ROUNDS)]
    times = Times()
    for frame in frames:
        times.of("frame to decision", decide, verifier, "0", frame)
    times |= time_stages(verifier, "0", frames, threads)
    height, width = frames[0].shape[:2]
    print(
        f"{', '.join(bundle.manifest.experts)} with {bundle.manifest.detector}, "
        f"{width}x{height}, {threads} thread(s), {platform.machine()}"
    )
    print(times.table())
    if network := time_network(bundle, threads):
        print(f"{network}; the table is for {'floats' if bundle.in_floats else 'integers'}")
    return 0


def _average_visitor() -> Array:
    face = cv2.normalize(Bundle.read().pack("quality")["average_face"], np.empty(0), 60, 200, cv2.NORM_MINMAX)
    head = cv2.copyMakeBorder(cv2.resize(face, None, fx=2.5, fy=2.5), 50, 0, 0, 0, cv2.BORDER_CONSTANT, value=[170])
    frame = cv2.copyMakeBorder(head, 115, 115, 240, 240, cv2.BORDER_CONSTANT, value=[70])
    return cv2.cvtColor(frame.astype(np.uint8), cv2.COLOR_GRAY2BGR)
