"""Scores samples against the people of a gallery."""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from edge.arrays import Array
from edge.errors import FacelatchError, UnknownPersonError
from edge.matching.analyzer import Analyzer, Sample
from edge.matching.gallery import Gallery
from edge.matching.judge import Judge
from edge.vision.face import Face
from edge.vision.region import Region

_ONE_PERSON = 1.8  # the normalised score that ties one enrolment photo to others
# A second name needs more than an accept, and more again for each tenfold of people, who bring look-alikes.
_ONE_FACE, _ONE_FACE_PER_TENFOLD = 0.3, 0.6
_WEAKEST_LINK, _STRONG_LINK, _DEEPEST_DIP = 5.0, 11.0, 0.5  # of fused scores before normalisation; chosen on dev


class Matcher:
    def __init__(self, analyzer: Analyzer, judge: Judge, gallery: Gallery) -> None:
        self._analyzer, self._panel, self._judge, self._gallery = analyzer, analyzer.panel, judge, gallery
        self._version: object = object()
        self._cohort: tuple[list[str], Array]

    def check(self, sample: Sample) -> Sample:
        if sample.observations and sample.model != self._analyzer.model:
            raise FacelatchError("the sample was analyzed with another bundle's models")
        return sample

    def make_template(self, samples: Sequence[Sample]) -> Array:
        return self._panel.enroll([self.check(sample).observations for sample in samples])

    def describe(self, region: Region) -> Sample:
        return self._analyzer.describe(Face.fit(region, self._analyzer.landmarks))

    def rebuild(self, regions: Sequence[Region]) -> Array:
        return self.make_template([self.describe(region) for region in regions])

    def template(self, person: str) -> Array:
        """Another model's template is never scored: this one makes its own from the kept regions."""
        template = self._gallery.template(person, self._analyzer.model)
        if template is None:
            if not (regions := self._gallery.regions(person)):
                raise UnknownPersonError(f"nobody is enrolled as {person!r}")
            template = self.rebuild(regions)
            self._gallery.add_template(person, self._analyzer.model, template)
        return template

    def cohort(self) -> tuple[list[str], Array]:
        version = self._gallery.version()
        if version != self._version:
            names = self._gallery.cohort(self._judge.calibration.cohort)
            templates = np.array([self.template(name) for name in names], np.float32).reshape(-1, self._panel.size)
            self._version, self._cohort = version, (names, templates)
        return self._cohort

    def score(self, sample: Sample, templates: Array, *not_cohort: str | None) -> tuple[Array, Array]:
        """The capture's own score against each template, and each expert's."""
        names, cohort = self.cohort()
        seen, count = self.check(sample).observations, len(templates)
        scores = np.concatenate([self._panel.score(seen, each) for each in (templates, cohort) if len(each)])
        if sample.quality is None:
            return scores[:count, 0], scores[:count]
        raw = self._judge.raw(scores[None], np.array([sample.quality]))
        others = raw[:, count:][:, [name not in not_cohort for name in names]]
        return self._judge.own(raw[:, :count], others)[0], scores[:count]

    def _raw(self, sample: Sample, templates: Array) -> Array:
        raw = self._judge.raw(self._panel.score(sample.observations, templates)[None], np.array([sample.quality]))
        return np.where(np.isnan(raw[0]), -np.inf, raw[0])

    def likeness(self, sample: Sample, others: Sequence[Sample]) -> float:
        return float(self._raw(sample, self.make_template(others)[None])[0])

    def one_face(self, links: Sequence[float]) -> bool:
        """From the likeness of each frame to those before it. A change of face is a weak link, or a sudden dip."""
        if not self._judge.fusion:  # a paper's system has only its threshold to go by
            return min(links) >= self._judge.calibration.threshold
        return min(links) >= max(_WEAKEST_LINK, _DEEPEST_DIP * min(max(links), _STRONG_LINK))

    def largest_likeness(self, person: str, samples: Sequence[Sample]) -> list[int]:
        """The largest group of photos that a chain of likenesses ties together. A paper's system cannot tell."""
        if not self._judge.fusion or len(samples) == 1:
            return list(range(len(samples)))

        def alike(templates: Array) -> Array:
            return np.array([self.score(sample, templates, person)[0] >= _ONE_PERSON for sample in samples])

        links = alike(np.stack([self.make_template([sample]) for sample in samples]))
        tied = links | links.T | np.eye(len(samples), dtype=bool)
        for _ in range(len(samples).bit_length()):
            tied = tied @ tied
        group = tied[tied.sum(axis=1).argmax()]
        if not group.all():  # a photo from an odd angle may be unlike each of the others, and still like all of them
            group |= alike(self.make_template(list(compress(samples, group)))[None])[:, 0]
        return [int(index) for index in np.flatnonzero(group)]

    def same_face(self, person: str, samples: Sequence[Sample]) -> str | None:
        """Who else is enrolled with this face."""
        if not self._judge.fusion:
            return None
        for name in self._gallery.lacking(self._analyzer.model):
            self.template(name)
        frontal = min(samples, key=lambda sample: sample.quality.turn if sample.quality else np.inf)
        best, found, people = -np.inf, None, 0
        for names, templates in self._gallery.templates(self._analyzer.model):
            raw = np.where([name == person for name in names], -np.inf, self._raw(frontal, templates))
            people += len(names)
            if raw.max() > best:
                best, found = raw.max(), names[raw.argmax()]
        if found is None:
            return None
        first = self._gallery.same_face_as(found) or found
        (score,), _ = self.score(frontal, self.template(found)[None], found, first, person)
        needed = self._judge.calibration.threshold + _ONE_FACE + _ONE_FACE_PER_TENFOLD * np.log10(people)
        return first if first != person and score >= needed else None
