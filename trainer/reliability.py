"""Fits Kryszczuk and Drygajlo's two mixtures, of the evidence for correct and for wrong decisions."""

import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture

from edge.arrays import Array, Pack
from edge.errors import DataError
from export.mixtures import mixture_pack
from trainer.metrics import BANCA_GENUINE_SHARE

COMPONENTS = 12
_TRIALS_A_COMPONENT = 25
_MAX_GENUINE = 5000


def fit_mixtures(evidence: Array, correct: Array, genuine: Array, seed: int) -> Pack:
    """On trials drawn to BANCA's mix. With few errors, a mixture gets fewer than twelve components."""
    rng = np.random.default_rng(seed)
    genuines = rng.permutation(np.flatnonzero(genuine))[:_MAX_GENUINE]
    wanted = round(len(genuines) * (1 - BANCA_GENUINE_SHARE) / BANCA_GENUINE_SHARE)
    drawn = np.concatenate([genuines, rng.permutation(np.flatnonzero(~genuine))[:wanted]])
    evidence, correct = evidence[drawn], correct[drawn]
    pack = {"centre": evidence.mean(axis=0), "spread": evidence.std(axis=0) + 1e-9}
    standard = (evidence - pack["centre"]) / pack["spread"]
    for name, x in (("correct", standard[correct]), ("wrong", standard[~correct])):
        if len(x) < 2:
            raise DataError(f"the group has too few {name} decisions to learn reliability from: add probes")
        components = int(np.clip(len(x) // _TRIALS_A_COMPONENT, 1, COMPONENTS))
        mixture = GaussianMixture(components, covariance_type="diag", reg_covar=1e-3, random_state=seed)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            pack |= mixture_pack(name, mixture.fit(x))
    return pack
