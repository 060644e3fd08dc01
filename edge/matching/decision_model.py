"""What a bundle's calibration fitted: its scoring, its reliability and its threshold. It knows no gallery."""

import math

import numpy as np

from edge.bundle.manifest import Calibration
from edge.bundle.reader import Bundle
from edge.matching.conditions import Conditions
from edge.matching.evidence import Evidence, Verdicts
from edge.matching.fusion import Fusion
from edge.matching.reliability import CalibratedReliability, PaperReliability, ReliabilityMixtures, ReliabilityModel
from edge.matching.scoring import FusedScoring, PaperScoring, Scoring
from edge.vision.hints import COVERED
from edge.vision.quality import Quality

_COVERED = Quality._fields.index("covered")


class DecisionModel:
    def __init__(self, bundle: Bundle) -> None:
        self.calibration = bundle.calibration
        self.threshold = self.calibration.threshold
        self.scoring = scoring_of(bundle, self.threshold)
        self.reliability = _reliability(bundle, self.calibration)

    def verdicts(
        self, evidence: Evidence, threshold: float | None = None, own_threshold: float = -math.inf
    ) -> Verdicts:
        """The reliabilities are those of the decisions at `threshold`, by default the bundle's.

        No accept stands below the claimed person's `own_threshold`, where a relative is about as likely as they are. No
        reject stands of a covered face, which is to be uncovered first.
        """
        threshold = self.threshold if threshold is None else threshold
        attempts = self.scoring.attempt_scores(evidence)
        covered = evidence.quality[..., _COVERED] > COVERED
        doubted = np.where(attempts.scores >= threshold, attempts.scores < own_threshold, covered)
        attempts = attempts._replace(usable=attempts.usable & ~doubted)
        return Verdicts(attempts.scores, self.reliability.reliabilities(evidence, attempts, threshold), attempts.usable)


def scoring_of(bundle: Bundle, threshold: float = math.inf) -> Scoring:
    """Without a threshold, no rival takes anything off a score."""
    conditions = Conditions(bundle.pack("conditions"))
    if bundle.has_pack("fusion"):
        return FusedScoring(conditions, Fusion(bundle.pack("fusion")), threshold)
    return PaperScoring(conditions, threshold)


def _reliability(bundle: Bundle, calibration: Calibration) -> ReliabilityModel:
    if calibration.reliability == "calibrated":
        return CalibratedReliability(bundle.graph("reliability"))
    correct, wrong = bundle.graph("reliability-correct"), bundle.graph("reliability-wrong")
    return PaperReliability(calibration.reliability, ReliabilityMixtures(bundle.pack("reliability"), correct, wrong))
