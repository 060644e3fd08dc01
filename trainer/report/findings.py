"""Tests each conclusion of the two papers against a study's results."""

import numpy as np

from trainer.evaluation.experiments import Gain
from trainer.evaluation.replication import Study
from trainer.metrics import interval
from trainer.report.page import Cell, Table, percent, span

# (The claim, the system that it says is better, the other one, the protocols that it speaks of.)
_COMPARISONS = (
    ("Colour improves eigenfaces", "pca-hsv", "pca-gray", ("Mc", "P")),
    ("A network beats the parts GMM", "pairwise-gray", "gmm", ("Mc", "P")),
    ("A colour network beats colour eigenfaces", "both-hsv", "pca-hsv", ("Mc", "P")),
    ("Local colour helps when conditions match", "local-hsv", "local-gray", ("Mc", "G")),
    ("Colour at both levels is best when they match", "both-hsv", "local-hsv", ("Mc",)),
    ("Local colour beats global colour", "local-hsv", "global-hsv", ("Mc", "P")),
    ("Global colour harms when conditions differ", "local-gray", "global-hsv", ("Ud", "Ua")),
    ("Grey alone is best over mixed conditions", "local-gray", "local-hsv", ("P",)),
    ("Open question: XYZ helps when the light changes", "both-xyz", "both-hsv", ("Ud", "Ua")),
    ("Open question: Lab helps when the light changes", "both-lab", "both-hsv", ("Ud", "Ua")),
    ("Open question: two spaces beat one", "both-hsv+lab", "both-hsv", ("Ud", "Ua")),
)


def network_findings(study: Study) -> Table:
    named_like_banca = any(name in study.results for *_, names in _COMPARISONS for name in names)
    rows = []
    for claim, better, worse, protocols in _COMPARISONS:
        for protocol in protocols if named_like_banca else study.results:
            results = study.results.get(protocol, {})
            if better in results and worse in results:
                low, high = interval(results[worse].draws - results[better].draws)
                gain = Cell(percent(results[worse].hter.hter - results[better].hter.hter), span((low, high)))
                verdict = "holds" if low > 0 else "does not hold" if high < 0 else "not shown"
                rows.append((claim, f"{better} over {worse}", protocol, gain, Cell(verdict, strong=True)))
    return Table("Heusch and Marcel", ("Finding", "Systems", "Protocol", "HTER gained, points", "Here"), rows)


def reliability_findings(by_form: dict[str, list[Gain]]) -> Table:
    at = {(gain.evidence, gain.t_r): gain for gains in by_form.values() for gain in gains}
    fall = max(-np.diff([gain.a_d for gain in gains if gain.n_d >= 0.05]).min(initial=0) for gains in by_form.values())
    peaks = [max(gains, key=lambda gain: gain.pm_d).t_r for gains in by_form.values()]
    highest = {form: max(gain.a_d for gain in gains if gain.n_d >= 0.05) for form, gains in by_form.items()}
    best = max(highest, key=lambda form: highest[form])
    e1, e2, e4 = (at[form, 0.7] for form in ("E1", "E2", "E4"))
    rows = (
        ("Accuracy grows with T_R", f"A_D falls by at most {percent(abs(fall))} points in a step", fall <= 0.005),
        (
            "PM_D peaks near T_R = 0.5",
            f"peaks from {min(peaks)} to {max(peaks)}",
            all(abs(p - 0.5) < 0.16 for p in peaks),
        ),
        ("E1 reaches the highest accuracy", f"{best} does, with A_D {percent(highest[best])}%", best == "E1"),
        ("QM2 keeps more decisions above T_R = 0.6", f"at 0.7, E1 {e1.n_d:.0%} and E2 {e2.n_d:.0%}", e2.n_d > e1.n_d),
        ("QM3 and QM4 keep more decisions", f"at 0.7, E2 {e2.n_d:.0%} and E4 {e4.n_d:.0%}", e4.n_d > e2.n_d),
        (
            "QM3 and QM4 add no accuracy",
            f"at 0.7, errors E2 {e2.error:.1%} and E4 {e4.error:.1%}",
            e4.error > e2.error - 0.005,
        ),
    )
    cells = [(claim, seen, Cell("holds" if holds else "does not hold", strong=True)) for claim, seen, holds in rows]
    return Table("Kryszczuk and Drygajlo (point estimates)", ("Finding", "Measured", "Here"), cells)
