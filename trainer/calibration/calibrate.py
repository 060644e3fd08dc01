"""Chooses the fusion, the threshold, the reliability model and T_R on the dev group."""

from collections import defaultdict
from dataclasses import dataclass, replace
from typing import NamedTuple

import msgspec
import numpy as np

from edge.arrays import Array, Pack
from edge.bundle.manifest import CALIBRATED_ON, Calibration, ExpertCard, NetworkCard, PaperForm, TradeOff
from edge.errors import DataError
from edge.matching.conditions import Conditions
from edge.matching.decision_model import DecisionModel
from edge.matching.evidence import Verdicts
from edge.matching.experts import is_unsure
from edge.matching.fusion import EXPECTED_GENUINE_SCORE, Fusion
from edge.matching.policy import settle, stands
from edge.matching.reliability import usable_measures
from edge.matching.scoring import FusedScoring, PaperScoring, Scoring
from export.assembly import Models, build_bundle
from trainer.calibration.claims import MOST_IMPOSTORS, Claims, Scored
from trainer.calibration.fusion_fitting import fit_conditions, fit_expected_genuine_score, fit_weights, unsure_scores
from trainer.calibration.group_scores import score_groups
from trainer.calibration.reliability_fitting import Examples, fit_logistic, fit_mixtures
from trainer.calibration.threshold import far_bound_at, least_normalised_threshold, require_support, safe_threshold
from trainer.calibration.usability import cause_of_rejects
from trainer.data.marks import marks_of
from trainer.data.model import Photo, Trials
from trainer.models.expert_training import is_fused, is_papers_door
from trainer.models.wear_training import fit_discounts
from trainer.settings import Settings

T_R_STEPS = [round(0.05 * step, 2) for step in range(20)]
CURVE_STEPS = [*T_R_STEPS, 0.96, 0.97, 0.98, 0.99, 0.995, 0.999]  # an administrator may go above any default
MAX_COHORT = 50
# The better the experts, the more their false accepts come from a few look-alikes, and resampling cannot show
# those that dev happens to lack. So a fused bundle's bound aims at this fraction of the target. The papers' door
# finds look-alikes in any group, and gets its margin from a harsher belief about unknown sites.
MARGIN = 3
_LEAST_CLAIMS = 120_000
DOOR_SIZES = (1, 10, None)  # people enrolled at a door; None for all of a site
_MOST_SURE_REJECTS = 0.04  # of genuine first captures, at any site and door


@dataclass(frozen=True)
class _Situation:
    """One site's attempts, with one kind of enrolment and capture, at doors of one size."""

    attempts: Claims
    standing: Array  # the scores on which each attempt could be accepted
    examples: Examples


class Calibrated(NamedTuple):
    models: Models
    skipped: dict[Photo, str]
    cause_of_rejects: str  # the likeliest, in words


