"""Whether a calibrated bundle is of any use at a door, and if not, why."""

from collections import Counter

import numpy as np

from edge.arrays import Array
from edge.bundle.manifest import NetworkCard
from export.assembly import Models
from trainer.calibration.claims import Claims, Scored
from trainer.models.expert_training import is_fused

UNUSABLE, POOR = 0.5, 0.1  # shares of genuine attempts that are turned away
_SMALL_WORLD = 50  # people


def is_unusable(models: Models) -> bool:
    """A paper's system by itself is for experiments, whatever its errors."""
    assert models.calibration
    return is_fused(models.experts) and models.calibration.chosen.false_rejects > UNUSABLE


def cause_of_rejects(scored: Scored, attempts: Claims, standing: Array, threshold: float, models: Models) -> str:
    """With its remedy. `standing` holds the scores on which each attempt could be accepted."""
    best = standing.max(axis=1)
    genuine, impostor = best[attempts.genuine], np.where(attempts.genuine, -np.inf, best)
    rejected = int(np.count_nonzero(genuine < threshold))
    if np.count_nonzero(np.isinf(genuine)) > rejected / 2:
        reasons = Counter(map(str, scored.skipped.values())).most_common(1)
        return f"most of those have no usable photo{f' ({reasons[0][0]})' if reasons else ''}: see skipped.csv"
    closest, names = impostor.argmax(), sorted(scored.trials.people)
    pair = {attempts.visitor[closest], attempts.claimed[closest]}
    others = impostor[~(np.isin(attempts.visitor, list(pair)) & np.isin(attempts.claimed, list(pair)))]
    if np.count_nonzero((genuine < threshold) & (genuine > others.max(initial=-np.inf))) > rejected / 2 and (
        impostor[closest] >= np.median(genuine)
    ):
        one, other = sorted(names[each] for each in pair)
        return f"the threshold has to keep {one} and {other} apart: if they are one person or twins, leave one out"
    if not any(isinstance(card, NetworkCard) for card in models.experts.values()):
        return "these experts know a face only within one sitting: give --models DIR, which has SFace"
    world = models.origin.world_people
    few = f", and world has only {world} people to learn from" if world < _SMALL_WORLD else ""
    return (
        f"strangers here score nearly as high as a person's own photos, as children and photos years apart do{few}: "
        "use facelatch calibrate, which keeps the shipped models, or take newer photos"
    )
