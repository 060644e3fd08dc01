"""Bundles against face_recognition's recipe on the same trials, with paired intervals that resample people."""

import argparse
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from benchmarks.peers import FaceRecognition
from edge import load_photo
from edge.arrays import Array
from edge.bundle import Bundle
from trainer.claims import Claims
from trainer.data.model import Photo, Trials
from trainer.data.read import read_data
from trainer.evaluation import evaluate
from trainer.experiments import System, hter_draws, measure_hter
from trainer.metrics import Resampler, interval, threshold_at
from trainer.workers import chunked, in_parallel

Figure = tuple[float, Array]  # and its value in each draw of people


def _encode(photos: Sequence[Photo]) -> Array:
    peer = FaceRecognition()
    encodings = (peer.encode(load_photo(photo.path)) for photo in photos)
    return np.array([np.full(128, np.nan) if each is None else each for each in encodings])


def peer_scores(trials: Trials) -> Array:
    """(probes + 1, enrolments): minus the distance to the mean of the enrolment's encodings."""
    photos = [*trials.probes, *(photo for each in trials.enrolments for photo in each.photos)]
    encoded = dict(zip(photos, np.concatenate(list(in_parallel(_encode, chunked(photos, 64), "peer"))), strict=True))
    templates = np.array([np.nanmean([encoded[photo] for photo in each.photos], axis=0) for each in trials.enrolments])
    distances = [np.linalg.norm(templates - encoded[probe], axis=1) for probe in trials.probes]
    return np.asarray(np.nan_to_num(-np.array([*distances, np.full(len(templates), np.nan)]), nan=-np.inf))


def figures(dev: System, captures: System, attempts: System) -> dict[str, Figure]:
    found = {"HTER, one capture": (measure_hter(captures, dev.threshold()).hter, hter_draws(captures, dev.threshold()))}
    people, genuine = Resampler.of(attempts.claims.visitor, attempts.claims.claimed), attempts.claims.genuine
    for far in (1e-3, 1e-4):
        rejected = attempts.scores < threshold_at(attempts.impostor, far)
        found[f"false rejects at {far:.2%}"] = float(rejected[genuine].mean()), people.rate(rejected, genuine)
    return found


def best_of(claims: Claims, scores: Array) -> System:
    return System(claims, scores[claims.probes, claims.enrolments[:, None]].max(axis=1))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("bundles", type=Path, nargs="+")
    args = parser.parse_args()
    data = read_data(args.data)
    on_dev, on_eval = peer_scores(data.protocol().dev), peer_scores(data.protocol().eval)
    for path in args.bundles:
        ours = evaluate(Bundle.read(path), data, None)
        assert ours.dev
        attempts = best_of(ours.attempts.claims, on_eval)
        theirs = figures(best_of(ours.dev.claims, on_dev), best_of(ours.captures.claims, on_eval), attempts)
        print(f"{path.name:26}{'ours, %':>26}{'face_recognition, %':>26}{'difference':>26}")
        for name, (value, draws) in figures(ours.dev.first, ours.captures.first, ours.attempts.best).items():
            cells = (value, draws), theirs[name], (value - theirs[name][0], draws - theirs[name][1])
            texts = ("{:.2f} ({:.2f} to {:.2f})".format(100 * v, *interval(100 * d)) for v, d in cells)
            print(f"{name:26}", *(f"{text:>25}" for text in texts))
    let_in = (attempts.impostor >= -FaceRecognition.TOLERANCE).mean()
    print(f"face_recognition's own tolerance lets in {let_in:.1%} of the impostor attempts")


if __name__ == "__main__":
    main()
