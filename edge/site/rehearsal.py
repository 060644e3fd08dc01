"""Tries two bundles on the photos that a door keeps of its own people.

Those photos are mostly from one sitting, so the rates are better than the door's. They can show that a bundle is
clearly worse than another, and never that it is good.
"""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from edge.arrays import Array
from edge.bundle.reader import Bundle
from edge.matching.gallery import Enrolled, MemoryGallery
from edge.matching.policy import MAX_CAPTURES, Outcome
from edge.matching.sample import Sample
from edge.matching.verifier import Verifier
from edge.store.faces import Faces
from edge.vision.geometry import eye_distance
from edge.vision.region import Region

MOST_PEOPLE = 100
FEWEST_PEOPLE = 6  # fewer cannot reach the significance below, even if all of them fare worse
_MOST_PHOTOS = 3  # the most photos of a person that are tried
_MOST_CLAIMS = 20  # the most claims that one stranger makes
_FOLDS = 3
_SIGNIFICANCE = 0.025
_SIGN_FLIPS = 20_000
_REJECT_MARGIN = 0.05  # a smaller rise than these two is never called clear
_ACCEPT_MARGIN = 0.005

Photos = Sequence[Region]


@dataclass(frozen=True)
class Errors:
    """The errors of one bundle, with an entry for each attempt."""

    visitor: Array  # people are numbered
    claimed: Array
    wrong: Array

    @classmethod
    def of(cls, attempts: Sequence[tuple[int, int, bool]]) -> "Errors":
        return cls(*np.array(attempts, int).reshape(-1, 3).T)

    def __str__(self) -> str:
        return f"{self.wrong.sum()} of {len(self.wrong)}"


@dataclass(frozen=True)
class Rehearsal:
    bundle: str
    false_rejects: Errors
    false_accepts: Errors

    def __str__(self) -> str:
        return f"{self.bundle}: false rejects {self.false_rejects}, false accepts {self.false_accepts}"


@dataclass(frozen=True)
class Comparison:
    people: int
    new: Rehearsal
    current: Rehearsal

    @property
    def shortcomings(self) -> str:
        """Says in what the new bundle is clearly worse; empty if in nothing."""
        measures = (
            ("false rejects", self.new.false_rejects, self.current.false_rejects, _REJECT_MARGIN),
            ("false accepts", self.new.false_accepts, self.current.false_accepts, _ACCEPT_MARGIN),
        )
        return " and ".join(
            f"{new.wrong.sum()} {name} against {current.wrong.sum()}"
            for name, new, current, margin in measures
            if clearly_more(new, current, margin)
        )

    def describe(self) -> str:
        if self.people < FEWEST_PEOPLE:
            verdict = f"too few people to tell which is better: that takes {FEWEST_PEOPLE}"
        else:
            verdict = f"the new bundle is {'clearly' if self.shortcomings else 'not clearly'} worse"
        return (
            f"attempts made from the stored photos of {self.people} of this door's people, easier than real visits:\n"
            f"  current {self.current}\n  new     {self.new}\n{verdict}"
        )


def sample_people(faces: Faces) -> list[Photos]:
    """A seeded sample. A second name for one face is left out, since it is no stranger to the first."""
    names = sorted(faces.cohort(sys.maxsize), key=faces.label)
    people = []
    for index in np.random.default_rng(0).permutation(len(names))[:MOST_PEOPLE]:
        people.append(faces.regions(names[index])[:_MOST_PHOTOS])
    return [photos for photos in people if photos]


def compare(new: Bundle, current: Bundle, people: Sequence[Photos]) -> Comparison:
    return Comparison(len(people), _Stage(new, people).rehearse(), _Stage(current, people).rehearse())


def clearly_more(new: Errors, current: Errors, margin: float) -> bool:
    """Whether the new bundle errs more on the same attempts, by the margin, and by more than one visitor's or one
    claimed person's bad luck.
    """
    rise = new.wrong - current.wrong
    if not rise.any() or rise.mean() < margin:
        return False
    return all(_chance(np.bincount(person, rise)) < _SIGNIFICANCE for person in (new.visitor, new.claimed))


