"""R, the probability that a decision is right, after Kryszczuk and Drygajlo."""

import numpy as np

from edge.arrays import Array, Pack
from edge.bundle.graph import Graph
from edge.bundle.manifest import PaperForm


def sigmoid(log_odds: Array) -> Array:
    return np.exp(-np.logaddexp(0, -log_odds))


def paper_evidence(form: PaperForm, scores: Array, baselines: Array, quality: Array, threshold: float) -> Array:
    """(trials, n): QM1 to QMn for the form En. `quality` has a `Quality` in each row."""
    measures = [abs(scores - threshold), scores + 2 * baselines, quality[:, 0], quality[:, 1]]
    return np.stack(measures[: int(form[1])], axis=1)


class PaperReliability:
    """Equation 8, with equal priors: a ranking of decisions, not a frequency."""

    def __init__(self, pack: Pack, correct: Graph, wrong: Graph) -> None:
        self._centre, self._spread = pack["centre"], pack["spread"]
        self._correct, self._wrong = correct, wrong

    def __call__(self, evidence: Array) -> Array:
        standard = ((evidence - self._centre) / self._spread).astype(np.float32)
        return sigmoid((self._correct(standard) - self._wrong(standard))[:, 0].astype(np.float64))
