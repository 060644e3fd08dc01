"""Fits a bundle's threshold and R to one site's people, and keeps its models. Few people move them little."""

from dataclasses import dataclass, replace
from itertools import combinations_with_replacement
from typing import NamedTuple

import msgspec
import numpy as np
from scipy.optimize import minimize

from edge.arrays import Array
from edge.bundle.manifest import CALIBRATED_ON, Calibration, File
from edge.bundle.reader import Bundle, sha256
from edge.errors import DataError
from edge.matching.decision_model import DecisionModel, scoring_of
from edge.matching.evidence import Verdicts
from export.archive import pack_bytes
from export.graphs.reliability_models import logistic_graph, logistic_pack
from trainer.calibration.calibrate import CURVE_STEPS, DOOR_SIZES, MARGIN, claims_needed, standing_scores, trade_off
from trainer.calibration.claims import Claims, Scored
from trainer.calibration.doubles import doubles_in
from trainer.calibration.group_scores import score_groups
from trainer.calibration.threshold import far_bound_at, least_normalised_threshold, safe_threshold
from trainer.data.marks import marks_of
from trainer.data.model import Trials
from trainer.metrics import mix_weights

LEAST_PEOPLE = 4
_FOLDS, _SEED = 4, 0
_HALF_TRUSTED = 30  # with so many people, their threshold counts as much as the bundle's
_DOUBT = np.array([0.25, 1.5])  # the standard deviations of the factor and of the shift of R's log odds, beforehand
_MOST_EXAMPLES = 5000  # of each kind, for R


@dataclass(frozen=True)
class SiteCalibration:
    bundle: Bundle
    attempts: Claims
    verdicts: Verdicts  # each by a fit that knew neither person, with its score less that fit's threshold
    verdicts_before: Verdicts
    doubles: list[tuple[str, str]]  # whose claims of each other were left out


class _Situation(NamedTuple):
    """The attempts with one kind of enrolment, at doors of one size."""

    attempts: Claims
    standing: Array
    log_odds: Array  # of the genuine person, by the bundle's R; NaN without a score

    def among(self, people: Array) -> "_Situation":
        chosen = people[self.attempts.visitor] & people[self.attempts.claimed]
        return _Situation(self.attempts.among(chosen), self.standing[chosen], self.log_odds[chosen])

    @property
    def strangers(self) -> Array:
        """The scores of their first captures."""
        scores = self.standing[~self.attempts.genuine, 0]
        return np.asarray(scores[np.isfinite(scores)])


def score_site(start: Bundle, trials: Trials, target: float) -> list[Scored]:
    """As they enrol, and from one photo each, since the bound has to hold for both."""
    calibration = start.calibration
    if calibration.reliability != "calibrated":
        raise DataError(f"the bundle's R is the paper's {calibration.reliability}, which only facelatch train fits")
    if len(trials.people) < LEAST_PEOPLE:
        raise DataError(f"calibrating needs at least {LEAST_PEOPLE} people, and there are {len(trials.people)}")
    groups, most = [trials, trials.from_one_photo()], claims_needed(target)
    return score_groups(start, groups, "site's", cohort=calibration.cohort, most_impostors=most)


def calibrate_on_site(start: Bundle, scored: list[Scored], target: float) -> SiteCalibration:
    """The bundle is fitted on everybody. Its bound and its curve come from cross-validation over people."""
    site = _Site(start, scored, target)
    usual, everybody = site.situations[0], np.ones(len(site.names), bool)
    fold = np.random.default_rng(_SEED).permutation(len(everybody)) % _FOLDS
    model_before = DecisionModel(start)
    verdicts_before = site.attempts(model_before).verdicts(model_before)
    verdicts = Verdicts(*(np.empty_like(each) for each in verdicts_before))
    thresholds = np.empty((_FOLDS, _FOLDS))
    for one, other in combinations_with_replacement(range(_FOLDS), 2):
        model = DecisionModel(site.fitted(~np.isin(fold, (one, other))))
        thresholds[one, other] = thresholds[other, one] = model.threshold
        folds = np.sort([fold[usual.attempts.visitor], fold[usual.attempts.claimed]], axis=0)
        chosen = (folds[0] == one) & (folds[1] == other)
        for whole, part in zip(verdicts, site.attempts(model).among(chosen).verdicts(model), strict=True):
            whole[chosen] = part

    def thresholds_of(attempts: Claims) -> Array:
        return np.asarray(thresholds[fold[attempts.visitor], fold[attempts.claimed]])

    bounds = (
        far_bound_at(each.attempts, each.standing, thresholds_of(each.attempts), target, _SEED)
        for each in site.situations
        if len(each.strangers)
    )
    margins = verdicts._replace(scores=verdicts.scores - thresholds_of(usual.attempts)[:, None])
    steps = sorted({*CURVE_STEPS, site.calibration.t_r})
    bundle = site.fitted(everybody)
    calibration = msgspec.structs.replace(
        bundle.calibration,
        far_bound=max(bounds, key=lambda each: each.bound),
        curve=tuple(trade_off(usual.attempts, margins, 0, each) for each in steps),
    )
    marks = marks_of(scored[0].trials.photos, start.pack(CALIBRATED_ON) if start.has_pack(CALIBRATED_ON) else None)
    bundle = _with(bundle, calibration, {f"{CALIBRATED_ON}.npz": pack_bytes(marks)})
    return SiteCalibration(bundle, usual.attempts, margins, verdicts_before, site.doubles)


