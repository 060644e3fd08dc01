"""Measures one bundle: thresholds from dev or from the bundle, errors on eval."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from edge.arrays import Array
from edge.bundle.manifest import TradeOff
from edge.bundle.reader import Bundle
from edge.matching.decision_model import DecisionModel
from edge.matching.evidence import Verdicts
from edge.matching.policy import settle, stands
from edge.vision.landmarks import PUPILS
from trainer.calibration.calibrate import CURVE_STEPS, trade_off
from trainer.calibration.claims import MOST_IMPOSTORS, Claims, Scored
from trainer.calibration.group_scores import score_groups
from trainer.data.model import DataSet, Trials
from trainer.data.read import read_landmarks
from trainer.evaluation.experiments import Hter, System, measure_hter
from trainer.evaluation.trust import Trust, measure_trust
from trainer.metrics import Resampler, threshold_at

_MOST_VALUES = 30  # of a column; its rarer ones share a row


@dataclass(frozen=True)
class Judged:
    claims: Claims
    verdicts: Verdicts

    @classmethod
    def by(cls, decision_model: DecisionModel, claims: Claims) -> "Judged":
        return cls(claims, claims.verdicts(decision_model))

    @property
    def first(self) -> System:
        return System(self.claims, self.verdicts.scores[:, 0])

    @property
    def best(self) -> System:
        """The highest score on which each attempt could have been accepted."""
        return System(self.claims, np.where(self.verdicts.usable, self.verdicts.scores, -np.inf).max(axis=1))


@dataclass(frozen=True)
class Rate:
    rate: float
    by_people: tuple[float, float]
    count: int
    of: int

    @classmethod
    def measure(cls, people: Resampler, happened: Array, among: Array) -> "Rate":
        count, of = int((happened & among).sum()), int(among.sum())
        return cls(count / max(of, 1), people.rate_interval(happened, among), count, of)


@dataclass(frozen=True)
class Errors:
    """Per attempt, with the bundle's threshold and T_R."""

    false_accepts: Rate
    false_rejects: Rate
    recaptures: Rate  # of genuine first captures
    captures: float  # in a genuine attempt, on average


@dataclass(frozen=True)
class Summary:
    bundle: str  # its name in a door's log
    data: str
    protocol: str
    people: int
    impostor_share: float  # of the impostors' claims that were drawn
    threshold: float
    t_r: float
    errors: Errors
    breakdown: dict[str, dict[str, Errors]]  # by column of the attempt's first capture, and its value
    false_rejects_at: dict[str, Rate]  # per attempt, with the threshold put on eval at that false-accept rate
    equal_error: Hter | None  # one capture, with the threshold of dev; None without a dev group
    reliability: Trust
    reliability_at_equal_error: Trust | None
    pupil_error: dict[str, float]  # as a share of the eye distance, by condition
    trade_off: list[TradeOff]


@dataclass(frozen=True)
class Evaluation:
    summary: Summary
    scored: Scored
    captures: Judged
    attempts: Judged
    dev: Judged | None


def evaluate(
    bundle: Bundle, data: DataSet, protocol_name: str | None, most_impostors: int | None = MOST_IMPOSTORS
) -> Evaluation:
    decision_model, protocol = DecisionModel(bundle), data.protocol(protocol_name)
    threshold, t_r, cohort = (
        decision_model.calibration.threshold,
        decision_model.calibration.t_r,
        decision_model.calibration.cohort,
    )
    score = partial(score_groups, bundle, cohort=cohort, most_impostors=most_impostors)
    (scored,) = score([protocol.eval], "eval")
    captures, attempts = (
        Judged.by(decision_model, scored.captures(decision_model.scoring)),
        Judged.by(decision_model, scored.attempts(decision_model.scoring)),
    )
    dev = equal_error = trust = None
    if len(protocol.dev.people) > 1:
        dev = Judged.by(decision_model, score([protocol.dev], "dev")[0].captures(decision_model.scoring))
        equal_error = measure_hter(captures.first, dev.first.threshold())
    teacher = (dev or captures).first
    if equal_error and decision_model.calibration.reliability == "calibrated":
        at_equal_error = captures.claims.verdicts(decision_model, equal_error.threshold).reliabilities[:, 0]
        trust = measure_trust(captures.first, at_equal_error, equal_error.threshold, teacher)
    people = Resampler.of(attempts.claims.visitor, attempts.claims.claimed)
    best, genuine = attempts.best, attempts.claims.genuine
    accepted, taken = settle(attempts.verdicts, threshold, t_r)
    asked_again = ~stands(attempts.verdicts, t_r)[:, 0]

    def errors(among: Array) -> Errors:
        genuine_among = genuine & among
        rejects, recaptures = (Rate.measure(people, each, genuine_among) for each in (~accepted, asked_again))
        return Errors(
            Rate.measure(people, accepted, ~genuine & among),
            rejects,
            recaptures,
            int(taken[genuine_among].sum()) / max(rejects.of, 1),
        )

    first = attempts.claims.probes[:, 0]
    summary = Summary(
        bundle=bundle.name,
        data=data.name,
        protocol=data.protocol_name(protocol_name),
        people=len(protocol.eval.people),
        impostor_share=captures.claims.impostor_share,
        threshold=threshold,
        t_r=t_r,
        errors=errors(np.ones(len(genuine), bool)),
        breakdown={
            column: {str(value): errors((values == value)[first]) for value in np.unique(values)}
            for column, values in _columns(protocol.eval).items()
        },
        false_rejects_at={
            f"{far:.2%}": Rate.measure(people, best.scores < threshold_at(best.impostor, far), genuine)
            for far in (1e-3, 1e-4)
        },
        equal_error=equal_error,
        reliability=measure_trust(captures.first, captures.verdicts.reliabilities[:, 0], threshold, teacher),
        reliability_at_equal_error=trust,
        pupil_error=pupil_errors(data, scored),
        trade_off=[
            trade_off(attempts.claims, attempts.verdicts, threshold, each) for each in sorted({*CURVE_STEPS, t_r})
        ],
    )
    return Evaluation(summary, scored, captures, attempts, dev)


def _columns(trials: Trials) -> dict[str, Array]:
    """Each probe's condition, and its cell in each further column."""
    rows = [{"condition": probe.condition, **dict(probe.columns)} for probe in trials.probes]
    names = dict.fromkeys(name for row in rows for name in row)
    columns = {name: np.array([row.get(name, "").casefold() or "(empty)" for row in rows]) for name in names}
    for name, values in columns.items():
        kinds, counts = np.unique(values, return_counts=True)
        columns[name] = np.where(np.isin(values, kinds[np.argsort(-counts)[:_MOST_VALUES]]), values, "(others)")
    return columns


def pupil_errors(data: DataSet, scored: Scored) -> dict[str, float]:
    """`x-degraded.jpg` was made from `x-controlled.jpg`, and has its landmarks."""
    shapes = read_landmarks(data.root)
    errors: dict[str, list[float]] = {"all": []}
    for probe, pupils in zip(scored.trials.probes, scored.pupils, strict=False):
        original = probe.path.with_name(probe.path.name.replace(f"-{probe.condition}.", "-controlled."))
        shape = shapes.get(probe.path, shapes.get(original))
        if shape is not None and not np.isnan(pupils).any():
            truth = shape[PUPILS]
            for condition in (probe.condition, "all"):
                errors.setdefault(condition, []).append(abs(pupils - truth).mean() / abs(truth[1] - truth[0]))
    return {condition: float(np.mean(each)) for condition, each in errors.items() if each}
