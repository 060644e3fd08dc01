"""What an evaluation shows about the bundle's target, in words for somebody who has to sign for it."""

from edge.bundle.manifest import people_to_show
from trainer.calibration.usability import POOR
from trainer.evaluation.bundle_errors import Rate, Summary


def conclusion(summary: Summary) -> list[str]:
    """Its first sentence is the verdict."""
    rejects = summary.errors.false_rejects
    sentences = _on_strangers(summary.errors.false_accepts, summary.target)
    sentences.append(
        f"The right people were turned away at {rejects.count:,} of {rejects.of:,} attempts ({rejects.rate:.1%})."
    )
    if rejects.rate > POOR:
        sentences.append("That is too often for a door.")
    for column in summary.groups:
        above = [
            name for name, errors in summary.breakdown[column].items() if errors.false_accepts.rate > summary.target
        ]
        if above:
            sentences.append(f"By {column}, false accepts are above the target within: {', '.join(above)}.")
    return sentences


def _on_strangers(accepts: Rate, target: float) -> list[str]:
    (low, high), named = accepts.by_people, f"The target of {100 * target:g}% false accepts"
    seen = (
        f"Strangers were let in at {accepts.count:,} of {accepts.of:,} attempts ({accepts.rate:.3%}), "
        f"and among people like these the true rate is at most {high:.3%}."
    )
    if high <= target:
        return [f"{named} is met.", seen]
    if low > target:
        return [f"{named} is missed.", seen]
    if accepts.rate > target:
        return [f"{named} was missed here, though that may be chance.", seen]
    needed = f"Showing the target takes at least {people_to_show(target)} people, and more where any stranger gets in."
    return [f"{named} was not exceeded, but these people are too few to show that it is met.", seen, needed]
