"""A scored group, and the claims that its probes and attempts make."""

from collections.abc import Container, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from edge.arrays import Array
from edge.errors import DataError
from edge.matching.decision_model import DecisionModel
from edge.matching.evidence import Evidence, Verdicts
from edge.matching.policy import MAX_CAPTURES
from edge.matching.scoring import Scoring
from trainer.data.model import Photo, Trials

MOST_IMPOSTORS = 1_000_000
"""Claims grow with the square of the people. So many still hold a hundred false accepts at 0.01%."""

_ROWS = 500  # normalised at a time
_CLAIMS = 8192  # judged or listed at a time


@dataclass(frozen=True)
class Claims:
    """Attempts of one or more captures, each against one enrolment."""

    table: Evidence  # a row for each probe; its scores have a column for each enrolment
    probes: Array  # (claims, captures) indices into the probes; -1 past the end of a short attempt
    enrolments: Array
    visitor: Array  # people are numbered
    claimed: Array
    impostor_share: float = 1.0  # of the impostors' claims that were drawn

    @property
    def batches(self) -> list[slice]:
        return _slices(len(self.probes), _CLAIMS)

    @cached_property
    def evidence(self) -> Evidence:
        return self._evidence(slice(None))

    def _evidence(self, batch: slice) -> Evidence:
        table, rows = self.table, self.probes[batch]
        cells = rows, self.enrolments[batch, None]
        by_claim = table.tnorm_scores[cells], table.cohort_sizes[cells], table.expert_scores[cells]
        return Evidence(*by_claim, table.baselines[rows], table.quality[rows], table.usable[rows])

    def verdicts(self, decision_model: DecisionModel, threshold: float | None = None) -> Verdicts:
        verdicts = Verdicts(*(np.empty(self.probes.shape, kind) for kind in (float, float, bool)))
        for batch in self.batches:
            for whole, part in zip(verdicts, decision_model.verdicts(self._evidence(batch), threshold), strict=True):
                whole[batch] = part
        return verdicts

    def among(self, chosen: Array) -> "Claims":
        probes, enrolments, visitor, claimed = (
            each[chosen] for each in (self.probes, self.enrolments, self.visitor, self.claimed)
        )
        return Claims(self.table, probes, enrolments, visitor, claimed, self.impostor_share)

    @cached_property
    def genuine(self) -> Array:
        genuine: Array = self.visitor == self.claimed
        return genuine


