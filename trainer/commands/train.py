"""facelatch train"""

import argparse
from collections.abc import Sequence
from pathlib import Path

import msgspec

from edge.errors import DataError
from export.bundle import Models
from export.embeddings import Embedding, read_embedding
from trainer.calibration import calibrate
from trainer.cluster import on_cluster
from trainer.commands.options import add_config_option, add_data_options, add_detector_option, read_detector, share
from trainer.experts import DEFAULT_EXPERTS, expert_card, is_fused
from trainer.runs import Recipe, write_run
from trainer.settings import load_settings
from trainer.sheets import list_skipped
from trainer.training import require_calibration_people, train_models
from trainer.world import feature_cache


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", nargs="+", type=Path, metavar="DATA")
    parser.add_argument("--out", required=True, type=Path, metavar="RUN")
    parser.add_argument("--experts", metavar="a,b", help=f"default: {','.join(DEFAULT_EXPERTS)}, and any embedding")
    parser.add_argument("--embedding", metavar="FILE|sface", help="dlib's ResNet file, or an ONNX file with a card")
    parser.add_argument("--false-accept", type=share, metavar="SHARE", help="per attempt; default: 0.1%%")
    add_data_options(parser)
    add_detector_option(parser, "cascade")
    add_config_option(parser)


def run(args: argparse.Namespace) -> int:
    settings = load_settings(args.config)
    settings = msgspec.structs.replace(settings, false_accept=args.false_accept or settings.false_accept)
    data = tuple(dict.fromkeys(str(path.resolve()) for path in args.data))
    recipe = Recipe(data, settings, args.protocol, args.images and str(args.images.resolve()))
    experts = args.experts.lower().replace(",", " ").split() if args.experts else list(DEFAULT_EXPERTS)
    embedding = read_embedding(args.embedding) if args.embedding else None
    with on_cluster(args.scheduler):
        models = train(
            recipe, [*experts, *["embedding"] * bool(embedding)], args.out, read_detector(args.detector), embedding
        )
    assert models.calibration
    print(
        f"trained {', '.join(models.experts)} on {models.origin.world_photos} photos "
        f"of {models.origin.world_people} people"
    )
    print(models.calibration.describe())
    print(f"next: facelatch export {args.out} --out site.bundle")
    return 0


def train(
    recipe: Recipe, experts: Sequence[str], out: Path, yunet: bytes | None = None, embedding: Embedding | None = None
) -> Models:
    settings = recipe.settings
    cards = {name: expert_card(name, settings) for name in experts}
    if not cards or ("embedding" in cards and not embedding):
        raise DataError("--experts needs at least one name, and the embedding expert needs --embedding FILE")
    if is_fused(cards) and settings.reliability != "calibrated":
        raise DataError(f"the reliability {settings.reliability} is for one of the papers' experts by itself")
    sets, protocol = recipe.read()
    require_calibration_people(protocol, settings)
    with feature_cache(out) as cache:
        models, skipped = train_models(sets, protocol.world, cards, yunet, embedding, settings, cache)
    models, skipped_dev = calibrate(models, protocol.dev, settings)
    list_skipped(out, skipped | skipped_dev)
    write_run(out, models, recipe)
    return models
