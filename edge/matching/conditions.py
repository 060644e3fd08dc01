"""A capture's quality, on the scale of the captures that the bundle was calibrated on."""

import numpy as np

from edge.arrays import Array, Pack
from edge.vision.quality import Quality

MEASURES = (
    "likeness", "sharpness", "detail", "noise", "brightness", "glare", "imbalance", "turn", "size", "misfit",
    "covered", "strength",
)  # fmt: skip
"""An older bundle reads only the first of these, so a new condition goes at the end."""

_COLUMNS = [Quality._fields.index(name) for name in MEASURES]
_RATIOS = np.isin(MEASURES, ("sharpness", "noise", "brightness", "size", "misfit"))
_CEILINGS = np.where(np.equal(MEASURES, "size"), 60, np.inf)  # no crop has use for a larger face
_REACH = 3  # standard deviations: the models are not asked about values that they have hardly seen


def linearised(quality: Array) -> Array:
    """(..., MEASURES) from rows of Quality."""
    chosen = np.minimum(quality[..., _COLUMNS], _CEILINGS)
    return np.where(_RATIOS, np.log(np.maximum(chosen, 1e-3)), chosen)


class Conditions:
    def __init__(self, pack: Pack) -> None:
        self._centre = pack["centre"]
        self._spread = pack["spread"]
        self._whitening = pack["whitening"]
        self._limit = float(pack["limit"])

    def standard(self, quality: Array) -> Array:
        """Gives the conditions in standard deviations from the usual; zero where there was no face."""
        values = self._offsets(quality) / self._spread
        return np.where(np.isnan(values), 0, np.minimum(np.maximum(values, -_REACH), _REACH))

    def distance(self, quality: Array) -> Array:
        """Mahalanobis's, from the usual capture."""
        return np.asarray(np.linalg.norm(self._offsets(quality) @ self._whitening, axis=-1))

    def familiar(self, quality: Array) -> Array:
        return self.distance(quality) <= self._limit

    def _offsets(self, quality: Array) -> Array:
        return np.asarray(linearised(quality)[..., : len(self._centre)] - self._centre)