@dataclass(frozen=True)
class Scored:
    """A row for each probe, and a last one for a capture that was never taken."""

    trials: Trials
    enrolled: Array  # for each enrolment, whether any of its photos was good enough
    cohort: int  # the most people that a score is normalised against
    skipped: dict[Photo, str]
    scores: Array  # (probes + 1, enrolments, experts)
    baselines: Array
    quality: Array
    usable: Array
    pupils: Array  # (probes + 1, 2)
    most_impostors: int | None  # past this many claims, a seeded sample of the impostors' stands for them
    door: int | None = None  # each site's people are dealt to doors of so many; by default they share one

    def of_people(self, people: Container[str]) -> "Scored":
        rows = [*(i for i, probe in enumerate(self.trials.probes) if probe.subject in people), -1]
        columns = [i for i, each in enumerate(self.trials.enrolments) if each.subject in people]
        return replace(
            self,
            trials=self.trials.of_people(people),
            enrolled=self.enrolled[columns],
            scores=self.scores[np.ix_(rows, columns)],
            baselines=self.baselines[rows],
            quality=self.quality[rows],
            usable=self.usable[rows],
            pupils=self.pupils[rows],
        )

    def captures(self, scoring: Scoring | None = None) -> Claims:
        return self._claims([(probe,) for probe in self.trials.probes], 1, scoring)

    def attempts(self, scoring: Scoring) -> Claims:
        return self._claims(self.trials.attempts, MAX_CAPTURES, scoring)

    def tnorm_scores(self, scoring: Scoring | None) -> tuple[Array, Array]:
        """(probes + 1, enrolments): each capture's score by itself, and the size of its cohort.

        With no scoring, the first expert's. An impostor is a stranger: their own template is at no door.
        """
        sizes = np.zeros(self.scores.shape[:2], np.int16)
        if scoring is None or not scoring.compares_people:
            return self.scores[..., 0], sizes
        scores, subjects = np.empty(sizes.shape), np.array([each.subject for each in self.trials.enrolments])
        visitors, doors = np.array([*(probe.subject for probe in self.trials.probes), ""]), self._doors()
        for rows in _slices(len(scores), _ROWS):
            raw = scoring.raw_scores(self.scores[rows], self.quality[rows])
            others = self.enrolled & (visitors[rows, None] != subjects)
            for door in doors:
                claimed, present = raw[:, door], others[:, door] & ~np.isnan(raw[:, door])
                members = present & (present[:, ::-1].cumsum(axis=1)[:, ::-1] <= self.cohort)  # the last enrolled
                rival = claimed.max(axis=1, keepdims=True, initial=-np.inf, where=present)
                scores[rows, door] = scoring.tnorm_scores(claimed, np.where(members, claimed, np.nan), members, rival)
                sizes[rows, door] = members.sum(axis=1, keepdims=True) - members
        return scores, sizes

    def _doors(self) -> list[Array]:
        sites = np.array([each.site for each in self.trials.enrolments])
        by_site = (np.flatnonzero(sites == site) for site in np.unique(sites))
        return [columns[part] for columns in by_site for part in _slices(len(columns), self.door or len(columns))]

    def _claims(self, attempts: Sequence[tuple[Photo, ...]], width: int, scoring: Scoring | None) -> Claims:
        trials = self.trials
        index = {probe: i for i, probe in enumerate(trials.probes)}
        number = {person: i for i, person in enumerate(sorted(trials.people))}
        rows = np.array([[index[p] for p in each] + [-1] * (width - len(each)) for each in attempts], np.int32)
        visitor = np.array([number[each[0].subject] for each in attempts], np.int32)
        claimed = np.array([number[each.subject] for each in trials.enrolments], np.int32)
        # Whoever could not enrol is turned away, but nobody can pose as them.
        genuine = visitor[:, None] == claimed
        made = allowed_claims(trials, [each[0] for each in attempts]) & (self.enrolled | genuine)
        count = int(np.count_nonzero(made))
        share = min((self.most_impostors or count) / max(count, 1), 1.0)
        if share < 1:
            drawn = np.random.default_rng(0).random(count, np.float32) < share
            made[made.copy()] = drawn | genuine[made]
        if not ((made & genuine).any() and (made & ~genuine).any()):
            raise DataError("a group needs both genuine and impostor trials: at least two people who enrol and probe")
        attempt, column = np.nonzero(made)
        table = Evidence(*self.tnorm_scores(scoring), self.scores, self.baselines, self.quality, self.usable)
        return Claims(table, rows[attempt], column.astype(np.int32), visitor[attempt], claimed[column], share)


def _slices(count: int, size: int) -> list[slice]:
    return [slice(start, start + size) for start in range(0, count, size)]


def allowed_claims(trials: Trials, probes: Sequence[Photo]) -> Array:
    """(probes, enrolments). Nobody claims a person of another site, or an enrolment with its own photo."""
    allowed = same_site(trials, probes)
    enrolled_as = {photo: column for column, each in enumerate(trials.enrolments) for photo in each.photos}
    for row, probe in zip(allowed, probes, strict=True):
        if probe in enrolled_as:
            row[enrolled_as[probe]] = False
        if probe in trials.claims:
            row &= [each.name in trials.claims[probe] for each in trials.enrolments]
    return allowed


def same_site(trials: Trials, probes: Sequence[Photo]) -> Array:
    return np.asarray(np.array([probe.site for probe in probes])[:, None] == [each.site for each in trials.enrolments])