def calibrate(models: Models, dev: Trials, settings: Settings) -> Calibrated:
    models, seed = models.only(list(models.experts)), settings.seed
    if "wear" in models.packs:
        photos = list({each.subject: each.photos[0] for each in dev.enrolments}.values())
        if discounts := fit_discounts(photos, build_bundle(models), np.random.default_rng(seed)):
            models = models.adding({"discounts": discounts}, settings.licence)
    fused = is_fused(models.experts)
    # Normalising a face network's scores gains where the people are like its world, and loses where they are not.
    normalised = fused and not all(isinstance(card, NetworkCard) for card in models.experts.values())
    cohort = min(MAX_COHORT, dev.largest_site - 1) if normalised else 0
    # The bound on false accepts has to hold for poor captures, and for people who enrolled with a single photo.
    groups = [with_poor_captures(dev), dev, dev.from_one_photo()]
    most = claims_needed(settings.false_accept)
    varied, real, single = score_groups(build_bundle(models), groups, "dev", cohort=cohort, most_impostors=most)
    packs = {"conditions": fit_conditions(_usable(varied.quality, varied.usable))}
    conditions = Conditions(packs["conditions"])
    scoring: Scoring
    if fused:
        packs["fusion"] = _fit_fusion(models.experts, varied, conditions, seed)
        scoring = FusedScoring(conditions, Fusion(packs["fusion"]))
        if models.second:
            packs["unsure"] = {"scores": unsure_scores(packs["fusion"], settings.false_accept)}
            for each in (varied, real, single):  # as the door will score them
                each.scores[~is_unsure(each.scores[..., 0], packs["unsure"]["scores"]), -1] = np.nan
    else:
        scoring = PaperScoring(conditions)
    poor, usual, from_one = (_situations(each, scoring, seed) for each in (varied, real, single))

    aim = settings.false_accept / (MARGIN if fused and not is_papers_door(models.experts) else 1)
    threshold = max(safe_threshold(each.attempts, each.standing, aim, seed) for each in (*poor, *usual, *from_one))
    threshold = max(threshold, least_normalised_threshold(settings.false_accept)) if fused else threshold
    attempts = replace(real, most_impostors=max(most, MOST_IMPOSTORS)).attempts(scoring)  # the more pairs, the better
    standing = standing_scores(scoring, attempts)[0]
    far_bound = far_bound_at(attempts, standing, threshold, settings.false_accept, seed)
    require_support(settings.false_accept, far_bound.people, far_bound.pairs)

    if settings.reliability == "calibrated":
        examples = [each.examples for each in (*poor, *usual, *from_one)]
        if fused and not cohort:
            examples += _at_an_unknown_site(poor, varied, packs, seed) + _at_an_unknown_site(usual, real, packs, seed)
        packs["reliability"] = fit_logistic(examples)
    else:
        packs["reliability"] = _fit_papers_reliability(scoring, varied, threshold, settings.reliability, seed)
    calibration = Calibration(threshold, 0, settings.recapture_rate, settings.reliability, cohort, far_bound, ())
    models = replace(models.adding(packs, settings.licence), calibration=calibration)

    decision_model = DecisionModel(build_bundle(models))
    verdicts = attempts.verdicts(decision_model)
    curve = tuple(trade_off(attempts, verdicts, threshold, each) for each in CURVE_STEPS)
    bearable = (each.t_r for each in curve if each.t_r in T_R_STEPS and each.recaptures <= settings.recapture_rate)
    t_r = max(bearable, default=0)
    if fused and any(
        _sure_rejects(each.attempts, decision_model, t_r) > _MOST_SURE_REJECTS for each in (*usual, *from_one)
    ):
        t_r = T_R_STEPS[-1]  # weak models must ask again, however often that is
    calibration = msgspec.structs.replace(calibration, t_r=t_r, curve=curve)
    models = replace(models.adding({CALIBRATED_ON: marks_of(dev.photos)}, settings.licence), calibration=calibration)
    skipped = {photo: why for photo, why in real.skipped.items() if not photo.spoilt}
    return Calibrated(models, skipped, cause_of_rejects(real, attempts, standing, threshold, models))


def claims_needed(target: float) -> int:
    """Claims grow with the square of the people. Enough are kept for some 120 false accepts at the target."""
    return max(round(120 / target), _LEAST_CLAIMS)


def _situations(scored: Scored, scoring: Scoring, seed: int) -> list[_Situation]:
    """Without a cohort, a door's size changes nothing."""
    sites, situations = np.array([each.site for each in scored.trials.enrolments]), []
    for door in DOOR_SIZES if scored.cohort else (None,):
        everywhere = replace(scored, door=door).attempts(scoring)
        for site in np.unique(sites):
            attempts = everywhere.among(sites[everywhere.enrolments] == site)
            standing, scores, clues = standing_scores(scoring, attempts)
            if np.isfinite(standing[~attempts.genuine]).any():
                examples = Examples.drawn(clues, np.isfinite(scores), attempts.genuine, seed)
                situations.append(_Situation(replace(attempts), standing, examples))  # without its cached evidence
    if not situations:
        raise DataError("the dev group has no usable impostor attempts")
    return situations


