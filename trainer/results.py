"""Writes the scores of trials."""

from pathlib import Path

import numpy as np

from edge.files import write_atomically
from edge.matching.policy import Outcome, stands
from trainer.evaluation import Evaluation
from trainer.experiments import System
from trainer.sheets import write_csv


def write_scores(path: Path, evaluation: Evaluation) -> None:
    """Each probe as the first capture of an attempt."""
    trials, judged, summary = evaluation.scored.trials, evaluation.captures, evaluation.summary
    scores, reliabilities = judged.verdicts.scores[:, 0], judged.verdicts.reliabilities[:, 0]
    decided = np.where(scores >= summary.threshold, Outcome.ACCEPT, Outcome.REJECT)
    outcomes = np.where(stands(judged.verdicts, summary.t_r)[:, 0], decided, Outcome.RECAPTURE)
    columns = judged.claims.probes[:, 0], judged.claims.enrolments, scores, reliabilities, outcomes
    rows = (
        (trials.probes[probe].name, trials.enrolments[claim].subject, trials.probes[probe].subject, *rest)
        for probe, claim, *rest in zip(*(column.tolist() for column in columns), strict=True)
    )
    write_csv(path, ("probe", "claimed", "subject", "score", "reliability", "outcome"), rows)


def write_bob_scores(folder: Path, groups: dict[str, System]) -> None:
    """The two columns of `bob.measure.load.split`. A probe that has no score gets less than the lowest."""
    lowest = min(each.scores.min(initial=0, where=np.isfinite(each.scores)) for each in groups.values()) - 1
    for group, system in groups.items():
        trials = zip(system.claims.genuine.tolist(), np.maximum(system.scores, lowest).tolist(), strict=True)
        lines = "".join(f"{1 if genuine else -1} {score:.8g}\n" for genuine, score in trials)
        write_atomically(folder / f"scores-{group}", lines.encode())