class _Site:
    def __init__(self, start: Bundle, scored: list[Scored], target: float) -> None:
        self._start, self._usual, self._target = start, scored[0], target
        self.calibration = start.calibration
        self.names = sorted(self._usual.trials.people)
        self.doubles = sorted({(min(pair), max(pair)) for pair in doubles_in(self._usual, start)})
        self._logistic = logistic_pack(start.files["reliability.onnx"])
        self._has_real_visits = not any(probe.spoilt for probe in self._usual.trials.probes)
        sizes = DOOR_SIZES[::-1] if self.calibration.cohort else (None,)
        self.situations = [self._situation(replace(each, door=size)) for each in scored for size in sizes]
        if not len(self.situations[0].strangers):
            raise DataError("no usable photo of one person could be compared with another person's")

    def attempts(self, model: DecisionModel) -> Claims:
        return self._without_doubles(self._usual.attempts(model.scoring))

    def _without_doubles(self, attempts: Claims) -> Claims:
        is_double = np.zeros((len(self.names), len(self.names)), bool)
        for pair in self.doubles:
            one, other = map(self.names.index, pair)
            is_double[one, other] = is_double[other, one] = True
        return attempts.among(~is_double[attempts.visitor, attempts.claimed])

    def _situation(self, scored: Scored) -> _Situation:
        scoring, weights = scoring_of(self._start), self._logistic["weights"][0]
        attempts = self._without_doubles(scored.attempts(scoring))
        standing, scores, clues = standing_scores(scoring, attempts)
        log_odds = clues[..., : len(weights)] @ weights + self._logistic["intercept"][0]
        return _Situation(replace(attempts), standing, np.where(np.isfinite(scores), log_odds, np.nan))

    def fitted(self, people: Array) -> Bundle:
        """On those people alone."""
        situations = [each for each in (whole.among(people) for whole in self.situations) if len(each.strangers)]
        factor, shift = _reliability_change(situations) if self._has_real_visits else (1, 0)
        logistic = {
            "weights": factor * self._logistic["weights"],
            "intercept": factor * self._logistic["intercept"] + shift,
        }
        calibration = msgspec.structs.replace(self.calibration, threshold=self._threshold(situations))
        return _with(self._start, calibration, {"reliability.onnx": logistic_graph(logistic)})

    def _threshold(self, situations: list[_Situation]) -> float:
        """Between the bundle's and where these strangers' tail meets the target, and above what they really reach."""
        reach, reach_before = map(least_normalised_threshold, (self._target, self.calibration.far_bound.target))
        spread = max((float(each.strangers.std()) for each in situations), default=1.0)
        before = self.calibration.threshold + (reach - reach_before) * (1 if self._start.has_pack("fusion") else spread)
        if not situations:
            return before
        aim = self._target / MARGIN
        own = max(each.strangers.mean() + each.strangers.std() * least_normalised_threshold(aim) for each in situations)
        people = len(np.unique(situations[0].attempts.visitor))
        trust = people / (people + _HALF_TRUSTED)
        reached = (safe_threshold(each.attempts, each.standing, aim, _SEED) for each in situations)
        return float(max(trust * own + (1 - trust) * before, *reached))


def _reliability_change(situations: list[_Situation]) -> tuple[float, float]:
    """The likeliest factor and shift of the log odds, where each person counts as one observation."""
    rng, examples = np.random.default_rng(_SEED), []
    for kind in (True, False):
        found = np.concatenate([[], *(each.log_odds[each.attempts.genuine == kind].ravel() for each in situations)])
        examples.append(rng.permutation(found[~np.isnan(found)])[:_MOST_EXAMPLES])
    if not all(map(len, examples)):
        return 1, 0
    attempts = situations[0].attempts
    people = len(np.unique(attempts.visitor[attempts.genuine]))
    log_odds, genuine = np.concatenate(examples), np.repeat([True, False], list(map(len, examples)))
    weights, signs, unchanged = people * mix_weights(genuine, 0.5), np.where(genuine, 1, -1), np.array([1.0, 0.0])

    def surprise(change: Array) -> float:
        log_loss = weights @ np.logaddexp(0, -signs * (change[0] * log_odds + change[1]))
        return float(log_loss + np.square((change - unchanged) / _DOUBT).sum() / 2)

    factor, shift = minimize(surprise, unchanged, bounds=[(0.2, None), (None, None)]).x
    return factor, shift


def _with(bundle: Bundle, calibration: Calibration, files: dict[str, bytes]) -> Bundle:
    """What is fitted here starts from the bundle's R, and so keeps its terms."""
    licence = bundle.manifest.files["reliability.onnx"].licence
    listed = bundle.manifest.files | {name: File(sha256(content), licence) for name, content in files.items()}
    return Bundle(msgspec.structs.replace(bundle.manifest, calibration=calibration, files=listed), bundle.files | files)
