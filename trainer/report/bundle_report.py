"""The report of one bundle."""

from collections.abc import Sequence
from datetime import date

from edge.bundle.manifest import TreeCard
from edge.bundle.reader import Bundle
from edge.bundle.terms import parts_by_terms
from trainer.evaluation.bundle_errors import Evaluation, Rate, Summary
from trainer.evaluation.comparison import DIGITS, Comparison
from trainer.evaluation.conclusion import conclusion
from trainer.metrics import error_against_discards, mix_weights
from trainer.report import plots
from trainer.report.page import Cell, Figure, Page, Section, Table, percent, span
from trainer.report.study_report import CAVEAT


def evaluation_page(
    evaluation: Evaluation, bundle: Bundle, file: str, notes: Sequence[str], comparison: Comparison | None = None
) -> Page:
    summary, manifest = evaluation.summary, bundle.manifest
    lead = (
        f"Measured on {date.today().isoformat()}, on {len(set(evaluation.scored.trials.photos)):,} photos of "
        f"{summary.people} people from {summary.data}, under protocol {summary.protocol}. {' '.join(notes)} "
        f"Bundle {bundle.name} is {', '.join(manifest.experts)} with the {manifest.detector} detector, made from "
        f"{', '.join(manifest.origin.data)}. An attempt is up to three captures. Intervals are 95%, from resampling "
        f"people, and allow for one more person, or pair of people, unlike any who were seen. {CAVEAT}"
    )
    if summary.impostor_share < 1:
        lead += f" The impostors' claims are a seeded sample of {summary.impostor_share:.0%}."
    sections = [
        _at_the_door(summary, bundle),
        *([_breakdown(summary)] if summary.breakdown else []),
        _choosing(summary),
        _trust(summary),
        _scores(evaluation),
        _models(bundle),
    ]
    if comparison:
        sections.insert(0, _against(comparison))
    return Page(f"{file} on {summary.data}", lead, sections, conclusion(summary))


def _against(comparison: Comparison) -> Section:
    rows = []
    for measure, difference in comparison.differences.items():
        digits = DIGITS[measure]
        change = Cell(f"{100 * difference.difference:+z.{digits}f}", span(difference.by_people, digits), True)
        new, old = (_rate(each, digits, counted=False) for each in (difference.new, difference.old))
        rows.append((measure.replace("_", " ").capitalize(), new, old, change, Cell(difference.verdict, strong=True)))
    text = (
        f"{comparison.sentence} Both bundles judged the same attempts, each with its own threshold and T_R. A "
        "difference is shown when its paired interval leaves out zero. Errors decide the verdict, and recaptures only "
        f"where the errors show no difference. {' '.join(comparison.notes)}"
    )
    header = ("Per attempt", str(comparison.new), str(comparison.old), "Difference, points", "Verdict")
    return Section(f"Against {comparison.old}: {comparison.verdict}", text, [Table("Both bundles", header, rows)])


def _rate(rate: Rate, digits: int, counted: bool = True) -> Cell:
    if not rate.of:
        return Cell("none", "no such attempts")
    count = f"; {rate.count:,} of {rate.of:,}" if counted else ""
    return Cell(f"{percent(rate.rate, digits)}%", span(rate.by_people, digits) + count, True)


def _at_the_door(summary: Summary, bundle: Bundle) -> Section:
    assert bundle.manifest.calibration
    far_bound = bundle.manifest.calibration.far_bound
    rows: list[tuple[str, str | Cell]] = [
        ("Impostors let in, per attempt", _rate(summary.errors.false_accepts, 3)),
        ("The bundle's target", Cell(f"{100 * far_bound.target:g}%", f"calibrated on {far_bound.people} people")),
        ("Genuine people turned away, per attempt", _rate(summary.errors.false_rejects, 1)),
        ("Captures in a genuine attempt", f"{summary.errors.captures:.2f}"),
    ]
    rows += [
        (f"Turned away with the threshold put on eval at {far} false accepts", _rate(rate, 1))
        for far, rate in summary.false_rejects_at.items()
    ]
    if hter := summary.equal_error:
        rows.append(
            ("HTER of one capture, at dev's equal-error threshold", Cell(f"{hter.hter:.2%}", span(hter.by_people, 2)))
        )
    rows += [
        (f"Pupil error, {name}", Cell(f"{error:.1%}", "of the eye distance"))
        for name, error in summary.pupil_error.items()
    ]
    caption = f"With the bundle's threshold {summary.threshold:.3g} and T_R {summary.t_r:.2f}"
    return Section("At the door", tables=[Table(caption, ("Measure", "Result"), rows)])


def _breakdown(summary: Summary) -> Section:
    header = ("False accepts", "False rejects", "Asked again", "Captures", "Flag")
    tables = []
    for column, values in summary.breakdown.items():
        rows = [
            (
                value,
                _rate(e.false_accepts, 3),
                _rate(e.false_rejects, 1),
                percent(e.recaptures.rate) + "%",
                f"{e.captures:.2f}",
                Cell("above the target", strong=True) if e.false_accepts.rate > summary.target else "",
            )
            for value, e in values.items()
        ]
        tables.append(Table(f"By {column}", (column, *header), rows))
    text = "An attempt is counted under its first capture."
    if summary.groups:
        text += f" By {' and by '.join(summary.groups)}, false accepts are counted among people of the same group."
    return Section("Where it errs", text, tables)


