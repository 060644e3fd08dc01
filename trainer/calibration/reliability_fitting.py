"""Fits the reliability models: Kryszczuk and Drygajlo's two mixtures, and the calibrated probability."""

import warnings
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.mixture import GaussianMixture

from edge.arrays import Array, Pack
from edge.errors import DataError
from edge.matching.clues import SCORE_COLUMN
from export.graphs.reliability_models import mixture_pack
from trainer.metrics import BANCA_GENUINE_SHARE, mix_weights
from trainer.progress import note

COMPONENTS = 12
_TRIALS_A_COMPONENT = 25
_STARTS = 4  # of EM, whose best is kept
_VARIANCE_FLOOR = 0.01  # of a measure's own; chosen on dev, where a lower one makes the fit depend on the seed
_MAX_GENUINE = 5000
_MOST_OF_A_KIND = 10_000
_LOOSENESS = 300  # of the logistic weights; with almost no errors to learn from, they would grow without end


def fit_mixtures(measures: Array, correct: Array, genuine: Array, seed: int) -> Pack:
    """On trials drawn to BANCA's mix. With few errors, a mixture gets fewer than twelve components."""
    rng = np.random.default_rng(seed)
    genuines = rng.permutation(np.flatnonzero(genuine))[:_MAX_GENUINE]
    wanted = round(len(genuines) * (1 - BANCA_GENUINE_SHARE) / BANCA_GENUINE_SHARE)
    drawn = np.concatenate([genuines, rng.permutation(np.flatnonzero(~genuine))[:wanted]])
    measures, correct = measures[drawn], correct[drawn]
    pack = {"centre": measures.mean(axis=0), "spread": measures.std(axis=0) + 1e-9}
    standard = (measures - pack["centre"]) / pack["spread"]
    for name, x in (("correct", standard[correct]), ("wrong", standard[~correct])):
        if len(x) < 2:
            raise DataError(f"the group has too few {name} decisions to learn reliability from: add probes")
        components = int(np.clip(len(x) // _TRIALS_A_COMPONENT, 1, COMPONENTS))
        if components < COMPONENTS:
            note(f"{len(x)} {name} decisions support {components} of the reliability mixture's {COMPONENTS} components")
        mixture = GaussianMixture(
            components, covariance_type="diag", reg_covar=_VARIANCE_FLOOR, n_init=_STARTS, random_state=seed
        )
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            pack |= mixture_pack(name, mixture.fit(x))
    return pack


class Examples(NamedTuple):
    clues: Array
    genuine: Array

    @classmethod
    def drawn(cls, clues: Array, scored: Array, genuine: Array, seed: int) -> "Examples":
        """From the state after each capture of some attempts."""
        x, y, rng = clues[scored], np.broadcast_to(genuine[:, None], scored.shape)[scored], np.random.default_rng(seed)
        drawn = np.concatenate([rng.permutation(np.flatnonzero(kind))[:_MOST_OF_A_KIND] for kind in (y, ~y)])
        return cls(x[drawn], y[drawn])


def fit_logistic(situations: Sequence[Examples]) -> Pack:
    """P(genuine), were genuine people and impostors equally common. Each situation counts the same."""
    situations = [each for each in situations if each.genuine.any() and not each.genuine.all()]
    x, y = (np.concatenate(each) for each in zip(*situations, strict=True))
    shares = np.concatenate([mix_weights(each.genuine, 0.5) for each in situations]) / len(situations)
    centre, spread = x.mean(axis=0), x.std(axis=0) + 1e-6
    spread[SCORE_COLUMN] *= 0.1  # the score itself is hardly held back
    model = LogisticRegression(alpha=1 / _LOOSENESS, solver="newton-cholesky", tol=1e-6)
    model.fit((x - centre) / spread, y, sample_weight=shares)
    weights = model.coef_ / spread
    return {"weights": weights, "intercept": model.intercept_ - weights @ centre}
