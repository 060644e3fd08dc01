"""Enrols a group and scores its probes, through the exported graphs, exactly as a door would."""

from collections.abc import Sequence

import numpy as np

from edge.arrays import Array
from edge.bundle.reader import Bundle
from edge.errors import DataError, PhotoError
from edge.matching.analyzer import Analyzer
from edge.matching.evidence import claim_free
from edge.matching.sample import Sample
from edge.vision.hints import Hint
from edge.vision.landmarks import PUPILS
from trainer.calibration.claims import MOST_IMPOSTORS, Scored, allowed_claims, same_site
from trainer.data.model import Photo, Trials
from trainer.models.expert_training import is_fused
from trainer.workers import chunked, in_parallel, loaded, locate

MAX_PAIRS = 200_000_000  # of a probe and an enrolment; their scores take some 5 GB


def require_scorable(trials: Trials, group: str) -> None:
    if not (trials.enrolments and trials.probes):
        raise DataError(f"the {group} group needs both photos that enrol and photos that probe")
    if len(trials.probes) * len(trials.enrolments) > MAX_PAIRS:
        raise DataError(
            f"the {group} group is too large: {len(trials.probes)} probes times {len(trials.enrolments)} enrolled "
            f"people passes the limit of {MAX_PAIRS // 10**6} million; move people to world"
        )


def score_groups(
    bundle: Bundle,
    groups: Sequence[Trials],
    group: str,
    *,
    cohort: int = 0,
    any_photo: bool = False,
    most_impostors: int | None = MOST_IMPOSTORS,
) -> list[Scored]:
    """Several protocols at once, so that a photo that they share is analysed once.

    With `any_photo`, photos that a door would refuse are enrolled too, as the papers' protocols ask.
    """
    for trials in groups:
        require_scorable(trials, group)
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
        # Any person of the site may be in a cohort or a rival, whoever is claimed.
        whole_site = is_fused(bundle.manifest.experts) and not any_photo
        needed = same_site(trials, trials.probes) if whole_site else allowed_claims(trials, trials.probes)
        np.logical_or.at(wanted, np.ix_(rows, columns), needed)
    work = list(zip(chunked(list(row_of), 64), np.split(wanted, range(64, len(wanted), 64)), strict=True))
    parts = list(in_parallel(_score, work, f"scoring {group}", bundle, templates))
    skipped |= {photo: why for _, faults in parts for photo, why in faults.items()}
    padded = [_with_blank_row(each) for each in zip(*(arrays for arrays, _ in parts), strict=True)]
    del parts
    results = []
    for trials, (rows, columns) in zip(groups, places, strict=True):
        baselines, quality, usable, pupils = (each[[*rows, -1]] for each in padded[1:])
        by_probe = padded[0][np.ix_([*rows, -1], columns)], baselines, quality, usable, pupils
        results.append(Scored(trials, present[columns], cohort, skipped, *by_probe, most_impostors))
    return results


def _with_blank_row(parts: Sequence[Array]) -> Array:
    return np.concatenate([*parts, np.full_like(parts[0][:1], False if parts[0].dtype == bool else np.nan)])


def _analyze(analyzer: Analyzer, photo: Photo, faults: dict[Photo, str]) -> Sample:
    try:
        sample = analyzer.describe(locate(analyzer, photo))
    except PhotoError as error:
        faults[photo] = str(error)
        return Sample.faceless(Hint.NO_FACE)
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
            good[photo] = sample
        else:
            faults.setdefault(photo, f"too poor to enrol: {sample.enrolment_fault}")
    return np.stack([analyzer.experts.enroll([good[p] for p in photos if p in good]) for photos in enrolments]), faults


def _score(
    chunk: tuple[Sequence[Photo], Array], bundle: Bundle, templates: Array
) -> tuple[tuple[Array, ...], dict[Photo, str]]:
    photos, allowed = chunk
    analyzer = loaded(Analyzer, bundle)
    experts = len(analyzer.experts.members)
    faults: dict[Photo, str] = {}
    samples = [_analyze(analyzer, photo, faults) for photo in photos]
    scores = np.full((*allowed.shape, experts), np.nan, np.float32)
    pupils = np.full((len(photos), 2), np.nan, complex)
    for i, sample in enumerate(samples):
        if sample.face:
            pupils[i] = sample.face.landmarks[PUPILS]
        if sample.face and allowed[i].any():
            claimed = templates if allowed[i].all() else templates[allowed[i]]
            scores[i, allowed[i]] = analyzer.experts.score(sample, claimed)
    return (scores, *claim_free(samples, experts), pupils), faults
