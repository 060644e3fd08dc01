"""Scores samples against the people of a gallery."""

from collections.abc import Collection, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from edge.arrays import Array
from edge.errors import FacelatchError, UnknownPersonError
from edge.matching.analyzer import Analyzer
from edge.matching.decision_model import DecisionModel
from edge.matching.experts import TreeExpert
from edge.matching.gallery import BLOCK, Gallery
from edge.matching.sample import Sample
from edge.vision.face import Face
from edge.vision.region import Region

_ONE_FACE_LEAD = 1.5  # in raw scores: by this much a face may be more like its other name
_RIVAL_NUMBERS = 2**22  # 16 MB of templates


class People(NamedTuple):
    names: list[str]
    templates: Array


class Known(NamedTuple):
    """All that a claim is compared with."""

    templates: Array  # the enrolment's, and then those of the captures that were kept
    lifts: Array  # of each kept capture, in normalised scores
    threshold: float  # the person's own


class ClaimScores(NamedTuple):
    """One capture against one person: the first fields of its Evidence."""

    tnorm_score: float
    cohort_size: int
    expert_scores: Array


class Lineup(NamedTuple):
    """One capture against everybody."""

    names: list[str]
    raw_scores: Array  # (1, names)
    expert_scores: Array  # (names, experts)
    in_cohort: Array  # (names,)


