"""Writes the scores of trials."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from edge.files import write_atomically
from edge.matching.policy import Outcome, stands
from trainer.evaluation.bundle_errors import Evaluation
from trainer.evaluation.experiments import System
from trainer.report.csv_files import write_csv


def write_scores(path: Path, evaluation: Evaluation) -> None:
    """Each probe as the first capture of an attempt."""
    write_csv(path, ("probe", "claimed", "subject", "score", "reliability", "outcome"), _rows(evaluation))


def _rows(evaluation: Evaluation) -> Iterator[tuple[object, ...]]:
    trials, judged, summary = evaluation.scored.trials, evaluation.captures, evaluation.summary
    scores, reliabilities = judged.verdicts.scores[:, 0], judged.verdicts.reliabilities[:, 0]
    final = stands(judged.verdicts, summary.t_r)[:, 0]
    columns = judged.claims.probes[:, 0], judged.claims.enrolments, scores, reliabilities, final
    for batch in judged.claims.batches:
        for row, column, score, r, decided in zip(*(each[batch].tolist() for each in columns), strict=True):
            probe, outcome = trials.probes[row], Outcome.ACCEPT if score >= summary.threshold else Outcome.REJECT
            yield (
                probe.name,
                trials.enrolments[column].subject,
                probe.subject,
                score,
                r,
                outcome if decided else Outcome.RECAPTURE,
            )


def write_bob_scores(folder: Path, groups: dict[str, System]) -> None:
    """The two columns of `bob.measure.load.split`. A probe that has no score gets less than the lowest."""
    lowest = min(each.scores.min(initial=0, where=np.isfinite(each.scores)) for each in groups.values()) - 1
    for group, system in groups.items():
        write_atomically(folder / f"scores-{group}", _bob_lines(system, lowest))


def _bob_lines(system: System, lowest: float) -> Iterator[bytes]:
    for batch in system.claims.batches:
        trials = zip(
            system.claims.genuine[batch].tolist(), np.maximum(system.scores[batch], lowest).tolist(), strict=True
        )
        yield "".join(f"{1 if genuine else -1} {score:.8g}\n" for genuine, score in trials).encode()
