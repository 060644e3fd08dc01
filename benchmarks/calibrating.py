"""What `calibrate` costs beside the analysis of its photos, and how often its promises hold on other people."""

import argparse
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from edge.bundle.reader import Bundle
from edge.cli.main import main as facelatch
from edge.matching.analyzer import Analyzer
from edge.matching.decision_model import DecisionModel
from edge.matching.policy import settle
from edge.vision.photos import load_reduced
from trainer.calibration.calibrate import standing_scores
from trainer.calibration.claims import Scored
from trainer.calibration.site import calibrate_on_site, score_site
from trainer.calibration.threshold import far_bound_at
from trainer.data.ages import read_ages
from trainer.data.model import Photo, Trials, trials_of
from trainer.data.read import read_data
from trainer.evaluation.unseen import everybody_untrained
from trainer.workers import chunked, in_parallel, loaded

_TARGET, _CHILD = 0.001, 11


def _analyse(photos: Sequence[Photo], bundle: Bundle) -> None:
    for photo in photos:
        loaded(Analyzer, bundle).analyze(load_reduced(photo.path)[0])


def cost(path: Path, data: Path) -> None:
    """Both in this process, on workers that have started."""
    bundle = Bundle.read(path)
    photos = list(set(everybody_untrained(bundle, read_data(data), None)[0].photos))
    list(in_parallel(_analyse, chunked(photos[:64], 4), "starting", bundle))
    began = time.monotonic()
    list(in_parallel(_analyse, chunked(photos, 64), "analysing", bundle))
    analysed = time.monotonic()
    with TemporaryDirectory() as out:
        facelatch(["calibrate", str(data), "--bundle", str(path), "--out", f"{out}/site.bundle"])
    analysis, whole = analysed - began, time.monotonic() - analysed
    print(f"{len(photos)} photos: analysis {analysis:.1f} s, calibrate {whole:.1f} s, {whole / analysis:.2f} times")


def _splits(trials: Trials, size: int, count: int) -> Iterator[tuple[set[str], set[str]]]:
    rng, enrolled = np.random.default_rng(0), sorted({each.subject for each in trials.enrolments})
    for _ in range(count):
        group = set(rng.choice(enrolled, size, replace=False).tolist())
        yield group, trials.people - group


def _errors(bundle: Bundle, scored: Scored) -> tuple[float, float]:
    """Per attempt: false accepts and false rejects."""
    model = DecisionModel(bundle)
    attempts = scored.attempts(model.scoring)
    accepted, _ = settle(attempts.verdicts(model), model.threshold, model.calibration.t_r)
    return float(accepted[~attempts.genuine].mean()), float(1 - accepted[attempts.genuine].mean())


def held_out(name: str, start: Bundle, scored: list[Scored], elsewhere: Scored, size: int, count: int) -> None:
    rows = []
    for group, others in _splits(scored[0].trials, size, count):
        bundle = calibrate_on_site(start, [each.of_people(group) for each in scored], _TARGET).bundle
        calibration, accepts = DecisionModel(bundle).calibration, _errors(bundle, scored[0].of_people(others))[0]
        rows.append((calibration.threshold, calibration.far_bound.bound, accepts, _errors(bundle, elsewhere)[1]))
    thresholds, bounds, rates, rejects = np.array(rows).T
    print(
        f"{name}, {count} groups of {size}: thresholds {thresholds.min():.2f} to {thresholds.max():.2f}; on the others "
        f"the bound held {np.sum(rates <= bounds)} times and the target {np.sum(rates <= _TARGET)}, with at most "
        f"{rates.max():.3%}; webcam's attempts were turned away at most {rejects.max():.1%}",
        flush=True,
    )


def coverage(start: Bundle, scored: Scored, size: int, count: int) -> None:
    """At thresholds so low that errors are common, where a bound that is too tight would show."""
    scoring = DecisionModel(start).scoring
    attempts = scored.attempts(scoring)
    attempts = attempts.among((attempts.probes >= 0).all(axis=1))
    standing, names = standing_scores(scoring, attempts)[0], np.array(sorted(scored.trials.people))
    best = standing.max(axis=1)[~attempts.genuine]
    for rate in (0.1, 0.01, 0.001):
        threshold, held = float(np.quantile(best[np.isfinite(best)], 1 - rate)), 0
        for group, _ in _splits(scored.trials.of_people(set(names[attempts.visitor])), size, count):
            inside = np.isin(names, list(group))
            chosen = inside[attempts.visitor] & inside[attempts.claimed]
            held += far_bound_at(attempts.among(chosen), standing[chosen], threshold, _TARGET, 0).bound >= rate
        print(f"at a true {rate:.1%}, the bound of {size} people held in {held} of {count} groups", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds the sets days, regulars, ages and webcam")
    parser.add_argument("bundle", type=Path)
    parser.add_argument("parts", nargs="*", default=["cost", "promises"], help="default: %(default)s")
    args = parser.parse_args()
    if "cost" in args.parts:
        cost(args.bundle, args.data / "days")
    if "promises" not in args.parts:
        return
    start = Bundle.read(args.bundle)
    aged = (each for group in ("dev", "eval") for each in read_ages(args.data / "ages", group) if each.age <= _CHILD)
    sets = {
        "regulars": (trials_of(read_data(args.data / "regulars").protocol().photos), 8),
        "children": (trials_of(Photo(each.path, str(each.path), each.person) for each in aged), 20),
        "days": (read_data(args.data / "days").protocol().eval, 30),
    }
    webcam = score_site(start, read_data(args.data / "webcam").protocol().eval, _TARGET)[0]
    for name, (trials, size) in sets.items():
        scored = score_site(start, trials, _TARGET)
        held_out(name, start, scored, webcam, size, 20)
    coverage(start, scored[0], 25, 200)


if __name__ == "__main__":
    main()
