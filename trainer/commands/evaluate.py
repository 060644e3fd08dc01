"""facelatch evaluate"""

import argparse
from dataclasses import replace
from datetime import date
from pathlib import Path

import msgspec

from edge.bundle.reader import STARTER, Bundle
from edge.files import write_atomically
from edge.matching.decision_model import DecisionModel
from trainer.cluster import on_cluster
from trainer.commands.options import add_claims_option, add_data_options, note_sampling
from trainer.data.groups import with_groups
from trainer.evaluation.bundle_errors import Summary, evaluate
from trainer.evaluation.comparison import Contender, Label, compare
from trainer.evaluation.conclusion import conclusion
from trainer.evaluation.unseen import unseen_by
from trainer.report.bundle_report import evaluation_page
from trainer.report.csv_files import list_skipped
from trainer.report.page import span, write_page
from trainer.report.score_files import write_bob_scores, write_scores


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--bundle", type=Path, metavar="FILE", help="default: the starter models")
    parser.add_argument("--against", type=Path, metavar="FILE", help="another bundle, to compare on the same attempts")
    parser.add_argument(
        "--groups", type=Path, metavar="CSV", help="a row for each person, and a column for each kind of group"
    )
    add_data_options(parser)
    add_claims_option(parser)
    parser.add_argument("--out", required=True, type=Path, metavar="DIR")


def run(args: argparse.Namespace) -> int:
    bundle, old = Bundle.read(args.bundle), Bundle.read(args.against) if args.against else None
    label = Label.of(bundle, args.bundle or STARTER)
    data, notes = unseen_by([bundle, old] if old else [bundle], args.data, args.images, args.protocol)
    if args.groups:
        protocol = data.protocol()
        grouped, lacking = with_groups(protocol.eval, args.groups)
        data, notes = replace(data, protocols={data.protocol_name(): replace(protocol, eval=grouped)}), notes + lacking
    args.out.mkdir(parents=True, exist_ok=True)
    comparison = None
    with on_cluster(args.scheduler):
        evaluation = evaluate(bundle, data, args.protocol, args.most_impostors)
        if old:
            rival = Contender.scored_on(evaluation.scored, old, Label.of(old, args.against))
            comparison = compare(Contender(label, DecisionModel(bundle), evaluation.scored), rival)
    summary = evaluation.summary
    note_sampling(summary.impostor_share)
    list_skipped(args.out, evaluation.scored.skipped)
    write_scores(args.out / "scores.csv", evaluation)
    dev = {"dev": evaluation.dev.first} if evaluation.dev else {}
    write_bob_scores(args.out, dev | {"eval": evaluation.captures.first})
    write_page(args.out / "report.html", evaluation_page(evaluation, bundle, label.file, notes, comparison))
    fields = {"bundle_file": label.file, **msgspec.to_builtins(summary), "against": comparison}
    fields |= {"date": date.today(), "conclusion": conclusion(summary), "notes": notes}
    write_atomically(args.out / "summary.json", msgspec.json.format(msgspec.json.encode(fields)))
    _print_summary(label, summary)
    print(*notes, *conclusion(summary), sep="\n")
    if comparison:
        print(comparison.describe())
    print(f"wrote {args.out / 'report.html'}")
    return 0


def _print_summary(label: Label, summary: Summary) -> None:
    accepts, rejects = summary.errors.false_accepts, summary.errors.false_rejects
    print(f"{label} on {summary.data}, {summary.people} people")
    print(f"per attempt: {accepts.rate:.3%} false accepts, {rejects.rate:.1%} false rejects")
    print(f"95% intervals, by people: {span(accepts.by_people, 3)}% and {span(rejects.by_people)}%")
    if summary.equal_error:
        print(f"one capture, at dev's equal-error threshold: HTER {summary.equal_error.hter:.1%}")
