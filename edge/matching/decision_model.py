"""What a bundle's calibration fitted: its scoring, its reliability and its threshold. It knows no gallery."""

from edge.bundle.manifest import Calibration
from edge.bundle.reader import Bundle
from edge.errors import BundleError
from edge.matching.conditions import Conditions
from edge.matching.evidence import Evidence, Verdicts
from edge.matching.fusion import Fusion
from edge.matching.reliability import CalibratedReliability, PaperReliability, ReliabilityMixtures, ReliabilityModel
from edge.matching.scoring import FusedScoring, PaperScoring, Scoring


class DecisionModel:
    def __init__(self, bundle: Bundle) -> None:
        if bundle.manifest.calibration is None:
            raise BundleError("the bundle has not been calibrated")
        self.calibration = bundle.manifest.calibration
        self.threshold = self.calibration.threshold
        self.scoring = _scoring(bundle, self.threshold)
        self.reliability = _reliability(bundle, self.calibration)

    def verdicts(self, evidence: Evidence, threshold: float | None = None) -> Verdicts:
        """The reliabilities are those of the decisions at `threshold`, by default the bundle's."""
        threshold = self.threshold if threshold is None else threshold
        attempts = self.scoring.attempt_scores(evidence)
        return Verdicts(attempts.scores, self.reliability.reliabilities(evidence, attempts, threshold), attempts.usable)


def _scoring(bundle: Bundle, threshold: float) -> Scoring:
    conditions = Conditions(bundle.pack("conditions"))
    if bundle.has_pack("fusion"):
        return FusedScoring(conditions, Fusion(bundle.pack("fusion")), threshold)
    return PaperScoring(conditions, threshold)


def _reliability(bundle: Bundle, calibration: Calibration) -> ReliabilityModel:
    if calibration.reliability == "calibrated":
        return CalibratedReliability(bundle.graph("reliability"))
    correct, wrong = bundle.graph("reliability-correct"), bundle.graph("reliability-wrong")
    return PaperReliability(calibration.reliability, ReliabilityMixtures(bundle.pack("reliability"), correct, wrong))
