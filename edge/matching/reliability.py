"""R, the probability that a decision is right: after Kryszczuk and Drygajlo, or calibrated."""

from typing import Protocol

import numpy as np

from edge.arrays import Array, Pack
from edge.bundle.graph import Graph
from edge.bundle.manifest import PaperForm
from edge.matching.evidence import AttemptScores, Evidence
from edge.vision.quality import Quality

_UNSURE = 0.5
_LIKENESS = Quality._fields.index("likeness")
_SHARPNESS = Quality._fields.index("sharpness")
_GENUINE = 1  # the column of the calibrated graph's output


class ReliabilityModel(Protocol):
    def reliabilities(self, evidence: Evidence, attempts: AttemptScores, threshold: float) -> Array:
        """(attempts, captures): R of the decision at that threshold, after each capture."""

    def of_overruled_accept(self, reliability: float) -> float:
        """R of the rejection that ends an attempt whose last accept had this R, and did not stand."""


class CalibratedReliability:
    """R is a frequency: of the decisions with an R of 0.9, nine in ten are right."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph

    def reliabilities(self, evidence: Evidence, attempts: AttemptScores, threshold: float) -> Array:
        scores, usable, clues = attempts
        known = clues.reshape(-1, clues.shape[-1])[:, : self._graph.input_width]  # an older bundle reads fewer
        genuine = self._graph(known.astype(np.float32))[:, _GENUINE].reshape(scores.shape)
        right = np.where(scores >= threshold, genuine, 1 - genuine).astype(np.float64)
        doubtful = np.where(np.isfinite(scores), np.minimum(right, _UNSURE), _UNSURE)
        return np.where(usable, right, doubtful)

    def of_overruled_accept(self, reliability: float) -> float:
        return 1 - reliability


class PaperReliability:
    """A ranking of decisions, not a frequency. It is zero for a capture that is not usable."""

    def __init__(self, form: PaperForm, mixtures: "ReliabilityMixtures") -> None:
        self._form = form
        self._mixtures = mixtures

    def reliabilities(self, evidence: Evidence, attempts: AttemptScores, threshold: float) -> Array:
        reliabilities = np.zeros(attempts.scores.shape)
        if attempts.usable.any():
            reliabilities[attempts.usable] = self._mixtures(usable_measures(self._form, evidence, attempts, threshold))
        return reliabilities

    def of_overruled_accept(self, reliability: float) -> float:
        return reliability


class ReliabilityMixtures:
    """Equation 8, with equal priors: one mixture for the measures of correct decisions, and one for wrong ones."""

    def __init__(self, pack: Pack, correct: Graph, wrong: Graph) -> None:
        self._centre = pack["centre"]
        self._spread = pack["spread"]
        self._correct = correct
        self._wrong = wrong

    def __call__(self, measures: Array) -> Array:
        standard = ((measures - self._centre) / self._spread).astype(np.float32)
        return sigmoid((self._correct(standard) - self._wrong(standard))[:, 0].astype(np.float64))


def sigmoid(log_odds: Array) -> Array:
    return np.asarray(np.exp(-np.logaddexp(0, -log_odds)))


def paper_measures(form: PaperForm, scores: Array, baselines: Array, quality: Array, threshold: float) -> Array:
    """(trials, n): QM1 to QMn for the form En. `quality` has a `Quality` in each row."""
    qm1 = abs(scores - threshold)
    qm2 = scores + 2 * baselines
    qm3 = quality[:, _LIKENESS]
    qm4 = quality[:, _SHARPNESS]
    return np.stack([qm1, qm2, qm3, qm4][: int(form[1])], axis=1)


def usable_measures(form: PaperForm, evidence: Evidence, attempts: AttemptScores, threshold: float) -> Array:
    """The papers' measures, with a row for each usable capture."""
    usable = attempts.usable
    baselines = evidence.baselines[usable][:, 0]
    return paper_measures(form, attempts.scores[usable], baselines, evidence.quality[usable], threshold)
