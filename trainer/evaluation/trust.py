"""Whether R means what it says, with genuine and impostor trials weighted equally."""

from dataclasses import dataclass

import numpy as np
from sklearn.linear_model import LogisticRegression

from edge.arrays import Array
from trainer.evaluation.experiments import System
from trainer.metrics import error_against_discards, mix_weights

_BINS = 10
_SUREST = 1e-6


@dataclass(frozen=True)
class Forecast:
    log_loss: float
    discard_area: float  # under the error against the discarded share


@dataclass(frozen=True)
class Trust:
    calibration_error: float  # expected, over ten equal bins
    bins: list[tuple[float, float, float]]  # the mean R, the share that was right, and the bin's weight
    errors_removed: dict[str, float | None]  # by discarding that share of the least reliable decisions, if any err
    forecasts: dict[str, Forecast]  # R, and its two rivals


def measure_trust(system: System, reliabilities: Array, threshold: float, teacher: System) -> Trust:
    """The rivals are fitted on `teacher`: a constant, and a logistic curve of the distance from the threshold."""
    correct, weights = _correct(system, threshold), mix_weights(system.claims.genuine, 0.5)
    bins = _bins(reliabilities, correct, weights)
    shares, errors = error_against_discards(reliabilities, correct, weights)
    left = errors * (1 - shares) / max(errors[0], 1e-12)
    removed = {
        f"{share:.0%}": None if correct.all() else 1 - float(np.interp(share, shares, left)) for share in (0.05, 0.2)
    }
    forecasts = {}
    for name, r in {"R": reliabilities, **_rivals(teacher, system, threshold)}.items():
        loss = -weights @ np.log(np.maximum(np.where(correct, r, 1 - r), _SUREST))
        forecasts[name] = Forecast(abs(float(loss)), float(error_against_discards(r, correct, weights)[1].mean()))
    return Trust(calibration_error(reliabilities, correct, weights), bins, removed, forecasts)


def calibration_error(reliabilities: Array, correct: Array, weights: Array) -> float:
    bins = _bins(reliabilities, correct, weights)
    return sum(abs(said - right) * mass for said, right, mass in bins) / max(float(weights.sum()), _SUREST)


def _bins(reliabilities: Array, correct: Array, weights: Array) -> list[tuple[float, float, float]]:
    place = np.minimum((reliabilities * _BINS).astype(int), _BINS - 1)
    mass, said, right = (np.bincount(place, weights * each, _BINS) for each in (1, reliabilities, correct))
    return [(float(s / m), float(r / m), float(m)) for m, s, r in zip(mass, said, right, strict=True) if m]


def _correct(system: System, threshold: float) -> Array:
    correct: Array = (system.scores >= threshold) == system.claims.genuine
    return correct


def _rivals(teacher: System, system: System, threshold: float) -> dict[str, Array]:
    def distances(each: System) -> Array:
        return np.where(np.isfinite(each.scores), abs(each.scores - threshold), 0)[:, None]

    correct, weights = _correct(teacher, threshold), mix_weights(teacher.claims.genuine, 0.5)
    constant = np.full(len(system.scores), weights @ correct)
    if len(set(correct)) < 2:
        return {"a constant": constant}
    curve = LogisticRegression(alpha=1e-6).fit(distances(teacher), correct, sample_weight=weights)
    return {"a constant": constant, "the distance alone": curve.predict_proba(distances(system))[:, 1]}
