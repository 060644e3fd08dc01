"""Finds one person under two names, whom a calibration would take for a stranger that it has to keep out."""

import warnings
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from edge.bundle.manifest import TreeCard
from edge.bundle.reader import Bundle
from edge.matching.decision_model import scoring_of
from trainer.calibration.claims import Scored
from trainer.calibration.group_scores import score_groups
from trainer.data.model import Photo, Protocol, Trials, by_subject

_LEAST_LEAD = 2  # over the threshold, in normalised scores; close relatives seldom have it
_PROBES = 2  # of each person, when sets are compared


def doubles_in(scored: Scored, bundle: Bundle) -> set[tuple[str, str]]:
    """Visitors and the people whom they claim, where most of their photos pass by as much as the owners' do."""
    scores = scored.tnorm_scores(scoring_of(bundle))[0]
    claimed = np.array([each.subject for each in scored.trials.enrolments])
    rows = defaultdict(list)
    for row, probe in enumerate(scored.trials.probes):
        rows[probe.subject].append(row)
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # of people without a usable photo
        usual = np.array([np.nanmedian(scores[each], axis=0) for each in rows.values()])
        visitors = np.array(list(rows))
        is_genuine = visitors[:, None] == claimed
        threshold = bundle.calibration.threshold
        least = np.fmax(threshold + _LEAST_LEAD, (threshold + np.nanmedian(usual[is_genuine])) / 2)
    found = zip(*np.nonzero((usual >= least) & ~is_genuine), strict=True)
    return {(str(visitors[row]), str(claimed[column])) for row, column in found}


def doubles_across_sets(protocol: Protocol, bundle: Bundle) -> set[tuple[str, str]]:
    """Anybody, and who they are in `dev` or `eval` of another set. A tree is too slow to compare everybody."""
    site_of = {photo.subject: photo.site for photo in protocol.photos}
    if len(set(site_of.values())) < 2 or any(isinstance(each, TreeCard) for each in bundle.manifest.experts.values()):
        return set()
    enrolments = [
        replace(each, photos=_at_one_site(each.photos[:1]))
        for each in (*protocol.dev.enrolments, *protocol.eval.enrolments)
    ]
    people = by_subject([*protocol.world, *protocol.dev.probes, *protocol.eval.probes])
    probes = [photo for person in people for photo in _at_one_site(person.photos[:_PROBES])]
    cohort = bundle.calibration.cohort
    (scored,) = score_groups(bundle, [Trials(enrolments, probes, [])], "joined", cohort=cohort)
    return {(one, other) for one, other in doubles_in(scored, bundle) if site_of[one] != site_of[other]}


def _at_one_site(photos: Sequence[Photo]) -> tuple[Photo, ...]:
    return tuple(replace(photo, site=0) for photo in photos)
