"""facelatch evaluate"""

import argparse
from pathlib import Path

import msgspec

from edge.bundle import Bundle
from edge.files import write_atomically
from trainer.cluster import on_cluster
from trainer.commands.options import add_claims_option, add_data_options, note_sampling
from trainer.data.read import read_data
from trainer.evaluation import evaluate
from trainer.report.evaluation import evaluation_page
from trainer.report.page import write_page
from trainer.results import write_bob_scores, write_scores
from trainer.sheets import list_skipped


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--bundle", type=Path, metavar="FILE", help="default: the starter models")
    add_data_options(parser)
    add_claims_option(parser)
    parser.add_argument("--out", required=True, type=Path, metavar="DIR")


def run(args: argparse.Namespace) -> int:
    bundle = Bundle.read(args.bundle)
    data = read_data(args.data, bundle.manifest.origin.seed, args.images)
    args.out.mkdir(parents=True, exist_ok=True)
    with on_cluster(args.scheduler):
        evaluation = evaluate(bundle, data, args.protocol, args.most_impostors)
    summary, errors = evaluation.summary, evaluation.summary.errors
    note_sampling(summary.impostor_share)
    list_skipped(args.out, evaluation.scored.skipped)
    write_scores(args.out / "scores.csv", evaluation)
    dev = {"dev": evaluation.dev.first} if evaluation.dev else {}
    write_bob_scores(args.out, dev | {"eval": evaluation.captures.first})
    write_page(args.out / "report.html", evaluation_page(evaluation, bundle))
    write_atomically(args.out / "summary.json", msgspec.json.format(msgspec.json.encode(summary)))
    print(f"per attempt: {errors.false_accepts.rate:.3%} false accepts, {errors.false_rejects.rate:.1%} false rejects")
    if summary.equal_error:
        print(f"one capture, at dev's equal-error threshold: HTER {summary.equal_error.hter:.1%}")
    print(f"wrote {args.out / 'report.html'}")
    return 0
