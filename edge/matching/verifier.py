"""The door's decisions, from Python."""

from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path

import numpy as np

from edge.arrays import Array
from edge.bundle import Bundle
from edge.errors import EnrolmentError, FacelatchError, UnknownPersonError
from edge.matching.analyzer import Analyzer, Sample
from edge.matching.gallery import Gallery, MemoryGallery
from edge.matching.judge import Evidence, Judge, claim_free
from edge.matching.policy import MAX_CAPTURES, Decision, Outcome, stands
from edge.names import clean_name
from edge.vision.face import Face

MAX_ENROLMENT_PHOTOS = 100


class Verifier:
    def __init__(
        self, bundle: Bundle, threads: int = 1, t_r: float | None = None, gallery: Gallery | None = None
    ) -> None:
        self.bundle = bundle
        self._judge = Judge(bundle)
        self._analyzer = Analyzer(bundle, threads)
        self._gallery = MemoryGallery() if gallery is None else gallery
        self.threshold = self._judge.calibration.threshold
        self.t_r = self._judge.calibration.t_r if t_r is None else t_r

    @classmethod
    def load(
        cls,
        path: str | Path | None = None,
        threads: int = 1,
        *,
        t_r: float | None = None,
        gallery: Gallery | None = None,
    ) -> "Verifier":
        """With no path, the starter models. With no gallery, people are kept in memory."""
        return cls(Bundle.read(path), threads, t_r, gallery)

    @property
    def t_r(self) -> float:
        """Decisions less reliable than this become recaptures."""
        return self._t_r

    @t_r.setter
    def t_r(self, value: float) -> None:
        if not 0 <= value <= 1:
            raise FacelatchError(f"T_R must lie between 0 and 1, not {value}")
        self._t_r = value

    def analyze(self, frame: Array) -> Sample:
        """All the work on a BGR uint8 frame that needs no claim."""
        return self._analyzer.analyze(frame)

    def enroll(self, person: str, samples: Iterable[Sample]) -> int:
        """Enrols from the samples that are good enough, in place of any earlier ones, and counts them."""
        person, given = clean_name(person), list(islice(samples, MAX_ENROLMENT_PHOTOS + 1))
        if len(given) > MAX_ENROLMENT_PHOTOS:
            raise EnrolmentError(f"an enrolment takes at most {MAX_ENROLMENT_PHOTOS} photos")
        good = [self._own(sample) for sample in given if sample.enrolment_fault is None]
        if not good:
            causes = ", ".join(dict.fromkeys(str(sample.enrolment_fault) for sample in given))
            raise EnrolmentError(f"no photo is good enough to enrol {person}: {causes or 'none was given'}")
        regions = [sample.face.region for sample in good if sample.face]
        self._gallery.enroll(person, self.bundle.model, self._make_template(good), regions)
        return len(good)

    def verify(self, person: str, samples: Iterable[Sample]) -> Decision:
        """One attempt. It takes no sample after the first final decision, and never more than three."""
        template = self._template(clean_name(person))[None]
        panel = self._analyzer.panel
        taken: list[Sample] = []
        rows = []
        for sample in islice(samples, MAX_CAPTURES):
            taken.append(self._own(sample))
            rows.append(panel.score(sample.observations, template)[0])
            evidence = (np.array(rows), *claim_free(taken, len(panel.experts)))
            scores, reliabilities = self._judge(Evidence(*(each[None] for each in evidence)))
            score, reliability = float(scores[0, -1]), float(reliabilities[0, -1])
            if stands(reliabilities, self.t_r)[0, -1]:
                outcome = Outcome.ACCEPT if score >= self.threshold else Outcome.REJECT
                return Decision(outcome, score, reliability, None, len(taken))
        if not taken:
            raise FacelatchError("an attempt needs at least one capture")
        outcome = Outcome.REJECT if len(taken) == MAX_CAPTURES else Outcome.RECAPTURE
        return Decision(outcome, score, reliability, taken[-1].hint, len(taken))

    def _own(self, sample: Sample) -> Sample:
        if sample.observations and sample.model != self.bundle.model:
            raise FacelatchError("the sample was analyzed with another bundle's models")
        return sample

    def _make_template(self, samples: Sequence[Sample]) -> Array:
        return self._analyzer.panel.enroll([sample.observations for sample in samples])

    def _template(self, person: str) -> Array:
        """Another model's template is never scored: this one makes its own from the kept regions."""
        template = self._gallery.template(person, self.bundle.model)
        if template is None:
            faces = [Face.fit(region, self._analyzer.landmarks) for region in self._gallery.regions(person)]
            if not faces:
                raise UnknownPersonError(f"nobody is enrolled as {person!r}")
            template = self._make_template([self._analyzer.describe(face) for face in faces])
            self._gallery.add_template(person, self.bundle.model, template)
        return template
