"""Measures one bundle: thresholds from dev or from the bundle, errors on eval."""

from dataclasses import dataclass

import numpy as np

from edge.arrays import Array
from edge.bundle import Bundle
from edge.manifest import TradeOff
from edge.matching.judge import Judge
from edge.matching.policy import settle
from edge.vision.landmarks import PUPILS
from trainer.calibration import T_R_STEPS, trade_off
from trainer.data.model import DataSet
from trainer.data.read import read_landmarks
from trainer.experiments import Hter, System, measure_hter
from trainer.metrics import Resampler, interval
from trainer.scoring import Claims, Scored, score_group


@dataclass(frozen=True)
class Judged:
    """Claims, with the score and R after each of their captures."""

    claims: Claims
    scores: Array
    reliabilities: Array

    @classmethod
    def by(cls, judge: Judge, claims: Claims) -> "Judged":
        return cls(claims, *judge(claims.evidence))

    @property
    def first(self) -> System:
        return System(self.claims, self.scores[:, 0])


@dataclass(frozen=True)
class Rate:
    rate: float
    by_people: tuple[float, float]
    count: int
    of: int

    @classmethod
    def measure(cls, people: Resampler, happened: Array, among: Array) -> "Rate":
        count, of = int((happened & among).sum()), int(among.sum())
        return cls(count / max(of, 1), interval(people.rate(happened, among)), count, of)


@dataclass(frozen=True)
class Summary:
    data: str
    protocol: str
    people: int
    threshold: float
    t_r: float
    false_accepts: Rate  # per attempt, with the bundle's threshold and T_R
    false_rejects: Rate
    captures: float  # in a genuine attempt, on average
    equal_error: Hter | None  # one capture, with the threshold of dev; None without a dev group
    pupil_error: dict[str, float]  # as a share of the eye distance, by condition
    trade_off: list[TradeOff]


@dataclass(frozen=True)
class Evaluation:
    summary: Summary
    scored: Scored
    captures: Judged
    attempts: Judged
    dev: tuple[Scored, Judged] | None


def evaluate(bundle: Bundle, data: DataSet, protocol_name: str | None) -> Evaluation:
    judge, protocol = Judge(bundle), data.protocol(protocol_name)
    threshold, t_r = judge.calibration.threshold, judge.calibration.t_r
    scored = score_group(bundle, protocol.eval, "eval")
    captures, attempts = Judged.by(judge, scored.captures()), Judged.by(judge, scored.attempts())
    dev = equal_error = None
    if len(protocol.dev.people) > 1:
        scored_dev = score_group(bundle, protocol.dev, "dev")
        dev = scored_dev, Judged.by(judge, scored_dev.captures())
        equal_error = measure_hter(captures.first, dev[1].first.threshold())
    claims = attempts.claims
    accepted, taken = settle(attempts.scores, attempts.reliabilities, threshold, t_r)
    people = Resampler.of(claims.visitor, claims.claimed)
    summary = Summary(
        data=data.name,
        protocol=data.protocol_name(protocol_name),
        people=len(protocol.eval.people),
        threshold=threshold,
        t_r=t_r,
        false_accepts=Rate.measure(people, accepted, ~claims.genuine),
        false_rejects=Rate.measure(people, ~accepted, claims.genuine),
        captures=float(taken[claims.genuine].mean()),
        equal_error=equal_error,
        pupil_error=_pupil_errors(data, scored),
        trade_off=[
            trade_off(claims, attempts.scores, attempts.reliabilities, threshold, each)
            for each in sorted({*T_R_STEPS, t_r})
        ],
    )
    return Evaluation(summary, scored, captures, attempts, dev)


def _pupil_errors(data: DataSet, scored: Scored) -> dict[str, float]:
    """`x-degraded.jpg` was made from `x-controlled.jpg`, and has its landmarks."""
    shapes = read_landmarks(data.root)
    errors: dict[str, list[float]] = {}
    for probe, pupils in zip(scored.trials.probes, scored.pupils, strict=False):
        original = probe.path.with_name(probe.path.name.replace(f"-{probe.condition}.", "-controlled."))
        shape = shapes.get(probe.path, shapes.get(original))
        if shape is not None and not np.isnan(pupils).any():
            truth = shape[PUPILS]
            for condition in (probe.condition, "all"):
                errors.setdefault(condition, []).append(abs(pupils - truth).mean() / abs(truth[1] - truth[0]))
    return {condition: float(np.mean(each)) for condition, each in errors.items()}