def _at_an_unknown_site(known: list[_Situation], scored: Scored, packs: dict[str, Pack], seed: int) -> list[Examples]:
    """The same genuine examples, among strangers who score as high as the fusion fears that they may elsewhere."""
    unguarded = FusedScoring(Conditions(packs["conditions"]), Fusion(packs["fusion"] | {"site": np.array([0.0, 1.0])}))
    examples = []
    for here, elsewhere in zip(known, _situations(scored, unguarded, seed), strict=True):
        clues, genuine = here.examples
        examples.append(Examples(np.where(genuine[:, None], clues, elsewhere.examples.clues), genuine))
    return examples


def _sure_rejects(attempts: Claims, decision_model: DecisionModel, t_r: float) -> float:
    """The share of genuine first captures that are finally rejected."""
    verdicts = attempts.among(attempts.genuine).verdicts(decision_model)
    rejected = (verdicts.scores[:, 0] < decision_model.threshold) & stands(verdicts, t_r)[:, 0]
    return float(rejected.sum() / max(len(rejected), 1))


def trade_off(attempts: Claims, verdicts: Verdicts, threshold: float, t_r: float) -> TradeOff:
    accepted, _ = settle(verdicts, threshold, t_r)
    genuine = attempts.genuine
    recaptures = ~stands(verdicts, t_r)[genuine, 0]
    return TradeOff(t_r, float(recaptures.mean()), float((~accepted[genuine]).mean()), float(accepted[~genuine].mean()))


def _usable(rows: Array, usable: Array) -> Array:
    if usable.sum() < 10:
        raise DataError("the dev group has too few usable probes to calibrate on")
    return np.asarray(rows[usable])


def standing_scores(scoring: Scoring, attempts: Claims) -> tuple[Array, Array, Array]:
    """The scores that may stand, all the scores, and the clues to their reliability."""
    scores, usable, clues = scoring.attempt_scores(attempts.evidence)
    return np.where(usable, scores, -np.inf), scores, clues


def _fit_fusion(experts: dict[str, ExpertCard], scored: Scored, conditions: Conditions, seed: int) -> Pack:
    claims = scored.captures()
    seen = claims.evidence
    usable = seen.usable[:, 0] & ~np.isnan(seen.expert_scores[:, 0]).all(axis=1)
    standard = conditions.standard(seen.quality[:, 0])
    pack = fit_weights(experts, seen.expert_scores[usable, 0], standard[usable], claims.genuine[usable], seed)
    tnorm_scores = scored.captures(FusedScoring(conditions, Fusion(pack))).evidence.tnorm_scores[:, 0]
    genuine = usable & claims.genuine
    return pack | {EXPECTED_GENUINE_SCORE: fit_expected_genuine_score(tnorm_scores[genuine], standard[genuine])}


def _fit_papers_reliability(scoring: Scoring, scored: Scored, threshold: float, form: PaperForm, seed: int) -> Pack:
    claims = scored.captures(scoring)
    captures = scoring.attempt_scores(claims.evidence)
    accepted, genuine = captures.scores[captures.usable] >= threshold, claims.genuine[captures.usable[:, 0]]
    return fit_mixtures(usable_measures(form, claims.evidence, captures, threshold), accepted == genuine, genuine, seed)


def with_poor_captures(dev: Trials) -> Trials:
    """Reliability is learnt from errors, and from more cameras than dev's: each good attempt gets poor copies."""
    # A site with poor conditions of its own gets one copy of its good attempts, and another site two of each.
    conditions: dict[int, set[str]] = defaultdict(set)
    for probe in dev.probes:
        conditions[probe.site].add(probe.condition)
    good = [a for a in dev.attempts if a[0].condition == "controlled" or "controlled" not in conditions[a[0].site]]
    originals = dict.fromkeys(probe for attempt in good for probe in attempt)
    copies = [
        {p: replace(p, spoilt=seed) for p in originals if seed == 1 or len(conditions[p.site]) == 1} for seed in (1, 2)
    ]
    probes = [*dev.probes, *(probe for copy in copies for probe in copy.values())]
    attempts = [*dev.attempts, *(tuple(copy[p] for p in each) for copy in copies for each in good if each[0] in copy)]
    claims = dev.claims | {new: dev.claims[old] for copy in copies for old, new in copy.items() if old in dev.claims}
    return Trials(dev.enrolments, probes, attempts, claims)
