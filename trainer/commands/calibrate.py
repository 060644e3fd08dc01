"""facelatch calibrate"""

import argparse
from dataclasses import replace
from pathlib import Path

import msgspec

from edge.bundle.reader import Bundle
from edge.bundle.signing import read_private_key
from edge.errors import DataError
from edge.matching.identification import most_people
from export.archive import write_bundle
from export.hub import SFACE, YUNET, obtain
from export.passive_models import LACKING, minifasnets_at_hand, with_passive_check
from export.setup import add_models_option
from export.variants import recommended_bundle
from trainer.calibration.site import SiteCalibration, calibrate_on_site, score_site
from trainer.calibration.usability import POOR, UNUSABLE
from trainer.cluster import on_cluster
from trainer.commands.options import add_data_options, add_sign_option, share
from trainer.data.model import DataSet, Trials
from trainer.data.read import as_one_site, read_data
from trainer.evaluation.comparison import Comparison, Label, Outcomes, compare_outcomes
from trainer.evaluation.unseen import everybody_untrained
from trainer.progress import note
from trainer.report.csv_files import note_skipped


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", nargs="+", type=Path, metavar="DATA", help="a folder a person, or a people export")
    parser.add_argument("--out", required=True, type=Path, metavar="FILE")
    parser.add_argument("--bundle", type=Path, metavar="FILE", help="to begin with; default: the recommended one")
    parser.add_argument("--false-accept", type=share, metavar="SHARE", help="per attempt; default: the bundle's")
    add_models_option(parser)
    add_sign_option(parser)
    add_data_options(parser)


def run(args: argparse.Namespace) -> int:
    key = read_private_key(args.sign) if args.sign else None
    if args.out.is_dir():
        raise DataError(f"--out takes the bundle's file, and {args.out} is a folder")
    sets = [read_data(path, images=args.images) for path in dict.fromkeys(path.resolve() for path in args.data)]
    start = Bundle.read(args.bundle) if args.bundle else _recommended(args.models)
    if not start.manifest.liveness and (args.models or not args.bundle):
        start = with_passive_check(start, minifasnets_at_hand(args.models))
    before = start.calibration
    target = args.false_accept or before.far_bound.target
    trials, notes = _trials(start, sets, args.protocol)
    with on_cluster(args.scheduler):
        scored = score_site(start, trials, target)
    note_skipped({photo: why for photo, why in scored[0].skipped.items() if not photo.spoilt})
    found = calibrate_on_site(start, scored, target)
    bundle = _naming(found.bundle, sets)
    labels = Label.of(bundle, args.out), Label.of(start, args.bundle or Path("the recommended bundle"))
    comparison = _compared(found, labels, before.threshold, notes)
    after = bundle.calibration
    rejects = comparison.differences["false_rejects"]
    if rejects.new.rate > UNUSABLE >= rejects.old.rate + POOR:
        raise DataError(
            f"to keep these people apart, a bundle would turn away {rejects.new.rate:.0%} of their attempts, so "
            "none is written: look for relatives and for photos in the wrong folder, or pass a looser --false-accept"
        )
    write_bundle(bundle, args.out, key)
    print(f"wrote {args.out}: the threshold is {after.threshold:.2f}, and was {before.threshold:.2f}")
    print(f"cross-validated over {len(trials.people)} people:\n{after.describe()}")
    if after.chosen.false_rejects > POOR:
        print("that is many: a person's photos here differ too much, as over years, or are too poor")
    if (named := most_people(after)) < most_people(before):
        print(f"a doorbell names people among at most {named} with it, where it was {most_people(before)}")
    if not bundle.manifest.liveness:
        print(LACKING)
    print(comparison.describe())
    return 0


def _recommended(models: Path | None) -> Bundle:
    return recommended_bundle(obtain(YUNET, models), obtain(SFACE, models))


def _trials(start: Bundle, sets: list[DataSet], protocol: str | None) -> tuple[Trials, list[str]]:
    chosen = [everybody_untrained(start, each, protocol) for each in sets]
    trials = as_one_site([trials for trials, _ in chosen])
    notes = [line for _, lines in chosen for line in lines]
    for line in notes:
        note(line)
    if set(trials.probes) <= {photo for each in trials.enrolments for photo in each.photos}:
        copies = [replace(probe, spoilt=1) for probe in trials.probes]
        trials = replace(trials, probes=[*trials.probes, *copies], attempts=[*trials.attempts, *zip(copies)])
        return trials, ["Nobody has two photos, so genuine attempts are simulated, and R is kept as it was."]
    return trials, []


def _naming(bundle: Bundle, sets: list[DataSet]) -> Bundle:
    origin = bundle.manifest.origin
    origin = msgspec.structs.replace(origin, data=tuple(dict.fromkeys([*origin.data, *(each.name for each in sets)])))
    return Bundle(msgspec.structs.replace(bundle.manifest, origin=origin), bundle.files)


def _compared(found: SiteCalibration, labels: tuple[Label, Label], threshold: float, notes: list[str]) -> Comparison:
    t_r = found.bundle.calibration.t_r
    doubles = [
        f"{one} and {other} seem to be one person or twins, and are not counted as strangers."
        for one, other in found.doubles
    ]
    new, old = Outcomes.of(found.verdicts, 0, t_r), Outcomes.of(found.verdicts_before, threshold, t_r)
    return compare_outcomes(labels, found.attempts, new, old, [*notes, *doubles])
