"""Two bundles on the same attempts: the paired differences of their errors, and a verdict."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

import numpy as np

from edge.arrays import Array
from edge.bundle.reader import Bundle
from edge.errors import DataError
from edge.matching.decision_model import DecisionModel
from edge.matching.evidence import Verdicts
from edge.matching.policy import settle, stands
from trainer.calibration.claims import Claims, Scored
from trainer.calibration.group_scores import score_groups
from trainer.evaluation.bundle_errors import Rate
from trainer.metrics import Resampler

DIGITS = {"false_rejects": 1, "false_accepts": 3, "recaptures": 1}
"""The measures that are compared, and the decimals of a percent that each is shown with."""


class Verdict(StrEnum):
    BETTER = "better"
    WORSE = "worse"
    MIXED = "mixed"
    NOT_SHOWN = "no difference shown"


@dataclass(frozen=True)
class Label:
    file: str
    name: str  # as in a door's log

    @classmethod
    def of(cls, bundle: Bundle, path: Path) -> "Label":
        return cls(os.fsencode(path.name).decode(errors="replace"), bundle.name)

    def __str__(self) -> str:
        return f"{self.file} ({self.name})"


@dataclass(frozen=True)
class Difference:
    new: Rate
    old: Rate
    difference: float  # new less old, so that below zero is better
    by_people: tuple[float, float]
    verdict: Verdict
    people_needed: int | None  # to show a difference of this size, where it is not shown

    @classmethod
    def measure(cls, people: Resampler, new: Array, old: Array, among: Array) -> "Difference":
        new_rate, old_rate = Rate.measure(people, new, among), Rate.measure(people, old, among)
        are_genuine = bool((people.visitor == people.claimed)[among].all())
        low, high = (people.own_difference_interval if are_genuine else people.difference_interval)(new, old, among)
        verdict = Verdict.WORSE if low > 0 else Verdict.BETTER if high < 0 else Verdict.NOT_SHOWN
        needed = people.people_to_tell_apart(new, old, among) if are_genuine and verdict == Verdict.NOT_SHOWN else None
        return cls(new_rate, old_rate, new_rate.rate - old_rate.rate, (low, high), verdict, needed)


class Outcomes(NamedTuple):
    """Of each attempt."""

    accepted: Array
    asked_again: Array  # after the first capture

    @classmethod
    def of(cls, verdicts: Verdicts, threshold: float, t_r: float) -> "Outcomes":
        return cls(settle(verdicts, threshold, t_r)[0], ~stands(verdicts, t_r)[:, 0])


@dataclass(frozen=True)
class Comparison:
    new: Label
    old: Label
    verdict: Verdict  # on the new bundle
    differences: dict[str, Difference]  # by measure
    notes: list[str]

    @property
    def sentence(self) -> str:
        amounts = {Verdict.BETTER: "fewer", Verdict.WORSE: "more"}
        shown = [
            f"{amounts[each.verdict]} {measure.replace('_', ' ')}"
            for measure, each in self.differences.items()
            if each.verdict in amounts
        ]
        if not shown:
            needed = [each.people_needed for each in self.differences.values() if each.people_needed]
            remedy = f" A difference of this size would take about {min(needed)} people." if needed else ""
            return f"These people cannot tell {self.new} from {self.old}, which does not prove them equal.{remedy}"
        return f"{self.new} has {' and '.join(shown)} than {self.old}."

    def describe(self) -> str:
        lines = [f"against {self.old}, on the same attempts:"]
        for measure, each in self.differences.items():
            digits, (low, high) = DIGITS[measure], each.by_people
            lines.append(
                f"  {measure.replace('_', ' ')}: {each.new.rate:.{digits}%} against {each.old.rate:.{digits}%}, "
                f"{100 * each.difference:+z.{digits}f} points ({100 * low:z.{digits}f} to {100 * high:z.{digits}f}): "
                f"{each.verdict}"
            )
        return "\n".join([*lines, *(f"  {each}" for each in self.notes), f"verdict: {self.verdict}. {self.sentence}"])


@dataclass(frozen=True)
class Contender:
    label: Label
    decision_model: DecisionModel
    scored: Scored

    @classmethod
    def scored_on(cls, like: Scored, bundle: Bundle, label: Label) -> "Contender":
        """The bundle on the trials that another was scored on."""
        decision_model = DecisionModel(bundle)
        cohort, most_impostors = decision_model.calibration.cohort, like.most_impostors
        try:
            (scored,) = score_groups(bundle, [like.trials], "eval", cohort=cohort, most_impostors=most_impostors)
        except DataError as error:
            raise DataError(f"with {label.file}, {error}") from error
        return cls(label, decision_model, scored)

    def outcomes(self, enrolled: Array) -> tuple[Claims, Outcomes]:
        """Of the attempts in which impostors claim only those people."""
        model = self.decision_model
        claims = replace(self.scored, enrolled=enrolled).attempts(model.scoring)
        return claims, Outcomes.of(claims.verdicts(model), model.threshold, model.calibration.t_r)


def compare(new: Contender, old: Contender) -> Comparison:
    """Whoever one bundle cannot enrol is turned away by it, and is claimed by impostors under neither.

    So refusing people gains a bundle no false accepts, and both draw the same sample of the impostors' claims.
    """
    under_both = new.scored.enrolled & old.scored.enrolled
    if not under_both.any():
        raise DataError(f"nobody in the eval group can be enrolled under both {new.label.file} and {old.label.file}")
    claims, new_outcomes = new.outcomes(under_both)
    refusals = []
    for contender in (new, old):
        if refused := np.count_nonzero(~contender.scored.enrolled):
            file = contender.label.file if new.label.file != old.label.file else contender.label
            refusals.append(f"{file} cannot enrol {refused} of the people: their attempts count as its false rejects.")
    labels, old_outcomes = (new.label, old.label), old.outcomes(under_both)[1]
    return compare_outcomes(labels, claims, new_outcomes, old_outcomes, refusals)


def compare_outcomes(
    labels: tuple[Label, Label], claims: Claims, new: Outcomes, old: Outcomes, notes: Sequence[str]
) -> Comparison:
    people, genuine = Resampler.of(claims.visitor, claims.claimed), claims.genuine
    differences = {
        "false_rejects": Difference.measure(people, ~new.accepted, ~old.accepted, genuine),
        "false_accepts": Difference.measure(people, new.accepted, old.accepted, ~genuine),
        "recaptures": Difference.measure(people, new.asked_again, old.asked_again, genuine),
    }
    return Comparison(*labels, overall(*(each.verdict for each in differences.values())), differences, list(notes))


def overall(false_rejects: Verdict, false_accepts: Verdict, recaptures: Verdict) -> Verdict:
    """Errors decide. Recaptures cost only time, so they count where the errors show no difference."""
    shown = {false_rejects, false_accepts} - {Verdict.NOT_SHOWN}
    if len(shown) > 1:
        return Verdict.MIXED
    return shown.pop() if shown else recaptures
