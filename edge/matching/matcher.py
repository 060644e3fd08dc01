"""Scores samples against the people of a gallery."""

from collections.abc import Sequence

import numpy as np

from edge.arrays import Array
from edge.errors import FacelatchError, UnknownPersonError
from edge.matching.analyzer import Analyzer, Sample
from edge.matching.gallery import Gallery
from edge.matching.judge import Judge
from edge.vision.face import Face
from edge.vision.region import Region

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

    def raw(self, sample: Sample, templates: Array) -> Array:
        """Fused and not normalised; minus infinity where there is no score."""
        raw = self._judge.raw(self._panel.score(sample.observations, templates)[None], np.array([sample.quality]))
        return np.where(np.isnan(raw[0]), -np.inf, raw[0])

    def likeness(self, sample: Sample, others: Sequence[Sample]) -> float:
        return float(self.raw(sample, self.make_template(others)[None])[0])

    def one_face(self, links: Sequence[float]) -> bool:
        """From the likeness of each frame to those before it. A change of face is a weak link, or a sudden dip."""
        if not self._judge.fusion:  # a paper's system has only its threshold to go by
            return min(links) >= self._judge.calibration.threshold
        return min(links) >= max(_WEAKEST_LINK, _DEEPEST_DIP * min(max(links), _STRONG_LINK))
