"""Learns on dev what a usual capture is, and how much each expert counts in each kind of capture."""

from collections.abc import Mapping

import numpy as np
from scipy.optimize import minimize
from sklearn.linear_model import Ridge

from edge.arrays import Array, Pack
from edge.bundle.manifest import ExpertCard, NetworkCard
from edge.errors import DataError
from edge.matching.conditions import MEASURES, Conditions, linearised
from edge.matching.fusion import EXPECTED_GENUINE_SCORE, Fusion
from trainer.calibration.threshold import least_normalised_threshold
from trainer.metrics import mix_weights
from trainer.models.expert_training import is_papers_door

_LEAST_SPREAD = 0.15  # of a measure: dev's one camera varies less than the cameras of doors
_LEAST_SPREADS = {"glare": 0.12, "imbalance": 0.08, "turn": 0.1, "size": 0.3, "detail": 0.8, "covered": 0.4}
_FAMILIAR = 0.995  # of the calibration captures, simulated poor ones included
_LEAST_LIMIT = 6.0  # a small group must not make an ordinary capture look strange
_IMPOSTORS = 20_000
# Pull toward equal weights, whatever the quality. A group photographed in one sitting flatters the experts
# that read fine texture, so dev must give strong evidence before one expert outweighs another.
_PULL = 0.01
# The mean and spread of strangers' scores under another camera, in standard deviations of dev's. Dev cannot show
# them: they allow for the London and webcam sets. A network has seen many cameras, and moves less.
_ELSEWHERE, _EMBEDDING_ELSEWHERE, _NETWORK_ELSEWHERE = (3.0, 1.8), (2.0, 1.6), (0.2, 1.25)
_PAPERS_ELSEWHERE = (8.0, 1.8)  # so that a door of seven, as in the webcam set, meets the target
_UNSURE = np.array([-2.0, 1.25])  # normalised scores around the threshold, between which a second network is asked


def fit_conditions(quality: Array) -> Pack:
    """From the Quality rows of usable captures."""
    values = linearised(quality)
    floor = np.array([_LEAST_SPREADS.get(name, _LEAST_SPREAD) for name in MEASURES])
    covariance = np.cov(values.T) + np.diag(floor**2) / 4
    whitening = np.linalg.cholesky(np.linalg.inv(covariance))
    pack = {"centre": values.mean(axis=0), "spread": np.maximum(values.std(axis=0), floor), "whitening": whitening}
    distances = Conditions(pack | {"limit": np.array(np.inf)}).distance(quality)
    return pack | {"limit": np.array(max(np.quantile(distances, _FAMILIAR), _LEAST_LIMIT))}


def fit_weights(cards: Mapping[str, ExpertCard], scores: Array, conditions: Array, genuine: Array, seed: int) -> Pack:
    """From scores (trials, experts): the fusion with the least log loss, yet without its expected genuine score."""
    impostors = np.random.default_rng(seed).permutation(np.flatnonzero(~genuine))[:_IMPOSTORS]
    drawn = np.concatenate([np.flatnonzero(genuine), impostors])
    experts, known = scores.shape[1], ~np.isnan(scores[impostors])
    if known.sum(axis=0).min() < 2:
        raise DataError("a colour expert needs colour photos, and those of the dev group are grey")
    centre, spread = np.nanmean(scores[impostors], axis=0), np.nanstd(scores[impostors], axis=0) + 1e-9
    standard = np.where(known, (scores[impostors] - centre) / spread, 0)
    pack = {
        "centre": centre,
        "spread": spread,
        "correlation": np.corrcoef(standard.T).reshape(experts, experts),
        "site": _elsewhere(cards),
        EXPECTED_GENUINE_SCORE: np.zeros(1 + len(MEASURES)),
    }
    scores, conditions, signs = scores[drawn, None], conditions[drawn], np.where(genuine[drawn], 1, -1)
    weights = mix_weights(genuine[drawn], 0.5)

    def fusion(parameters: Array) -> Pack:
        return pack | {"log_weights": parameters[2:].reshape(-1, experts)}

    def log_loss(parameters: Array) -> float:
        fused = Fusion(fusion(parameters)).fuse(scores, conditions)[:, 0]
        return float(weights @ np.logaddexp(0, -signs * (parameters[0] * fused + parameters[1])))

    start = np.concatenate([[2, -5], np.zeros((1 + len(MEASURES)) * experts)])
    best = minimize(lambda each: log_loss(each) + _PULL * np.square(each[2:]).sum(), start, method="L-BFGS-B").x
    return fusion(best)


def _elsewhere(cards: Mapping[str, ExpertCard]) -> Array:
    def of_one(card: ExpertCard) -> tuple[float, float]:
        if isinstance(card, NetworkCard):
            return _NETWORK_ELSEWHERE
        return _EMBEDDING_ELSEWHERE if card.features == ("embedding",) else _ELSEWHERE

    beliefs = [_PAPERS_ELSEWHERE] if is_papers_door(cards) else list(map(of_one, cards.values()))
    return np.asarray(np.mean(beliefs, axis=0))


def unsure_scores(fusion: Pack, target: float) -> Array:
    """The lowest and the highest of the first expert's own scores at which a second network is asked."""
    site_mean, site_spread = fusion["site"]
    standard = site_mean + site_spread * (least_normalised_threshold(target) + _UNSURE)
    return np.asarray(fusion["centre"][0] + fusion["spread"][0] * standard)


def fit_expected_genuine_score(genuine_scores: Array, conditions: Array) -> Array:
    ridge = Ridge(alpha=10).fit(conditions, genuine_scores)
    return np.append(ridge.intercept_, ridge.coef_)
