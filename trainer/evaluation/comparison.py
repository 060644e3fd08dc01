"""Two bundles on the same attempts: the paired differences of their errors, and a verdict."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path

import numpy as np

from edge.arrays import Array
from edge.bundle.reader import Bundle
from edge.errors import DataError
from edge.matching.decision_model import DecisionModel
from edge.matching.policy import settle, stands
from trainer.calibration.claims import Claims, Scored
from trainer.calibration.group_scores import score_groups
from trainer.data.model import DataSet, Trials
from trainer.data.read import read_data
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

    @classmethod
    def measure(cls, people: Resampler, new: Array, old: Array, among: Array) -> "Difference":
        new_rate, old_rate = Rate.measure(people, new, among), Rate.measure(people, old, among)
        low, high = people.difference_interval(new, old, among)
        verdict = Verdict.WORSE if low > 0 else Verdict.BETTER if high < 0 else Verdict.NOT_SHOWN
        return cls(new_rate, old_rate, new_rate.rate - old_rate.rate, (low, high), verdict)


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
            return f"These people cannot tell {self.new} from {self.old}, which does not prove them equal."
        return f"{self.new} has {' and '.join(shown)} than {self.old}."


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

    def outcomes(self, enrolled: Array) -> tuple[Claims, Array, Array]:
        """The attempts in which impostors claim only those people, which are accepted, and which are asked again."""
        claims, calibration = (
            replace(self.scored, enrolled=enrolled).attempts(self.decision_model.scoring),
            self.decision_model.calibration,
        )
        verdicts = claims.verdicts(self.decision_model)
        accepted, _ = settle(verdicts, calibration.threshold, calibration.t_r)
        return claims, accepted, ~stands(verdicts, calibration.t_r)[:, 0]


def compare(new: Contender, old: Contender, notes: Sequence[str] = ()) -> Comparison:
    """Whoever one bundle cannot enrol is turned away by it, and is claimed by impostors under neither.

    So refusing people gains a bundle no false accepts, and both draw the same sample of the impostors' claims.
    """
    under_both = new.scored.enrolled & old.scored.enrolled
    if not under_both.any():
        raise DataError(f"nobody in the eval group can be enrolled under both {new.label.file} and {old.label.file}")
    claims, new_accepts, new_recaptures = new.outcomes(under_both)
    _, old_accepts, old_recaptures = old.outcomes(under_both)
    people, genuine = Resampler.of(claims.visitor, claims.claimed), claims.genuine
    differences = {
        "false_rejects": Difference.measure(people, ~new_accepts, ~old_accepts, genuine),
        "false_accepts": Difference.measure(people, new_accepts, old_accepts, ~genuine),
        "recaptures": Difference.measure(people, new_recaptures, old_recaptures, genuine),
    }
    refusals = []
    for contender in (new, old):
        if refused := np.count_nonzero(~contender.scored.enrolled):
            file = contender.label.file
            refusals.append(f"{file} cannot enrol {refused} of the people: their attempts count as its false rejects.")
    verdict = overall(*(each.verdict for each in differences.values()))
    return Comparison(new.label, old.label, verdict, differences, [*notes, *refusals])


def overall(false_rejects: Verdict, false_accepts: Verdict, recaptures: Verdict) -> Verdict:
    """Errors decide. Recaptures cost only time, so they count where the errors show no difference."""
    shown = {false_rejects, false_accepts} - {Verdict.NOT_SHOWN}
    if len(shown) > 1:
        return Verdict.MIXED
    return shown.pop() if shown else recaptures


def held_out_from_both(root: Path, images: Path | None, new: Bundle, old: Bundle) -> tuple[DataSet, list[str]]:
    """The data set, with an eval group that neither bundle has learnt from, and a note if that left people out.

    A folder for each person is split by the seed of the training, so two bundles may have split it differently.
    """
    origins = new.manifest.origin, old.manifest.origin
    seeds = [origin.seed for origin in origins if root.resolve().name in origin.data] or [origins[0].seed]
    data = read_data(root, seeds[0], images)
    if len(set(seeds)) == 1:
        return data, []
    measured, also_held_out = (each.protocol().eval.people for each in (data, read_data(root, seeds[1], images)))
    if measured == also_held_out:
        return data, []
    cause = f"split {data.name} with different seeds, {seeds[0]} and {seeds[1]}"
    people = measured & also_held_out
    if len(people) < 2:
        raise DataError(f"the bundles {cause}, and too few people are new to both: train again with seed = {seeds[1]}")
    protocols = {name: replace(each, eval=_only(each.eval, people)) for name, each in data.protocols.items()}
    note = f"The bundles {cause}: only the {len(people)} people whom neither has learnt from are measured."
    return replace(data, protocols=protocols), [note]


def _only(trials: Trials, people: set[str]) -> Trials:
    return replace(
        trials,
        enrolments=[each for each in trials.enrolments if each.subject in people],
        probes=[probe for probe in trials.probes if probe.subject in people],
        attempts=[attempt for attempt in trials.attempts if attempt[0].subject in people],
    )
