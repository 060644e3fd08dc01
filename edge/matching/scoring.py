"""From the experts' scores to one score and its reliability, for one attempt or a million at once."""

from typing import NamedTuple

import numpy as np
from msgspec import Struct

from edge.arrays import Array
from edge.bundle.reader import Bundle
from edge.errors import BundleError
from edge.matching.conditions import Conditions
from edge.matching.fusion import Fusion
from edge.matching.reliability import PaperReliability, paper_evidence
from edge.matching.sample import Sample
from edge.vision.quality import Quality

_UNSURE = 0.5
_LEAST_SHORTFALL = 0.5
_FEW_PEOPLE = 3  # a cohort of so many leaves half the doubt of none
_SCORE_REACH = 12  # past this many standard deviations a score says no more


class Evidence(Struct, frozen=True):
    """Each array starts (attempts, captures). Where there was no face, the numbers are NaN."""

    own: Array  # each capture's score by itself
    cohort: Array  # how many people it was normalised against
    scores: Array  # by expert
    baselines: Array  # by expert
    quality: Array  # by field of Quality
    usable: Array


class Verdicts(NamedTuple):
    """Each array is (attempts, captures): where the attempt stands after that capture."""

    scores: Array  # minus infinity while there has been nothing to score
    reliabilities: Array
    usable: Array  # if not, no decision stands, whatever T_R is


def claim_free(samples: list[Sample], experts: int) -> tuple[Array, Array, Array]:
    """The samples' baselines, quality and usability, a row each."""
    baselines = [[o.baseline if o else np.nan for o in s.observations or [None] * experts] for s in samples]
    quality = [sample.quality or [np.nan] * len(Quality._fields) for sample in samples]
    return np.array(baselines), np.array(quality), np.array([sample.usable for sample in samples])


class Scorer:
    """A paper's system stands alone, as it was published. Any other is fused, normalised and combined."""

    def __init__(self, conditions: Conditions, fusion: Fusion | None, threshold: float = np.inf) -> None:
        self.conditions, self.fusion, self.threshold = conditions, fusion, threshold

    def raw(self, scores: Array, quality: Array) -> Array:
        """(captures, people) from scores (captures, people, experts)."""
        return self.fusion.fuse(scores, self.conditions.standard(quality)) if self.fusion else scores[..., 0]

    def own(self, raw: Array, cohort: Array, in_cohort: Array | bool = False, rival: Array | float = -np.inf) -> Array:
        """Normalised. A score that would be accepted falls short by as much as `rival`, another person's, is higher."""
        if not self.fusion:
            return raw
        mean, spread = self.fusion.strangers(raw, cohort, in_cohort)
        own, lead = (raw - mean) / spread, (rival - raw) / spread
        return np.where((own >= self.threshold) & (lead > 0), self.threshold - np.maximum(lead, _LEAST_SHORTFALL), own)

    def combine(self, evidence: Evidence) -> tuple[Array, Array, Array]:
        """After each capture: the attempt's score, whether it may stand, and what calibrated R is made from.

        The score is a weighted mean, so the same picture shown three times gains nothing.
        """
        scored = ~np.isnan(evidence.own)
        usable = evidence.usable & scored & self.conditions.familiar(evidence.quality)
        conditions, own = self.conditions.standard(evidence.quality), np.where(scored, evidence.own, 0)
        if not self.fusion:
            clues = np.concatenate([own[..., None], conditions], axis=-1)
            return np.where(scored, own, -np.inf), usable, clues
        worth = self.fusion.worth(conditions)
        disagreement = self.fusion.disagreement(evidence.scores, conditions)
        each = np.concatenate([own[..., None], worth[..., None], disagreement[..., None], conditions], axis=-1)
        weights = np.where(usable, worth**2, 0)[..., None]
        means = np.where(usable[..., None], (weights * each).cumsum(axis=1) / (weights.cumsum(axis=1) + 1e-12), each)
        score, expected = np.minimum(means[..., :1], _SCORE_REACH), means[..., 1:2]
        combined = usable.cumsum(axis=1)[..., None] > 1
        small_door = _FEW_PEOPLE / (evidence.cohort[..., None] + _FEW_PEOPLE)
        further = [score * expected, expected**2, combined, np.logaddexp(0, score), small_door, small_door * score]
        return (
            np.where(scored, means[..., 0], -np.inf),
            usable,
            np.concatenate([score, means[..., 1:], *further], axis=-1),
        )


class Judge(Scorer):
    def __init__(self, bundle: Bundle) -> None:
        if bundle.manifest.calibration is None:
            raise BundleError("the bundle has not been calibrated")
        self.calibration = bundle.manifest.calibration
        fusion = Fusion(bundle.pack("fusion")) if bundle.has_pack("fusion") else None
        super().__init__(Conditions(bundle.pack("conditions")), fusion, self.calibration.threshold)
        if self.calibration.reliability == "calibrated":
            self._genuine = bundle.graph("reliability")
        else:
            graphs = bundle.graph("reliability-correct"), bundle.graph("reliability-wrong")
            self._paper = PaperReliability(bundle.pack("reliability"), *graphs)

    def __call__(self, evidence: Evidence, threshold: float | None = None) -> Verdicts:
        """The reliabilities are those of the decisions at `threshold`, by default the bundle's."""
        form = self.calibration.reliability
        threshold = self.calibration.threshold if threshold is None else threshold
        scores, usable, clues = self.combine(evidence)
        if form == "calibrated":
            known = clues.reshape(-1, clues.shape[-1])[:, : self._genuine.input_width]  # format 1 reads fewer
            genuine = self._genuine(known.astype(np.float32))[:, 1].reshape(scores.shape)
            right = np.where(scores >= threshold, genuine, 1 - genuine).astype(np.float64)
            doubtful = np.where(np.isfinite(scores), np.minimum(right, _UNSURE), _UNSURE)
            return Verdicts(scores, np.where(usable, right, doubtful), usable)
        reliabilities = np.zeros(scores.shape)
        if usable.any():
            seen = scores[usable], evidence.baselines[usable][:, 0], evidence.quality[usable]
            reliabilities[usable] = self._paper(paper_evidence(form, *seen, threshold))
        return Verdicts(scores, reliabilities, usable)
