"""Measures one bundle: thresholds from dev or from the bundle, errors on eval."""

from collections import Counter
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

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
    target: float  # of false accepts
    errors: Errors
    breakdown: dict[str, dict[str, Errors]]  # by column of the attempt's first capture, and its value
    groups: list[str]  # the columns that describe people; their false accepts are counted within each value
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

    def by_value(column: _Column) -> dict[str, Errors]:
        """Impostors come from the claimed person's own group, where look-alikes are."""
        of_visitor = column.of_probes[attempts.claims.probes[:, 0]]
        alike = column.of_enrolments is None or of_visitor == column.of_enrolments[attempts.claims.enrolments]
        return {str(name): errors((of_visitor == number) & alike) for number, name in enumerate(column.names)}

    columns = _columns(protocol.eval)
    summary = Summary(
        bundle=bundle.name,
        data=data.name,
        protocol=data.protocol_name(protocol_name),
        people=len(protocol.eval.people),
        impostor_share=captures.claims.impostor_share,
        threshold=threshold,
        t_r=t_r,
        target=decision_model.calibration.far_bound.target,
        errors=errors(np.ones(len(genuine), bool)),
        breakdown={name: by_value(column) for name, column in columns.items()},
        groups=[name for name, column in columns.items() if column.of_enrolments is not None],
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


class _Column(NamedTuple):
    names: list[str]  # of its values
    of_probes: Array  # indices into them
    of_enrolments: Array | None  # for a column that has one value for each person


def _columns(trials: Trials) -> dict[str, _Column]:
    """The conditions, where any are given, and each further column."""
    rows = [
        ({"condition": each.condition} if each.has_condition else {}) | dict(each.columns) for each in trials.probes
    ]
    columns = {}
    for name in dict.fromkeys(name for row in rows for name in row):
        cells = [row.get(name, "").casefold() or "(empty)" for row in rows]
        common = dict(Counter(cells).most_common(_MOST_VALUES))
        names, of_probes = np.unique([each if each in common else "(others)" for each in cells], return_inverse=True)
        pairs = set(zip((probe.subject for probe in trials.probes), of_probes.tolist(), strict=True))
        of_person, of_enrolments = dict(pairs), None
        if name != "condition" and len(of_person) == len(pairs):
            of_enrolments = np.array([of_person.get(each.subject, -1) for each in trials.enrolments])
        columns[name] = _Column(names.tolist(), of_probes, of_enrolments)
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
            for condition in (probe.condition, "all") if probe.has_condition else ("all",):
                errors.setdefault(condition, []).append(abs(pupils - truth).mean() / abs(truth[1] - truth[0]))
    return {condition: float(np.mean(each)) for condition, each in errors.items() if each}