def _chance(rises: Array) -> float:
    """Gives the chance of so large a sum, were each person as likely to fare better as worse: a paired permutation
    test.
    """
    signs = np.random.default_rng(0).choice(np.array([-1, 1], np.int8), (_SIGN_FLIPS, len(rises)))
    return float((signs @ rises >= rises.sum()).mean())


class _Stage:
    """One bundle, and doors of its own in memory. Every bundle meets the same attempts."""

    def __init__(self, bundle: Bundle, people: Sequence[Photos]) -> None:
        self._bundle = bundle
        self._people = people
        self._gallery = MemoryGallery()
        self._verifier = Verifier(bundle, gallery=self._gallery)
        self._stored = [[self._verifier.matcher.describe(region) for region in photos] for photos in people]
        self._capture = cache(self._recaptured)

    def rehearse(self) -> Rehearsal:
        return Rehearsal(self._bundle.name, Errors.of(list(self._genuine())), Errors.of(list(self._strangers())))

    def _genuine(self) -> Iterator[tuple[int, int, bool]]:
        """Each photo in turn is left out of the enrolment and shown. An only photo has to serve as both."""
        for turn in range(max(map(len, self._stored))):
            for person, samples in enumerate(self._stored):
                self._enrol(self._gallery, person, samples[:turn] + samples[turn + 1 :] or samples)
            for person, samples in enumerate(self._stored):
                if turn < len(samples):
                    yield person, person, not self._accepts(self._verifier, person, turn, person)

    def _strangers(self) -> Iterator[tuple[int, int, bool]]:
        """Some of the people at a time visit a door of the others, which must not know them as its own."""
        everyone = np.arange(len(self._people))
        rng = np.random.default_rng(0)
        for visitors in np.array_split(everyone, _FOLDS):
            enrolled = np.setdiff1d(everyone, visitors)
            if not (len(visitors) and len(enrolled)):
                continue
            gallery = MemoryGallery()
            door = Verifier(self._bundle, gallery=gallery)
            for person in enrolled.tolist():
                self._enrol(gallery, person, self._stored[person])
            for visitor in visitors.tolist():
                for claimed in rng.permutation(enrolled)[:_MOST_CLAIMS].tolist():
                    yield visitor, claimed, self._accepts(door, visitor, 0, claimed)

    def _enrol(self, gallery: MemoryGallery, person: int, samples: Sequence[Sample]) -> None:
        template = self._verifier.matcher.make_template(samples)
        gallery.enroll(str(person), Enrolled(self._bundle.model, template, [], None))

    def _accepts(self, door: Verifier, visitor: int, photo: int, claimed: int) -> bool:
        captures = (self._capture(visitor, photo, number) for number in range(MAX_CAPTURES))
        return door.verify(str(claimed), captures).outcome == Outcome.ACCEPT

    def _recaptured(self, person: int, photo: int, number: int) -> Sample:
        photos = self._people[person]
        region = photos[photo] if len(photos) > 1 else mirrored(photos[photo])
        return self._verifier.matcher.describe(degraded(region, np.random.default_rng([person, photo, number])))


def mirrored(region: Region) -> Region:
    return Region(cv2.flip(region.pixels, 1), (region.pixels.shape[1] - 1 - region.eyes.conj())[::-1])


def degraded(region: Region, rng: np.random.Generator) -> Region:
    """Changes the photo as another capture might differ, and still be good: light from one side, softer focus, a little
    noise.
    """
    size = eye_distance(region.eyes)
    across = (np.arange(region.pixels.shape[1]) - region.eyes.mean().real) / size
    light = 1 + rng.uniform(-0.15, 0.15) * np.clip(across, -1, 1)
    soft = cv2.GaussianBlur(region.pixels, (0, 0), size * rng.uniform(0.005, 0.015))
    pixels = soft * light[:, None] + rng.normal(0, 2, soft.shape)
    return Region(np.clip(pixels, 0, 255).astype(np.uint8), region.eyes)