class GalleryMatcher:
    """Knows who is enrolled: it finds the templates, the cohort and the rivals that a scoring needs."""

    def __init__(self, analyzer: Analyzer, decision_model: DecisionModel, gallery: Gallery) -> None:
        self._analyzer, self._experts, self._gallery = analyzer, analyzer.experts, gallery
        self._decision_model, self._scoring = decision_model, decision_model.scoring
        self.threshold = decision_model.threshold
        self._version: object = object()
        self._loaded: dict[str, People] = {}
        self._in_cohort: Array | None = None  # of each rival
        # A tree costs a pass over the capture for each person, where a vector costs one product.
        by_product = not any(isinstance(expert, TreeExpert) for expert in self._experts.members)
        self._most_rivals = _RIVAL_NUMBERS // self._experts.size if self._scoring.compares_people and by_product else 0

    @property
    def compares_everybody(self) -> bool:
        return self._most_rivals > 0

    def check(self, sample: Sample) -> Sample:
        if sample.observations and sample.model != self._analyzer.model:
            raise FacelatchError("the sample was analyzed with another bundle's models")
        return sample

    def make_template(self, samples: Sequence[Sample]) -> Array:
        return self._experts.enroll([self.check(sample) for sample in samples])

    def describe(self, region: Region) -> Sample:
        return self._analyzer.describe(Face.fit(region, self._analyzer.landmarks))

    def rebuild(self, regions: Sequence[Region]) -> Array:
        return self.make_template([self.describe(region) for region in regions])

    def template(self, person: str) -> Array:
        if (template := self.template_if_any(person)) is None:
            raise UnknownPersonError(f"nobody is enrolled as {person!r}")
        return template

    def template_if_any(self, person: str) -> Array | None:
        """Another model's template is never scored, nor a damaged one: a new one is made from the kept regions."""
        template = self._gallery.template(person, self._analyzer.model)
        if template is None and (regions := self._gallery.regions(person)):
            template = self.rebuild(regions)
            self._gallery.add_template(person, self._analyzer.model, template)
        return template

    def cohort(self) -> People:
        """Those against whom a score is normalised."""
        if "cohort" not in self._current():
            names = self._gallery.cohort(self._decision_model.calibration.cohort)
            found = ((name, self.template_if_any(name)) for name in names)
            templates = {name: template[None] for name, template in found if template is not None}
            self._loaded["cohort"] = People(list(templates), self._stacked(list(templates.values())))
        return self._loaded["cohort"]

    def rivals(self) -> People:
        """Everybody, as far as memory and time allow: those who might be more alike than the claimed person."""
        if "rivals" not in self._current():
            for name in self._gallery.lacking(self._analyzer.model)[: self._most_rivals]:
                self.template_if_any(name)
            blocks = list(islice(self._gallery.templates(self._analyzer.model), self._most_rivals // BLOCK))
            names = [name for block, _ in blocks for name in block]
            self._loaded["rivals"] = People(names, self._stacked([templates for _, templates in blocks]))
        return self._loaded["rivals"]

    def _current(self) -> dict[str, People]:
        version = self._gallery.version()
        if version != self._version:
            self._version, self._loaded, self._in_cohort = version, {}, None
        return self._loaded

    def _stacked(self, blocks: Sequence[Array]) -> Array:
        return np.concatenate([np.empty((0, self._experts.size), np.float32), *blocks])

    def score(self, sample: Sample, templates: Array, *not_cohort: str | None) -> Array:
        """The capture's T-normalised score against each template."""
        raw, cohort, _ = self._against_cohort(sample, templates, not_cohort)
        return self._scoring.tnorm_scores(raw, cohort).ravel()

    def claim(self, sample: Sample, person: str, known: Known) -> ClaimScores:
        face = self._face_of(person)
        raws, cohort, by_expert = self._against_cohort(sample, known.templates, (person, face))
        raw = self._lifted(raws, cohort, known.lifts)
        scores = self._scoring.tnorm_scores(raw, cohort)
        accepted = scores[0, 0] >= self._decision_model.threshold
        if accepted and (rival := self._best_rival(sample, person, face, raw[0, 0])) > raw[0, 0]:
            scores = self._scoring.tnorm_scores(raw, cohort, rival=rival)
        return ClaimScores(scores[0, 0], cohort.shape[1], by_expert[0])

    def _lifted(self, raws: Array, cohort: Array, lifts: Array) -> Array:
        """(1, 1): the raw score against the enrolment, or as far toward a higher one as that capture may lift it."""
        anchor, learnt = raws[:, :1], raws[:, 1:]
        if not (learnt > anchor).any():
            return anchor
        zero, one = self._scoring.tnorm_scores(np.array([[0.0, 1.0]]), cohort)[0]
        return np.asarray(np.fmax(anchor, np.nanmax(np.minimum(learnt, anchor + lifts / (one - zero)))))

    def lineup(self, sample: Sample) -> Lineup:
        names, templates = self.rivals()
        if len(names) >= (most := self._most_rivals // BLOCK * BLOCK):
            raise FacelatchError(f"these models can compare a face with at most {max(most - 1, 0)} people at once")
        if self._in_cohort is None:
            cohort = set(self.cohort().names)
            self._in_cohort = np.array([name in cohort for name in names], bool)
        scores = self._experts.score(self.check(sample), templates)
        return Lineup(names, self._fused(sample, scores), scores, self._in_cohort)

    def shares_face(self, person: str) -> bool:
        """With another name, as twins do."""
        return self._gallery.same_face_as(person) is not None or self._gallery.has_twin(person)

    def _against_cohort(
        self, sample: Sample, templates: Array, not_cohort: Collection[str | None]
    ) -> tuple[Array, Array, Array]:
        """Fused scores (1, templates) and (1, cohort), and each expert's (templates, experts)."""
        (names, cohort), count = self.cohort(), len(templates)
        scores = np.concatenate(
            [self._experts.score(self.check(sample), each) for each in (templates, cohort) if len(each)]
        )
        raw = self._fused(sample, scores)
        return raw[:, :count], raw[:, count:][:, [name not in not_cohort for name in names]], scores[:count]

    def _fused(self, sample: Sample, scores: Array) -> Array:
        """(1, people). Without a face they are all NaN."""
        if sample.quality is None:
            return scores[None, :, 0]
        return self._scoring.raw_scores(scores[None], np.array([sample.quality]))

    def _best_rival(self, sample: Sample, person: str, face: str, claimed: float) -> float:
        """The highest fused score of anybody else. Two names of one face must not shut each other out."""
        names, templates = self.rivals()
        raw = self.raw(sample, templates)
        best = -np.inf
        for i in np.flatnonzero(raw > claimed):
            if names[i] != person:
                allowance = _ONE_FACE_LEAD if self._face_of(names[i]) == face else 0
                best = max(best, float(raw[i]) - allowance)
        return best

    def _face_of(self, person: str) -> str:
        return self._gallery.same_face_as(person) or person

    def raw(self, sample: Sample, templates: Array) -> Array:
        """Fused and not normalised, without a second network; minus infinity where there is no score."""
        scores = self._experts.score(sample, templates, second_opinions=False)
        raw = self._scoring.raw_scores(scores[None], np.array([sample.quality]))
        return np.asarray(np.where(np.isnan(raw[0]), -np.inf, raw[0]))

    def likeness(self, sample: Sample, others: Sequence[Sample]) -> float:
        return float(self.raw(sample, self.make_template(others)[None])[0])

    def one_face(self, links: Sequence[float]) -> bool:
        """From the likeness of each frame to those before it."""
        return self._scoring.one_face(links)
