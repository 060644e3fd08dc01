"""Enrols a group and scores its probes, through the exported graphs, exactly as a door would."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from edge.arrays import Array
from edge.bundle import Bundle
from edge.errors import DataError, PhotoError
from edge.matching.analyzer import Analyzer, Sample
from edge.matching.judge import Evidence, claim_free
from edge.matching.policy import MAX_CAPTURES
from edge.vision.hints import Hint
from edge.vision.landmarks import PUPILS
from trainer.data.model import Enrolment, Photo, Trials
from trainer.workers import chunked, in_parallel, loaded, locate


@dataclass(frozen=True)
class Claims:
    """Attempts of one or more captures, each against one enrolment."""

    evidence: Evidence
    probes: Array  # (claims, captures) indices into the probes; -1 past the end of a short attempt
    enrolments: Array
    visitor: Array  # people are numbered
    claimed: Array

    @property
    def genuine(self) -> Array:
        genuine: Array = self.visitor == self.claimed
        return genuine


@dataclass(frozen=True)
class Scored:
    """A row for each probe, and a last one for a capture that was never taken."""

    trials: Trials
    enrolled: Array  # for each enrolment, whether any of its photos was good enough
    skipped: dict[Photo, str]
    scores: Array  # (probes + 1, enrolments, experts)
    baselines: Array
    quality: Array
    usable: Array
    pupils: Array  # (probes + 1, 2)

    def captures(self) -> Claims:
        return self._claims([(probe,) for probe in self.trials.probes], 1)

    def attempts(self) -> Claims:
        return self._claims(self.trials.attempts, MAX_CAPTURES)

    def _claims(self, attempts: Sequence[tuple[Photo, ...]], width: int) -> Claims:
        trials = self.trials
        index = {probe: i for i, probe in enumerate(trials.probes)}
        number = {person: i for i, person in enumerate(sorted(trials.people))}
        rows = np.array([[index[p] for p in each] + [-1] * (width - len(each)) for each in attempts])
        visitor = np.array([number[each[0].subject] for each in attempts])
        claimed = np.array([number[each.subject] for each in trials.enrolments])
        # Whoever could not enrol is turned away, but nobody can pose as them.
        allowed = _allowed(trials.claims, trials.enrolments, [each[0] for each in attempts])
        attempt, column = np.nonzero(allowed & (self.enrolled | (visitor[:, None] == claimed)))
        rows = rows[attempt]
        if len(set(visitor[attempt] == claimed[column])) < 2:
            raise DataError("a group needs both genuine and impostor trials: at least two people who enrol and probe")
        evidence = Evidence(
            self.scores[rows, column[:, None]], self.baselines[rows], self.quality[rows], self.usable[rows]
        )
        return Claims(evidence, rows, column, visitor[attempt], claimed[column])


def _allowed(claims: dict[Photo, frozenset[str]], enrolments: Sequence[Enrolment], probes: Sequence[Photo]) -> Array:
    """(probes, enrolments)."""
    allowed = np.ones((len(probes), len(enrolments)), bool)
    for row, probe in zip(allowed, probes, strict=True):
        if probe in claims:
            row[:] = [each.name in claims[probe] for each in enrolments]
    return allowed


def score_group(bundle: Bundle, trials: Trials, group: str) -> Scored:
    return score_groups(bundle, [trials], group)[0]


def score_groups(bundle: Bundle, groups: Sequence[Trials], group: str, *, any_photo: bool = False) -> list[Scored]:
    """Several protocols at once, so that a photo that they share is analysed once.

    With `any_photo`, photos that a door would refuse are enrolled too, as the papers' protocols ask.
    """
    if not all(trials.enrolments and trials.probes for trials in groups):
        raise DataError(f"the {group} group needs both photos that enrol and photos that probe")
    people: dict[str, dict[tuple[Photo, ...], None]] = {}
    for enrolment in (each for trials in groups for each in trials.enrolments):
        people.setdefault(enrolment.subject, {})[enrolment.photos] = None
    chunks = [[photos for person in chunk for photos in person] for chunk in chunked(list(people.values()), 8)]
    enrolled = list(in_parallel(_enroll, chunks, f"enrolling {group}", bundle, any_photo))
    templates = np.concatenate([part for part, _ in enrolled])
    present = ~np.isnan(templates).all(axis=1)
    skipped = {photo: why for _, faults in enrolled for photo, why in faults.items()}
    if not present.any():
        raise DataError(f"nobody in the {group} group can be enrolled; the first photo: {next(iter(skipped.values()))}")

    column_of = {photos: i for i, photos in enumerate(photos for chunk in chunks for photos in chunk)}
    row_of = {probe: i for i, probe in enumerate(dict.fromkeys(p for trials in groups for p in trials.probes))}
    places = [([row_of[p] for p in t.probes], [column_of[e.photos] for e in t.enrolments]) for t in groups]
    wanted = np.zeros((len(row_of), len(column_of)), bool)
    for trials, (rows, columns) in zip(groups, places, strict=True):
        row, column = np.nonzero(_allowed(trials.claims, trials.enrolments, trials.probes))
        wanted[np.take(rows, row), np.take(columns, column)] = True
    work = list(zip(chunked(list(row_of), 64), np.split(wanted, range(64, len(wanted), 64)), strict=True))
    parts = list(in_parallel(_score, work, f"scoring {group}", bundle, templates))
    skipped |= {photo: why for _, faults in parts for photo, why in faults.items()}
    arrays = [np.concatenate(each) for each in zip(*(arrays for arrays, _ in parts), strict=True)]
    scores, *rest = (np.concatenate([a, np.full_like(a[:1], False if a.dtype == bool else np.nan)]) for a in arrays)
    return [
        Scored(trials, present[columns], skipped, scores[[*rows, -1]][:, columns], *(a[[*rows, -1]] for a in rest))
        for trials, (rows, columns) in zip(groups, places, strict=True)
    ]


def _analyze(analyzer: Analyzer, photo: Photo, faults: dict[Photo, str]) -> Sample:
    try:
        sample = analyzer.describe(locate(analyzer, photo))
    except PhotoError as error:
        faults[photo] = str(error)
        return Sample(Hint.NO_FACE)
    if sample.face is None:
        faults[photo] = sample.hint
    return sample


def _enroll(enrolments: Sequence[tuple[Photo, ...]], bundle: Bundle, any_photo: bool) -> tuple[Array, dict[Photo, str]]:
    analyzer = loaded(Analyzer, bundle)
    faults: dict[Photo, str] = {}
    good = {}
    for photo in dict.fromkeys(photo for photos in enrolments for photo in photos):
        sample = _analyze(analyzer, photo, faults)
        if sample.face and (any_photo or not sample.enrolment_fault):
            good[photo] = sample.observations
        else:
            faults.setdefault(photo, f"too poor to enrol: {sample.enrolment_fault}")
    return np.stack([analyzer.panel.enroll([good[p] for p in photos if p in good]) for photos in enrolments]), faults


def _score(
    chunk: tuple[Sequence[Photo], Array], bundle: Bundle, templates: Array
) -> tuple[tuple[Array, ...], dict[Photo, str]]:
    photos, allowed = chunk
    analyzer = loaded(Analyzer, bundle)
    experts = len(analyzer.panel.experts)
    faults: dict[Photo, str] = {}
    samples = [_analyze(analyzer, photo, faults) for photo in photos]
    scores = np.full((*allowed.shape, experts), np.nan, np.float32)
    pupils = np.full((len(photos), 2), np.nan, complex)
    for i, sample in enumerate(samples):
        if sample.face:
            pupils[i] = sample.face.landmarks[PUPILS]
        if sample.face and allowed[i].any():
            claimed = templates if allowed[i].all() else templates[allowed[i]]
            scores[i, allowed[i]] = analyzer.panel.score(sample.observations, claimed)
    return (scores, *claim_free(samples, experts), pupils), faults
