"""Bundles as shipped, at doors of 1, 10 and 100 people, beside OpenCV's YuNet and SFace on the same trials."""

import argparse
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np

from benchmarks.peers import OpenCv
from edge import load_photo
from edge.arrays import Array
from edge.bundle.reader import Bundle
from edge.matching.decision_model import DecisionModel
from edge.matching.policy import settle, stands
from trainer.calibration.claims import Claims, Scored
from trainer.calibration.group_scores import score_groups
from trainer.data.model import Photo, Trials
from trainer.data.read import read_data
from trainer.evaluation.bundle_errors import Rate
from trainer.evaluation.experiments import System
from trainer.evaluation.trust import calibration_error
from trainer.metrics import Resampler, mix_weights, threshold_at
from trainer.workers import chunked, in_parallel

DOORS = (1, 10, 100)
STRICT = 1e-4  # false accepts


@dataclass(frozen=True)
class AtADoor:
    """Those whose enrolment was refused make no attempt."""

    accepted: Rate  # of genuine first captures
    rejected: Rate  # finally, at the first capture
    false_rejects: Rate  # of attempts
    false_accepts: Rate
    calibration_errors: tuple[float, float, float]  # of one capture's R: over all, the accepts and the rejects


def score(bundle: Bundle, trials: Trials) -> Scored:
    assert bundle.manifest.calibration
    return score_groups(bundle, [trials], "eval", cohort=bundle.manifest.calibration.cohort)[0]


def of_the_enrolled(claims: Claims, scored: Scored) -> Claims:
    return claims.among(scored.enrolled[claims.enrolments])


def at_a_door(decision_model: DecisionModel, scored: Scored, people: int) -> AtADoor:
    scored, threshold, t_r = replace(scored, door=people), decision_model.threshold, decision_model.calibration.t_r
    captures, attempts = (
        of_the_enrolled(each, scored)
        for each in (scored.captures(decision_model.scoring), scored.attempts(decision_model.scoring))
    )
    first, (opened, _) = captures.verdicts(decision_model), settle(attempts.verdicts(decision_model), threshold, t_r)
    final, above = stands(first, t_r)[:, 0], first.scores[:, 0] >= threshold
    by_capture, by_attempt = (Resampler.of(each.visitor, each.claimed) for each in (captures, attempts))
    right, weights = above == captures.genuine, mix_weights(captures.genuine, 0.5)
    overall, accepts, rejects = (
        calibration_error(first.reliabilities[:, 0], right, weights * among) for among in (True, above, ~above)
    )
    return AtADoor(
        Rate.measure(by_capture, final & above, captures.genuine),
        Rate.measure(by_capture, final & ~above, captures.genuine),
        Rate.measure(by_attempt, ~opened, attempts.genuine),
        Rate.measure(by_attempt, opened, ~attempts.genuine),
        (overall, accepts, rejects),
    )


def one_capture(decision_model: DecisionModel, scored: Scored) -> System:
    """Alone at a door, where no other person helps."""
    claims = of_the_enrolled(replace(scored, door=1).captures(decision_model.scoring), scored)
    return System(claims, claims.verdicts(decision_model).scores[:, 0])


def strictly_rejected(system: System) -> Array:
    """With the threshold put on these very trials."""
    return np.asarray(system.scores < threshold_at(system.impostor, STRICT))


def _encode(photos: Sequence[Photo], models: Path) -> Array:
    cv2.setNumThreads(1)
    peer = OpenCv(models)
    encodings = (peer.encode(load_photo(photo.path)) for photo in photos)
    return np.array([np.full(128, np.nan) if each is None else each for each in encodings])


def peer_scores(trials: Trials, models: Path) -> Array:
    """(probes + 1, enrolments): the mean cosine to the enrolment's photos."""
    photos = [*trials.probes, *(photo for each in trials.enrolments for photo in each.photos)]
    encodings = np.concatenate(list(in_parallel(_encode, chunked(photos, 128), "peer", models)))
    encoded = dict(zip(photos, encodings, strict=True))
    templates = np.array([np.nanmean([encoded[photo] for photo in each.photos], axis=0) for each in trials.enrolments])
    probes = np.array([*(encoded[probe] for probe in trials.probes), np.full(128, np.nan)])
    return np.asarray(np.nan_to_num(probes @ templates.T, nan=-np.inf))


def best_of(claims: Claims, scores: Array) -> System:
    return System(claims, scores[claims.probes, claims.enrolments[:, None]].max(axis=1))


def _percent(rate: Rate, digits: int) -> str:
    return "{:.{d}f} ({:.{d}f} to {:.{d}f})".format(100 * rate.rate, *np.multiply(100, rate.by_people), d=digits)


def _print_doors(decision_model: DecisionModel, scored: Scored) -> None:
    print(f"  {'door':>5}{'accepted':>22}{'finally rejected':>22}{'false rejects':>22}{'false accepts':>26}   ECE")
    for people in dict.fromkeys(min(each, len(scored.enrolled)) for each in DOORS):
        door = at_a_door(decision_model, scored, people)
        rates = "".join(f"{_percent(each, 1):>22}" for each in (door.accepted, door.rejected, door.false_rejects))
        errors = "{:.3f}; accepts {:.3f}, rejects {:.3f}".format(*door.calibration_errors)
        print(f"  {people:5}{rates}{_percent(door.false_accepts, 3):>26}   {errors}")


def _print_peer(decision_model: DecisionModel, scored: Scored, peer: Array) -> None:
    ours = one_capture(decision_model, scored)
    claims, theirs = ours.claims, best_of(ours.claims, peer)
    people, rejected = Resampler.of(claims.visitor, claims.claimed), [strictly_rejected(s) for s in (ours, theirs)]
    our_frr, peer_frr = (Rate.measure(people, each, claims.genuine) for each in rejected)
    low, high = np.multiply(100, people.difference_interval(rejected[0], rejected[1], claims.genuine))
    print(f"  false rejects at {STRICT:.2%}: {_percent(our_frr, 2)}, and the peer {_percent(peer_frr, 2)}")
    print(f"  less the peer's, paired: {low:.2f} to {high:.2f}")
    attempts = best_of(of_the_enrolled(scored.attempts(decision_model.scoring), scored), peer)
    accepted, let_in = ((each >= OpenCv.THRESHOLD).mean() for each in (theirs.genuine, attempts.impostor))
    print(f"  the peer's own threshold accepts {accepted:.1%} of genuine captures, {let_in:.2%} of impostors' attempts")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="+")
    parser.add_argument("--bundles", type=Path, nargs="+", required=True)
    parser.add_argument("--models", type=Path, metavar="DIR", help="holds the peer's YuNet and SFace")
    parser.add_argument("--group", choices=("dev", "eval"), default="eval")
    args = parser.parse_args()
    for data in map(read_data, args.data):
        trials = getattr(data.protocol(), args.group)
        peer = peer_scores(trials, args.models) if args.models else None
        for path in args.bundles:
            bundle = Bundle.read(path)
            decision_model, scored = DecisionModel(bundle), score(bundle, trials)
            print(f"{path.name} on {data.name}, in percent: {(~scored.enrolled).mean():.1%} of enrolments refused")
            _print_doors(decision_model, scored)
            if peer is not None:
                _print_peer(decision_model, scored, peer)


if __name__ == "__main__":
    main()
