"""Chooses the threshold, the reliability model and T_R on the dev group."""

from dataclasses import replace

import msgspec
import numpy as np

from edge.arrays import Array
from edge.manifest import Calibration, TradeOff
from edge.matching.judge import Judge, door_scores
from edge.matching.policy import settle, stands
from edge.matching.reliability import paper_evidence
from export.bundle import Models, build_bundle
from trainer.data.model import Photo, Trials
from trainer.progress import note
from trainer.promise import safe_threshold
from trainer.reliability import COMPONENTS, fit_mixtures
from trainer.scoring import Claims, score_group
from trainer.settings import Settings

T_R_STEPS = [round(0.05 * step, 2) for step in range(20)]


def calibrate(models: Models, dev: Trials, settings: Settings) -> tuple[Models, dict[Photo, str]]:
    """The calibrated models, and the photos that had to be skipped."""
    scored = score_group(build_bundle(replace(models, calibration=None)), _with_poor_captures(dev), "dev")
    attempts, captures = scored.attempts(), scored.captures()
    threshold, promise = safe_threshold(attempts, door_scores(attempts.evidence), settings.false_accept, settings.seed)

    seen = captures.evidence
    usable = (seen.usable & seen.scored)[:, 0]
    scores, genuine = door_scores(seen)[usable, 0], captures.genuine[usable]
    evidence = paper_evidence(
        settings.reliability, scores, seen.baselines[usable, 0, 0], seen.quality[usable, 0], threshold
    )
    pack = fit_mixtures(evidence, (scores >= threshold) == genuine, genuine, settings.seed)
    components = len(pack["correct.weights"]), len(pack["wrong.weights"])
    if min(components) < COMPONENTS:
        note(f"dev has few decisions of one kind: the reliability mixtures have {components} components, not 12")
    calibration = Calibration(threshold, 0, settings.recapture_rate, settings.reliability, components, promise, ())
    packs, licences = (models.packs | {"reliability": pack}, models.licences | {"reliability": settings.licence})
    models = replace(models, packs=packs, licences=licences, calibration=calibration)

    judged = Judge(build_bundle(models))(attempts.evidence)
    first = judged[1][attempts.genuine, 0]
    t_r = float(np.quantile(first, settings.recapture_rate, method="lower"))
    curve = tuple(trade_off(attempts, *judged, threshold, each) for each in sorted({*T_R_STEPS, t_r}))
    calibration = msgspec.structs.replace(calibration, t_r=t_r, curve=curve)
    return replace(models, calibration=calibration), {p: why for p, why in scored.skipped.items() if not p.spoilt}


def trade_off(attempts: Claims, scores: Array, reliabilities: Array, threshold: float, t_r: float) -> TradeOff:
    accepted, _ = settle(scores, reliabilities, threshold, t_r)
    genuine = attempts.genuine
    recaptures = ~stands(reliabilities[genuine, 0], t_r)
    return TradeOff(t_r, float(recaptures.mean()), float((~accepted[genuine]).mean()), float(accepted[~genuine].mean()))


def _with_poor_captures(dev: Trials) -> Trials:
    """Reliability is learnt from errors, so a group with a single condition gets simulated poor ones."""
    if len({probe.condition for probe in dev.probes}) > 1:
        return dev
    copies = [{p: replace(p, condition="simulated", spoilt=seed) for p in dev.probes} for seed in (1, 2)]
    probes = [*dev.probes, *(probe for copy in copies for probe in copy.values())]
    attempts = [*dev.attempts, *(tuple(copy[p] for p in each) for copy in copies for each in dev.attempts)]
    claims = dev.claims | {copy[probe]: names for copy in copies for probe, names in dev.claims.items()}
    return Trials(dev.enrolments, probes, attempts, claims)
