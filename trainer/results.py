"""Writes the scores of trials."""

from pathlib import Path

import numpy as np

from edge.matching.policy import Outcome, stands
from trainer.evaluation import Evaluation
from trainer.sheets import write_csv


def write_scores(path: Path, evaluation: Evaluation) -> None:
    """Each probe as the first capture of an attempt."""
    trials, judged, summary = evaluation.scored.trials, evaluation.captures, evaluation.summary
    scores, reliabilities = judged.scores[:, 0], judged.reliabilities[:, 0]
    decided = np.where(scores >= summary.threshold, Outcome.ACCEPT, Outcome.REJECT)
    outcomes = np.where(stands(reliabilities, summary.t_r), decided, Outcome.RECAPTURE)
    columns = judged.claims.probes[:, 0], judged.claims.enrolments, scores, reliabilities, outcomes
    rows = (
        (trials.probes[probe].name, trials.enrolments[claim].subject, trials.probes[probe].subject, *rest)
        for probe, claim, *rest in zip(*(column.tolist() for column in columns), strict=True)
    )
    write_csv(path, ("probe", "claimed", "subject", "score", "reliability", "outcome"), rows)
