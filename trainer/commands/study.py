"""facelatch study"""

import argparse
from dataclasses import astuple, fields
from pathlib import Path

from trainer.cluster import on_cluster
from trainer.commands.options import (
    add_claims_option,
    add_config_option,
    add_data_options,
    add_detector_option,
    note_sampling,
    read_detector,
)
from trainer.data.read import read_data
from trainer.evaluation.experiments import Gain
from trainer.evaluation.replication import run_study, study_cards
from trainer.report.csv_files import list_skipped, write_csv
from trainer.report.page import write_page
from trainer.report.score_files import write_bob_scores
from trainer.report.study_report import study_page
from trainer.settings import load_settings


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--out", required=True, type=Path, metavar="DIR")
    add_data_options(parser, "only this one; default: all")
    add_detector_option(parser, "cascade")
    add_config_option(parser)
    add_claims_option(parser)


def run(args: argparse.Namespace) -> int:
    settings = load_settings(args.config)
    data = read_data(args.data, settings.seed, args.images)
    protocols = [data.protocol_name(args.protocol)] if args.protocol else list(data.protocols)
    cards, yunet = study_cards(settings), read_detector(args.detector)
    with on_cluster(args.scheduler):
        study = run_study(data, protocols, cards, yunet, settings, args.out, args.most_impostors)
    note_sampling(min(by_system["gmm"].eval.claims.impostor_share for by_system in study.results.values()))
    list_skipped(args.out, study.skipped)
    rows = []
    print(f"{'HTER, %':16}", *(f"{protocol:>7}" for protocol in protocols))
    for system in study.cards:
        results = {protocol: study.results[protocol][system] for protocol in protocols}
        print(f"{system:16}", *(f"{100 * result.hter.hter:7.2f}" for result in results.values()))
        for protocol, result in results.items():
            rows.append((system, protocol, round(100 * result.hter.hter, 3), round(100 * result.hter.ci95, 3)))
            write_bob_scores(args.out / "scores" / system / protocol, {"dev": result.dev, "eval": result.eval})
    write_csv(args.out / "hter.csv", ("system", "protocol", "hter", "ci95"), rows)
    for group, name in (("eval", "reliability.csv"), ("dev", "reliability-dev.csv")):
        gains = (astuple(gain) for each in study.reliability.get(group, {}).values() for gain in each.gains)
        write_csv(args.out / name, [field.name for field in fields(Gain)], gains)
    write_page(args.out / "report.html", study_page(study))
    print(f"wrote {args.out / 'report.html'}")
    return 0