def _share_removed(share: float | None) -> str:
    return "no errors" if share is None else f"{share:z.0%}"


def _trust(summary: Summary) -> Section:
    trusts = {"the bundle's threshold": summary.reliability}
    if summary.reliability_at_equal_error:
        trusts["dev's equal-error threshold"] = summary.reliability_at_equal_error
    rows = [("Expected calibration error", *(f"{each.calibration_error:.4f}" for each in trusts.values()))]
    for share in summary.reliability.errors_removed:
        rows.append(
            (
                f"Errors removed with the least reliable {share}",
                *(_share_removed(each.errors_removed[share]) for each in trusts.values()),
            )
        )
    for field, label in (("log_loss", "Log loss"), ("discard_area", "Mean error against discards")):
        for name in summary.reliability.forecasts:
            found = (each.forecasts.get(name) for each in trusts.values())
            rows.append((f"{label}: {name}", *(f"{getattr(each, field):z.4f}" if each else "" for each in found)))
    said, right, _ = zip(*summary.reliability.bins, strict=True)
    plot = plots.lines({"measured": (said, right), "ideal": ([0, 1], [0, 1])}, "R", "share that was right", "o")
    text = (
        "A calibrated R is the chance that the decision is right, were genuine people and impostors equally common. "
        "The papers' forms of R only rank decisions. Captures too poor to stand are held at 0.5 or below, right or not."
    )
    table = Table("One capture", ("Measure", *(f"At {name}" for name in trusts)), rows)
    return Section("Can R be believed?", text, [table], [Figure("R against what happened, in ten bins.", plot)])


def _choosing(summary: Summary) -> Section:
    rows = [
        (
            Cell(f"{each.t_r:g}", "the bundle's" if each.t_r == summary.t_r else "", each.t_r == summary.t_r),
            *(percent(each.recaptures), percent(each.false_rejects), percent(each.false_accepts, 3)),
        )
        for each in summary.trade_off
    ]
    recaptures = [100 * each.recaptures for each in summary.trade_off]
    chosen = next(each for each in summary.trade_off if each.t_r == summary.t_r)
    figures = []
    for field in ("false_rejects", "false_accepts"):
        if not any(getattr(each, field) for each in summary.trade_off):
            continue
        name = field.replace("_", " ")
        curve = {name: (recaptures, [100 * getattr(each, field) for each in summary.trade_off])}
        mark = 100 * chosen.recaptures, 100 * getattr(chosen, field)
        plot = plots.lines(curve, "genuine captures asked for again, %", f"{name} per attempt, %", "o", mark)
        figures.append(Figure(f"{name.capitalize()} against recaptures, as T_R rises.", plot))
    text = (
        "A higher T_R asks again more often. That gives a genuine person with a poor first capture another try, until "
        "it is so high that three captures in a row fall short. Pick the row whose recaptures your people will "
        "put up with. The threshold was calibrated to meet the false-accept target at any T_R."
    )
    header = ("T_R", "Recaptures, %", "False rejects, %", "False accepts, %")
    return Section("Choosing T_R", text, [Table("Errors per attempt", header, rows)], figures)


def _scores(evaluation: Evaluation) -> Section:
    judged, threshold = evaluation.captures, evaluation.summary.threshold
    systems = {"eval": judged.first} | ({"dev": evaluation.dev.first} if evaluation.dev else {})
    genuine = judged.claims.genuine
    correct = (judged.first.scores >= threshold) == genuine
    discarded, error = 100 * error_against_discards(
        judged.verdicts.reliabilities[:, 0], correct, mix_weights(genuine, 0.5)
    )
    figures = [Figure("Scores on eval, and the bundle's threshold.", plots.histograms(judged.first, threshold))]
    missing = []
    if overlapping := {name: each for name, each in systems.items() if each.genuine.min() <= each.impostor.max()}:
        figures.insert(0, Figure("DET curves of one capture.", plots.det(overlapping)))
    else:
        missing.append("There is no DET curve, since every genuine score is above every impostor's.")
    if correct.all():
        missing.append("No capture was judged wrongly, so there are no errors to discard.")
    else:
        plot = plots.lines({"R": (discarded, error)}, "least reliable discarded, %", "error, %")
        caption = "Error of the decisions that are kept, with genuine and impostor trials weighted equally."
        figures.append(Figure(caption, plot))
    return Section("Scores", " ".join(missing), figures=figures)


def _models(bundle: Bundle) -> Section:
    figures = [
        Figure(name, plots.network(card.nodes), wide=True)
        for name, card in bundle.manifest.experts.items()
        if isinstance(card, TreeCard) and len(card.nodes) > 1
    ]
    figures.append(Figure("The bundle's average face.", plots.picture(bundle.pack("quality")["average_face"])))
    rows = [(f"{', '.join(parts)}: {terms}",) for terms, parts in parts_by_terms(bundle).items()]
    return Section("Models", tables=[Table("Origin and terms", ("Parts",), rows)], figures=figures)
