"""Runs all of a bundle on this machine, on pictures that are made here."""

from dataclasses import replace

import cv2
import numpy as np

from edge.bundle.reader import Bundle
from edge.errors import BundleError
from edge.matching.gallery import Enrolled, MemoryGallery
from edge.matching.verifier import Verifier
from edge.vision.region import Region
from edge.vision.surroundings import surroundings


def self_test(bundle: Bundle) -> None:
    """Noise is not accepted, a texture scores higher against itself than against another, and R is a number."""
    rng = np.random.default_rng(0)
    pictures = [cv2.resize(rng.integers(0, 256, (24, 24, 3), np.uint8), (240, 240)) for _ in range(2)]
    eyes = np.array([90 + 100j, 150 + 100j])
    gallery = MemoryGallery()
    try:
        verifier = Verifier(bundle, gallery=gallery)
        owner, other = (verifier.matcher.describe(Region(each, eyes)) for each in pictures)
        gallery.enroll("test", Enrolled(bundle.model, verifier.matcher.make_template([owner]), [], None))
        same, different = (verifier.verify("test", [replace(each, usable=True)]) for each in (owner, other))
        verifier.head_turn([owner])
        if owner.face and (card := bundle.manifest.liveness):
            crops = surroundings(pictures[0], owner.face, card.scales)
            verifier.is_live([replace(owner, usable=True, surroundings=crops)])
        noise = verifier.verify("test", [verifier.analyze(pictures[1])])
    except Exception as error:  # a wrong graph or pack can fail in any way
        raise BundleError(f"the bundle fails its self-test: {error}") from error
    if not (same.score > different.score and 0 <= same.reliability <= 1 and noise.outcome != "accept"):
        raise BundleError("the bundle fails its self-test: its scores make no sense")
