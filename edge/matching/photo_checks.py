"""Decides which photos enrol a person: those that are good enough, of one face, which nobody else has."""

from collections.abc import Iterable, Sequence
from itertools import compress, islice

import numpy as np

from edge.arrays import Array
from edge.errors import EnrolmentError
from edge.matching.decision_model import DecisionModel
from edge.matching.gallery import Enrolled, Gallery
from edge.matching.matcher import GalleryMatcher
from edge.matching.sample import Sample

MAX_ENROLMENT_PHOTOS = 100

_ONE_PERSON = 1.8  # the normalised score that ties one enrolment photo to others
_STILL_THEM = 0.75  # a share of the threshold: new photos of a name may be years from the old
# A second name needs more than an accept, and more again for each tenfold of people, who bring look-alikes.
_ONE_FACE = 0.3
_ONE_FACE_PER_TENFOLD = 0.6


class Enroller:
    def __init__(self, model: str, matcher: GalleryMatcher, decision_model: DecisionModel, gallery: Gallery) -> None:
        self._model = model
        self._matcher = matcher
        self._decision_model = decision_model
        self._gallery = gallery

    def select(self, person: str, name: str, samples: Iterable[Sample]) -> tuple[list[Sample], list[str]]:
        """The photos to enrol, and the doubt if a minority of them was left out as somebody else's."""
        given = list(islice(samples, MAX_ENROLMENT_PHOTOS + 1))
        if len(given) > MAX_ENROLMENT_PHOTOS:
            raise EnrolmentError(f"an enrolment takes at most {MAX_ENROLMENT_PHOTOS} photos")
        numbers = [number for number, sample in enumerate(given, 1) if sample.enrolment_fault is None]
        good = [given[number - 1] for number in numbers]
        if not good:
            causes = ", ".join(dict.fromkeys(str(sample.enrolment_fault) for sample in given))
            raise EnrolmentError(f"no photo is good enough to enrol {name}: {causes or 'none was given'}")
        tied = self._largest_likeness(person, good)
        if len(tied) == len(good):
            return good, []
        apart = ", ".join(str(number) for index, number in enumerate(numbers) if index not in tied)
        doubt = f"the photos seem to show different people: photo {numbers[tied[0]]} is unlike photo {apart}"
        if 2 * len(tied) <= len(good):
            raise EnrolmentError(doubt)
        return [good[index] for index in tied], [doubt]

    def enrolled(self, samples: Sequence[Sample], same_face_as: str | None) -> Enrolled:
        regions = [sample.face.region for sample in samples if sample.face]
        return Enrolled(self._model, self._matcher.make_template(samples), regions, same_face_as)

    def resembles(self, person: str, samples: Sequence[Sample]) -> bool | None:
        """Whether the photos show the face that the person is enrolled with; None if there is none to compare."""
        if (template := self._matcher.template_if_any(person)) is None:
            return None
        face = self._gallery.same_face_as(person)
        threshold = self._decision_model.calibration.threshold
        scores = [self._matcher.score(sample, template[None], person, face)[0] for sample in samples]
        share = _STILL_THEM if self._decision_model.scoring.compares_people else 1
        return bool(max(scores) >= share * threshold)

    def _largest_likeness(self, person: str, samples: Sequence[Sample]) -> list[int]:
        """The largest group of photos that a chain of likenesses ties together. A paper's system cannot tell."""
        if not self._decision_model.scoring.compares_people or len(samples) == 1:
            return list(range(len(samples)))

        def alike(templates: Array) -> Array:
            return np.array([self._matcher.score(sample, templates, person) >= _ONE_PERSON for sample in samples])

        links = alike(np.stack([self._matcher.make_template([sample]) for sample in samples]))
        tied = links | links.T | np.eye(len(samples), dtype=bool)
        for _ in range(len(samples).bit_length()):
            tied = tied @ tied
        group = tied[tied.sum(axis=1).argmax()]
        if not group.all():  # a photo from an odd angle may be unlike each of the others, and still like all of them
            group |= alike(self._matcher.make_template(list(compress(samples, group)))[None])[:, 0]
        return [int(index) for index in np.flatnonzero(group)]

    def same_face(self, person: str, samples: Sequence[Sample], *, as_before: bool = True) -> str | None:
        """Who else is enrolled with this face. Unless it is the face `as_before`, the person's own twins count too."""
        if not self._decision_model.scoring.compares_people:
            return None
        for name in self._gallery.lacking(self._model):
            self._matcher.template_if_any(name)
        frontal = min(samples, key=lambda sample: sample.quality.turn if sample.quality else np.inf)
        best = -np.inf
        found = None
        people = 0
        for names, templates in self._gallery.templates(self._model):
            raw = self._matcher.raw(frontal, templates)
            if names[raw.argmax()] == person:
                raw[raw.argmax()] = -np.inf
            people += len(names)
            if raw.max() > best:
                best = raw.max()
                found = names[raw.argmax()]
        if found is None:
            return None
        first = self._gallery.same_face_as(found) or found
        first = found if first == person and not as_before else first
        (score,) = self._matcher.score(frontal, self._matcher.template(found)[None], found, first, person)
        needed = self._decision_model.calibration.threshold + _ONE_FACE + _ONE_FACE_PER_TENFOLD * np.log10(people)
        return first if first != person and score >= needed else None
