"""The papers' two measurements: HTER at the equal-error threshold, and the gain from discarding by R."""

from dataclasses import dataclass
from typing import get_args

import numpy as np

from edge.arrays import Array
from edge.bundle.graph import Graph
from edge.bundle.manifest import PaperForm
from edge.matching.reliability import ReliabilityMixtures, paper_measures
from export.graphs.reliability_models import mixture_graph
from trainer.calibration.calibrate import T_R_STEPS
from trainer.calibration.claims import Claims
from trainer.calibration.reliability_fitting import fit_mixtures
from trainer.metrics import Resampler, equal_error_threshold, hter_interval, mix_weights, outer_interval

FORMS: tuple[PaperForm, ...] = get_args(PaperForm)


@dataclass(frozen=True)
class System:
    """One score for each single-capture claim; minus infinity, a rejection, where there was no face."""

    claims: Claims
    scores: Array
    expert: int = 0

    @classmethod
    def of_expert(cls, claims: Claims, expert: int) -> "System":
        return cls(claims, np.nan_to_num(claims.evidence.expert_scores[:, 0, expert], nan=-np.inf), expert)

    @property
    def genuine(self) -> Array:
        genuine: Array = self.scores[self.claims.genuine]
        return genuine

    @property
    def impostor(self) -> Array:
        impostor: Array = self.scores[~self.claims.genuine]
        return impostor

    def threshold(self) -> float:
        return equal_error_threshold(self.genuine, self.impostor)

    def evidence(self, form: PaperForm, threshold: float) -> tuple[Array, Array]:
        """Which claims had a face, and their evidence."""
        scored, seen = np.isfinite(self.scores), self.claims.evidence
        baselines, quality = seen.baselines[scored, 0, self.expert], seen.quality[scored, 0]
        return scored, paper_measures(form, self.scores[scored], baselines, quality, threshold)


@dataclass(frozen=True)
class Hter:
    threshold: float
    far: float
    frr: float
    hter: float
    ci95: float  # half the papers' interval, which takes trials to be independent
    by_people: tuple[float, float]  # the 95% interval from resampling people


def hter_draws(system: System, threshold: float) -> Array:
    claims, accepted = system.claims, system.scores >= threshold
    people = Resampler.of(claims.visitor, claims.claimed)
    draws: Array = (people.rate(accepted, ~claims.genuine) + people.rate(~accepted, claims.genuine)) / 2
    return draws


def measure_hter(system: System, threshold: float) -> Hter:
    far, frr = float((system.impostor >= threshold).mean()), float((system.genuine < threshold).mean())
    ci95 = hter_interval(far, frr, len(system.impostor), len(system.genuine))
    claims, accepted = system.claims, system.scores >= threshold
    people = Resampler.of(claims.visitor, claims.claimed)
    bounds = (people.rate_bounds(accepted, ~claims.genuine) + people.rate_bounds(~accepted, claims.genuine)) / 2
    return Hter(threshold, far, frr, (far + frr) / 2, ci95, outer_interval(bounds))


@dataclass(frozen=True)
class Gain:
    """What is left after the decisions below T_R are discarded, at BANCA's mix of trials."""

    evidence: str
    t_r: float
    error: float
    a_d: float  # relative gain in accuracy
    n_d: float  # share of the decisions that is kept
    pm_d: float


def paper_reliabilities(teacher: System, judged: System, form: PaperForm, seed: int) -> tuple[Array, Array]:
    """R and the truth of each decision in one group, by the threshold and the mixtures of the other."""
    threshold = teacher.threshold()
    scored, evidence = teacher.evidence(form, threshold)
    genuine = teacher.claims.genuine[scored]
    pack = fit_mixtures(evidence, (teacher.scores[scored] >= threshold) == genuine, genuine, seed)
    model = ReliabilityMixtures(pack, *(Graph(mixture_graph(name, pack)) for name in ("correct", "wrong")))
    scored, evidence = judged.evidence(form, threshold)
    reliabilities = np.zeros(len(scored))
    reliabilities[scored] = model(evidence)
    return reliabilities, (judged.scores >= threshold) == judged.claims.genuine


def gains(form: str, reliabilities: Array, correct: Array, genuine: Array) -> list[Gain]:
    weights = mix_weights(genuine)
    baseline = float(weights @ correct)
    rows = []
    for t_r in T_R_STEPS:
        kept = np.where(reliabilities >= t_r, weights, 0)
        n_d = float(kept.sum())
        accuracy = float(kept @ correct) / n_d if n_d else 1.0  # no decisions, no errors
        a_d = (accuracy - baseline) / baseline
        rows.append(Gain(form, t_r, 1 - accuracy, a_d, n_d, a_d * n_d))
    return rows
