"""Chooses the fusion, the threshold, the reliability model and T_R on the dev group."""

from dataclasses import replace

import msgspec
import numpy as np

from edge.arrays import Array, Pack
from edge.errors import DataError
from edge.manifest import Calibration, TradeOff
from edge.matching.conditions import Conditions
from edge.matching.fusion import Fusion
from edge.matching.judge import Judge, Scorer, Verdicts
from edge.matching.policy import settle, stands
from edge.matching.reliability import paper_evidence
from export.bundle import Models, build_bundle
from trainer.claims import Claims, Scored
from trainer.data.model import Photo, Trials
from trainer.experts import is_fused
from trainer.fusion import fit_conditions, fit_weights, fit_worth
from trainer.promise import least_normalised_threshold, promise_at, safe_threshold
from trainer.reliability import fit_logistic, fit_mixtures
from trainer.scoring import score_groups
from trainer.settings import Settings

T_R_STEPS = [round(0.05 * step, 2) for step in range(20)]
MAX_COHORT = 50
# The better the experts, the more their false accepts come from a few look-alikes, and resampling cannot show
# those that dev happens to lack. So a fused bundle's bound aims at this fraction of the target.
_MARGIN = 3
_LEAST_CLAIMS = 120_000


def calibrate(models: Models, dev: Trials, settings: Settings) -> tuple[Models, dict[Photo, str]]:
    """The calibrated models, and the photos that had to be skipped."""
    models = models.only(list(models.experts))
    cohort = min(MAX_COHORT, dev.largest_site - 1) if is_fused(models.experts) else 0
    groups = [with_poor_captures(dev), dev, _from_one_photo(dev)]
    # Claims grow with the square of the people. Enough are kept for some 120 false accepts at the target.
    most = max(round(120 / settings.false_accept), _LEAST_CLAIMS)
    varied, real, single = score_groups(build_bundle(models), groups, "dev", cohort=cohort, most_impostors=most)
    packs = {"conditions": fit_conditions(_usable(varied.quality, varied.usable))}
    if cohort:
        packs["fusion"] = _fit_fusion(list(models.experts), varied, Conditions(packs["conditions"]), settings.seed)
    scorer = Scorer(Conditions(packs["conditions"]), Fusion(packs["fusion"]) if cohort else None)

    # The promise has to hold for poor captures, and for people who enrolled with a single photo.
    attempts = [each.attempts(scorer) for each in (varied, real, single)]
    scores = [_standing(scorer, each) for each in attempts]
    aim = settings.false_accept / (_MARGIN if cohort else 1)
    threshold = max(safe_threshold(*each, aim, settings.seed) for each in zip(attempts, scores, strict=True))
    threshold = max(threshold, least_normalised_threshold(settings.false_accept)) if cohort else threshold
    promise = promise_at(attempts[1], scores[1], threshold, settings.false_accept, settings.seed)

    packs["reliability"] = _fit_reliability(scorer, varied, attempts[0], threshold, settings)
    calibration = Calibration(threshold, 0, settings.recapture_rate, settings.reliability, cohort, promise, ())
    licences = models.licences | dict.fromkeys(packs, settings.licence)
    models = replace(models, packs=models.packs | packs, licences=licences, calibration=calibration)

    verdicts = attempts[1].verdicts(Judge(build_bundle(models)))
    curve = tuple(trade_off(attempts[1], verdicts, threshold, each) for each in T_R_STEPS)
    t_r = max((each.t_r for each in curve if each.recaptures <= settings.recapture_rate), default=0)
    calibration = msgspec.structs.replace(calibration, t_r=t_r, curve=curve)
    return replace(models, calibration=calibration), {p: why for p, why in real.skipped.items() if not p.spoilt}


def trade_off(attempts: Claims, verdicts: Verdicts, threshold: float, t_r: float) -> TradeOff:
    accepted, _ = settle(verdicts, threshold, t_r)
    genuine = attempts.genuine
    recaptures = ~stands(verdicts, t_r)[genuine, 0]
    return TradeOff(t_r, float(recaptures.mean()), float((~accepted[genuine]).mean()), float(accepted[~genuine].mean()))


def _usable(rows: Array, usable: Array) -> Array:
    if usable.sum() < 10:
        raise DataError("the dev group has too few usable probes to calibrate on")
    return np.asarray(rows[usable])


def _standing(scorer: Scorer, attempts: Claims) -> Array:
    scores, usable, _ = scorer.combine(attempts.evidence)
    return np.where(usable, scores, -np.inf)


def _fit_fusion(names: list[str], scored: Scored, conditions: Conditions, seed: int) -> Pack:
    claims = scored.captures()
    seen = claims.evidence
    usable = seen.usable[:, 0] & ~np.isnan(seen.scores[:, 0]).all(axis=1)
    standard = conditions.standard(seen.quality[:, 0])
    pack = fit_weights(names, seen.scores[usable, 0], standard[usable], claims.genuine[usable], seed)
    own = scored.captures(Scorer(conditions, Fusion(pack))).evidence.own[:, 0]
    return pack | {"worth": fit_worth(own[usable & claims.genuine], standard[usable & claims.genuine])}


def _fit_reliability(scorer: Scorer, scored: Scored, attempts: Claims, threshold: float, settings: Settings) -> Pack:
    if settings.reliability == "calibrated":
        scores, _, clues = scorer.combine(attempts.evidence)
        return fit_logistic(clues, np.isfinite(scores), attempts.genuine, settings.seed)
    claims = scored.captures(scorer)
    scores, usable, _ = scorer.combine(claims.evidence)
    seen = scores[usable], claims.evidence.baselines[usable][:, 0], claims.evidence.quality[usable]
    evidence, genuine = paper_evidence(settings.reliability, *seen, threshold), claims.genuine[usable[:, 0]]
    return fit_mixtures(evidence, (scores[usable] >= threshold) == genuine, genuine, settings.seed)


def _from_one_photo(dev: Trials) -> Trials:
    return replace(dev, enrolments=[replace(each, photos=each.photos[:1]) for each in dev.enrolments])


def with_poor_captures(dev: Trials) -> Trials:
    """Reliability is learnt from errors, and from more cameras than dev's: each good attempt gets poor copies."""
    conditions = {probe.condition for probe in dev.probes}
    good = [each for each in dev.attempts if each[0].condition == "controlled" or "controlled" not in conditions]
    originals = dict.fromkeys(probe for attempt in good for probe in attempt)
    copies = [{p: replace(p, spoilt=seed) for p in originals} for seed in ((1,) if len(conditions) > 1 else (1, 2))]
    probes = [*dev.probes, *(probe for copy in copies for probe in copy.values())]
    attempts = [*dev.attempts, *(tuple(copy[p] for p in each) for copy in copies for each in good)]
    claims = dev.claims | {new: dev.claims[old] for copy in copies for old, new in copy.items() if old in dev.claims}
    return Trials(dev.enrolments, probes, attempts, claims)
