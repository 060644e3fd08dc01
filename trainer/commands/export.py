"""facelatch export"""

import argparse
from dataclasses import replace
from pathlib import Path

from edge.bundle.reader import Bundle
from edge.bundle.signing import read_private_key
from edge.bundle.terms import describe_terms
from edge.errors import DataError
from export.archive import write_bundle
from export.assembly import build_bundle
from export.embeddings import read_embedding
from export.hub import SFACE, YUNET, obtain
from export.passive_models import LACKING, minifasnets_at_hand, with_passive_check
from export.setup import add_models_option
from export.variants import recommended_bundle, starter_bundle
from trainer.calibration.calibrate import calibrate
from trainer.calibration.usability import is_unusable
from trainer.commands.options import add_detector_option, add_sign_option, read_detector
from trainer.progress import note
from trainer.runs import read_run


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", metavar="RUN|recommended|starter")
    parser.add_argument("--out", required=True, type=Path, metavar="FILE")
    parser.add_argument("--force", action="store_true", help="even a run that turns most people away")
    add_sign_option(parser)
    add_models_option(parser)
    add_detector_option(parser, None)
    parser.add_argument("--embedding", metavar="FILE", help="with starter: dlib's ResNet file")


def run(args: argparse.Namespace) -> int:
    key = read_private_key(args.sign) if args.sign else None
    if args.source == "recommended":
        if args.detector or args.embedding:
            raise DataError(
                "the recommended bundle is YuNet and SFace: it takes --models, not --detector or --embedding"
            )
        bundle = recommended_bundle(obtain(YUNET, args.models), obtain(SFACE, args.models))
    elif args.source == "starter":
        bundle = starter_bundle(read_detector(args.detector or "cascade"), args.embedding)
    else:
        bundle = _from_run(Path(args.source), args.detector, args.embedding, force=args.force)
    if args.source != "starter" or args.models:
        bundle = with_passive_check(bundle, minifasnets_at_hand(args.models))
    write_bundle(bundle, args.out, key)
    manifest = bundle.manifest
    assert manifest.calibration
    print(f"wrote {args.out}: {', '.join(manifest.experts)}, with the {manifest.detector} detector")
    print(bundle.describe_calibration())
    print(describe_terms(bundle))
    if not manifest.liveness:
        print(LACKING)
    return 0


def _from_run(folder: Path, detector: str | None, embedding: str | None, *, force: bool) -> Bundle:
    models, recipe = read_run(folder)
    if embedding and (not models.embedding or models.embedding.card.sha256 != read_embedding(embedding).card.sha256):
        raise DataError(f"the run was not trained with {embedding}: give --embedding to facelatch train")
    yunet = models.yunet if detector is None else read_detector(detector)
    if yunet != models.yunet:
        note("the run was calibrated with the other detector: calibrating again")
        if missing := [path for path in recipe.data if not Path(path).is_dir()]:
            raise DataError(f"another detector needs the run's data, and {missing[0]} is gone")
        models = calibrate(replace(models, yunet=yunet), recipe.read()[1].dev, recipe.settings).models
    if models.calibration and is_unusable(models) and not force:
        rejects = models.calibration.chosen.false_rejects
        raise DataError(
            f"the run turns away {rejects:.0%} of genuine attempts, and is no use at a door: "
            "add --force to export it for an experiment"
        )
    return build_bundle(models)
