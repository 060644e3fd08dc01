"""facelatch evaluate"""

import argparse
from pathlib import Path

import msgspec

from edge.bundle.reader import STARTER, Bundle
from edge.files import write_atomically
from edge.matching.decision_model import DecisionModel
from trainer.cluster import on_cluster
from trainer.commands.options import add_claims_option, add_data_options, note_sampling
from trainer.data.read import read_data
from trainer.evaluation.bundle_errors import Summary, evaluate
from trainer.evaluation.comparison import DIGITS, Comparison, Contender, Label, compare, held_out_from_both
from trainer.report.bundle_report import evaluation_page
from trainer.report.csv_files import list_skipped
from trainer.report.page import span, write_page
from trainer.report.score_files import write_bob_scores, write_scores


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--bundle", type=Path, metavar="FILE", help="default: the starter models")
    parser.add_argument("--against", type=Path, metavar="FILE", help="another bundle, to compare on the same attempts")
    add_data_options(parser)
    add_claims_option(parser)
    parser.add_argument("--out", required=True, type=Path, metavar="DIR")


def run(args: argparse.Namespace) -> int:
    bundle, old = Bundle.read(args.bundle), Bundle.read(args.against) if args.against else None
    label = Label.of(bundle, args.bundle or STARTER)
    if old:
        data, notes = held_out_from_both(args.data, args.images, bundle, old)
    else:
        data, notes = read_data(args.data, bundle.manifest.origin.seed, args.images), []
    args.out.mkdir(parents=True, exist_ok=True)
    comparison = None
    with on_cluster(args.scheduler):
        evaluation = evaluate(bundle, data, args.protocol, args.most_impostors)
        if old:
            rival = Contender.scored_on(evaluation.scored, old, Label.of(old, args.against))
            comparison = compare(Contender(label, DecisionModel(bundle), evaluation.scored), rival, notes)
    summary = evaluation.summary
    note_sampling(summary.impostor_share)
    list_skipped(args.out, evaluation.scored.skipped)
    write_scores(args.out / "scores.csv", evaluation)
    dev = {"dev": evaluation.dev.first} if evaluation.dev else {}
    write_bob_scores(args.out, dev | {"eval": evaluation.captures.first})
    write_page(args.out / "report.html", evaluation_page(evaluation, bundle, label.file, comparison))
    fields = {"bundle_file": label.file, **msgspec.to_builtins(summary), "against": comparison}
    write_atomically(args.out / "summary.json", msgspec.json.format(msgspec.json.encode(fields)))
    _print_summary(label, summary)
    if comparison:
        _print_comparison(comparison)
    print(f"wrote {args.out / 'report.html'}")
    return 0


def _print_summary(label: Label, summary: Summary) -> None:
    accepts, rejects = summary.errors.false_accepts, summary.errors.false_rejects
    print(f"{label} on {summary.data}, {summary.people} people")
    print(f"per attempt: {accepts.rate:.3%} false accepts, {rejects.rate:.1%} false rejects")
    print(f"95% intervals, by people: {span(accepts.by_people, 3)}% and {span(rejects.by_people)}%")
    if summary.equal_error:
        print(f"one capture, at dev's equal-error threshold: HTER {summary.equal_error.hter:.1%}")


def _print_comparison(comparison: Comparison) -> None:
    print(f"against {comparison.old}, on the same attempts:")
    for measure, each in comparison.differences.items():
        digits = DIGITS[measure]
        print(
            f"  {measure.replace('_', ' ')}: {each.new.rate:.{digits}%} against {each.old.rate:.{digits}%}, "
            f"{100 * each.difference:+.{digits}f} points ({span(each.by_people, digits)}): {each.verdict}"
        )
    for line in comparison.notes:
        print(f"  {line}")
    print(f"verdict: {comparison.verdict}. {comparison.sentence}")
