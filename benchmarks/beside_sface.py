"""What another bundle's score would add to the recommended one's, among relatives, across ages and for regulars."""

import argparse
import csv
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.accuracy import score
from edge.arrays import Array
from edge.bundle.reader import Bundle
from edge.matching.decision_model import scoring_of
from trainer.calibration.claims import allowed_claims
from trainer.data.model import Trials, by_subject, trials_of
from trainer.data.read import read_data
from trainer.metrics import threshold_at

_SHARES = (0, 0.15, 0.3, 0.5, 1)  # of the other bundle in the score
_FALSE_ACCEPTS = {"families": 0.005, "ages": 0.001, "regulars": 0.001}
_MOST_PHOTOS = {"families": 3, "ages": 20, "regulars": 20}


def _trials(folder: Path) -> Trials:
    """Of the `dev` half, which is every second family or person. Each enrols from one photo."""
    people = by_subject(read_data(folder).protocol().photos)
    half = sorted({each.subject.split("-")[0] for each in people})[::2]
    photos = [
        photo
        for person in people
        if person.subject.split("-")[0] in half
        for photo in sorted(person.photos, key=lambda each: each.name)[: _MOST_PHOTOS[folder.name]]
    ]
    trials = trials_of(photos).from_one_photo()
    enrolled = {each.photos[0] for each in trials.enrolments}
    return replace(trials, probes=[each for each in photos if each not in enrolled])


def _impostors(folder: Path, trials: Trials, genuine: Array) -> Array:
    """Where a set names relatives, only those, in a photo that was not cut from the enrolment's picture."""
    if not (folder / "relatives.csv").exists():
        return np.asarray(~genuine & allowed_claims(trials, trials.probes))
    with (folder / "relatives.csv").open() as file:
        kin = {frozenset((row["person"], row["relative"])) for row in csv.DictReader(file)}
    return np.array(
        [
            [
                frozenset((probe.subject, each.subject)) in kin and probe.path.name != each.photos[0].path.name
                for each in trials.enrolments
            ]
            for probe in trials.probes
        ]
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds the sets families, ages and regulars")
    parser.add_argument("bundles", type=Path, nargs=2, metavar="BUNDLE", help="the recommended one, and the other")
    args = parser.parse_args()
    print(f"false rejects of one capture in percent, with the other bundle's share at {_SHARES}")
    for name, false_accepts in _FALSE_ACCEPTS.items():
        trials, standard = _trials(args.data / name), []
        genuine = np.array([[probe.subject == each.subject for each in trials.enrolments] for probe in trials.probes])
        for bundle in map(Bundle.read, args.bundles):
            scored = score(bundle, trials)
            raw = scoring_of(bundle).raw_scores(scored.scores[:-1], scored.quality[:-1])
            standard.append((raw - np.nanmean(raw[~genuine])) / np.nanstd(raw[~genuine]))
        known, impostors = ~np.isnan(standard).any(axis=0), _impostors(args.data / name, trials, genuine)
        fused = [(1 - share) * standard[0] + share * standard[1] for share in _SHARES]
        rejects = [
            np.mean(each[genuine & known] < threshold_at(each[impostors & known], false_accepts)) for each in fused
        ]
        print(
            f"{name}, {np.sum(genuine & known)} genuine captures, at {false_accepts:.1%} false accepts:",
            *(f"{100 * each:.1f}" for each in rejects),
            flush=True,
        )


if __name__ == "__main__":
    main()
