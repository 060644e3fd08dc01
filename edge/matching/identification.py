"""Names a face without a claim. A stranger then has a chance with everybody, so each needs a higher score."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from statistics import NormalDist

import numpy as np

from edge.arrays import Array
from edge.bundle.manifest import Calibration
from edge.errors import BundleError, FacelatchError
from edge.matching.decision_model import DecisionModel
from edge.matching.evidence import Evidence, claim_free
from edge.matching.matcher import GalleryMatcher, Lineup
from edge.matching.policy import MAX_CAPTURES, PAIRS_TIMES_TARGET, Decision, Outcome
from edge.matching.sample import Sample
from edge.matching.scoring import Scoring

_LEAST_LEAD = 1.0  # the lead over the next candidate, in standard deviations of strangers' scores
_CHANCES = 2  # an attempt gives a stranger this many with each person, since its three captures are averaged
_UNSURE = 0.5


@dataclass(frozen=True)
class Identification(Decision):
    person: str | None = None  # only with an accept


def threshold_among(calibration: Calibration, people: int) -> float:
    """Each person gets an equal share of the false-accept target, and strangers score normally."""
    share = calibration.far_bound.target / (_CHANCES * people)
    return max(calibration.threshold, -NormalDist().inv_cdf(share))


def most_people(calibration: Calibration) -> int:
    """Among more, each one's share of the target is smaller than the calibration's pairs of people can show."""
    return math.floor(calibration.far_bound.pairs * calibration.far_bound.target / PAIRS_TIMES_TARGET)


def identify(
    matcher: GalleryMatcher,
    model: DecisionModel,
    samples: Iterable[Sample],
    t_r: float,
    confirms: Callable[[str, Sequence[Sample]], bool],
) -> Identification:
    """Whoever is found is named only if `confirms` agrees, which holds them to their own threshold."""
    if not matcher.compares_everybody:
        raise BundleError("a mixture or a Bayesian network judges only a claim, and cannot identify")
    taken: list[Sample] = []
    lineups: list[Lineup] = []
    for sample in islice(samples, MAX_CAPTURES):
        taken.append(sample.after(taken))
        lineups.append(matcher.lineup(taken[-1]))
        if not lineups[-1].names:
            return Identification(Outcome.REJECT, -math.inf, 1.0, None, len(taken))
        person, score, reliability, usable = _best(matcher, model, taken, lineups)
        if person and usable and reliability >= t_r and not confirms(person, taken):
            person = None
            reliability = _UNSURE
            usable = False
        if usable and reliability >= t_r:
            return Identification(
                Outcome.ACCEPT if person else Outcome.REJECT, score, reliability, None, len(taken), person
            )
    if not taken:
        raise FacelatchError("an attempt needs at least one capture")
    if len(taken) < MAX_CAPTURES:
        return Identification(Outcome.RECAPTURE, score, reliability, taken[-1].hint, len(taken))
    reliability = model.reliability.of_overruled_accept(reliability) if person else reliability
    return Identification(Outcome.REJECT, score, reliability, taken[-1].hint, len(taken))


def _best(
    matcher: GalleryMatcher, model: DecisionModel, samples: list[Sample], lineups: list[Lineup]
) -> tuple[str | None, float, float, bool]:
    """Who it is after these captures, if anybody; their score; R of that answer; and whether it may stand."""
    names = lineups[-1].names
    if any(each.names is not names for each in lineups):  # somebody was enrolled or erased in between
        lineups = [matcher.lineup(sample) for sample in samples]
        names = lineups[-1].names
    counted = [each for each, sample in zip(lineups, samples, strict=True) if sample.usable] or lineups[-1:]
    total = np.fmax(sum(each.raw_scores[0] for each in counted), -np.inf)  # this makes NaN the lowest
    two = np.argpartition(total, -2)[-2:] if len(names) > 1 else np.zeros(1, int)  # the best comes last
    claims = [_claims(model.scoring, each, two) for each in lineups]
    by_candidate = [np.array(each).swapaxes(0, 1) for each in zip(*claims, strict=True)]
    by_capture = [each[None].repeat(len(two), 0) for each in claim_free(samples, lineups[0].expert_scores.shape[1])]
    verdicts = model.verdicts(Evidence(*by_candidate, *by_capture))
    *others, score = verdicts.scores[:, -1].tolist()
    name = names[two[-1]]
    reliability = float(verdicts.reliabilities[-1, -1])
    usable = bool(verdicts.usable[-1, -1])
    if score < model.threshold:
        return None, score, reliability, usable
    is_close = any(other >= min(model.threshold, score - _LEAST_LEAD) for other in others) or matcher.shares_face(name)
    if is_close or score < threshold_among(model.calibration, len(names)):
        return None, score, min(1 - reliability, _UNSURE), False  # it would pass as a claim, so nothing is settled
    return name, score, reliability, usable


def _claims(scoring: Scoring, lineup: Lineup, chosen: Array) -> tuple[Array, Array, Array]:
    """The first fields of the Evidence of some candidates.

    The last must also stand out from all the others, which makes the door stricter where its people look alike.
    """
    raw = lineup.raw_scores
    in_cohort = lineup.in_cohort
    (scores,) = scoring.tnorm_scores(raw[:, chosen], raw[:, in_cohort], in_cohort[chosen])
    scores[-1] = min(scores[-1], scoring.tnorm_scores(raw[:, chosen[-1:]], raw, True)[0, 0])
    return scores, np.count_nonzero(in_cohort) - in_cohort[chosen], lineup.expert_scores[chosen]
