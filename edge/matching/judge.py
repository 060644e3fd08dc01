"""From the experts' scores to one score and its reliability, for one attempt or a million at once."""

from dataclasses import dataclass

import numpy as np

from edge.arrays import Array
from edge.bundle import Bundle
from edge.errors import BundleError
from edge.matching.analyzer import Sample
from edge.matching.reliability import PaperReliability, paper_evidence
from edge.vision.quality import Quality


@dataclass(frozen=True)
class Evidence:
    """Each array starts (attempts, captures). Where there was no face, the numbers are NaN."""

    scores: Array  # by expert
    baselines: Array  # by expert
    quality: Array  # by field of Quality
    usable: Array

    @property
    def scored(self) -> Array:
        return np.asarray(~np.isnan(self.scores).all(axis=-1))


def claim_free(samples: list[Sample], experts: int) -> tuple[Array, Array, Array]:
    """The samples' baselines, quality and usability, a row each."""
    baselines = [[o.baseline if o else np.nan for o in s.observations or [None] * experts] for s in samples]
    quality = [sample.quality or [np.nan] * len(Quality._fields) for sample in samples]
    return np.array(baselines), np.array(quality), np.array([sample.usable for sample in samples])


def door_scores(evidence: Evidence) -> Array:
    """(attempts, captures): what is compared with the threshold after each capture."""
    return np.where(evidence.scored, evidence.scores[..., 0], -np.inf)


class Judge:
    def __init__(self, bundle: Bundle) -> None:
        if bundle.manifest.calibration is None:
            raise BundleError("the bundle has not been calibrated")
        self.calibration = bundle.manifest.calibration
        graphs = bundle.graph("reliability-correct"), bundle.graph("reliability-wrong")
        self._reliability = PaperReliability(bundle.pack("reliability"), *graphs)

    def __call__(self, evidence: Evidence) -> tuple[Array, Array]:
        """Scores and reliabilities, both (attempts, captures)."""
        scores, usable = door_scores(evidence), evidence.usable & evidence.scored
        reliabilities = np.zeros(scores.shape)
        if usable.any():
            seen = scores[usable], evidence.baselines[usable][:, 0], evidence.quality[usable]
            form, threshold = self.calibration.reliability, self.calibration.threshold
            reliabilities[usable] = self._reliability(paper_evidence(form, *seen, threshold))
        return scores, reliabilities
