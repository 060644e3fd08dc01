"""facelatch train"""

import argparse
from collections.abc import Sequence
from pathlib import Path

import msgspec

from edge.errors import DataError
from export import hub
from export.assembly import Models
from export.embeddings import SFACE, Embedding, read_embedding
from trainer.calibration.calibrate import calibrate
from trainer.cluster import on_cluster
from trainer.commands.options import add_config_option, add_data_options, add_detector_option, read_detector, share
from trainer.models.expert_training import RECOMMENDED_EXPERTS, STARTER_EXPERTS, expert_card, is_fused
from trainer.models.world import feature_cache
from trainer.pipeline import require_calibration_people, train_models
from trainer.progress import note
from trainer.report.csv_files import list_skipped
from trainer.runs import Recipe, write_run
from trainer.settings import load_settings


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", nargs="+", type=Path, metavar="DATA")
    parser.add_argument("--out", required=True, type=Path, metavar="RUN")
    parser.epilog = (
        "With none of --experts, --embedding and --detector, it trains the recommended kind, YuNet and SFace, if those "
        "are in --models or were fetched by facelatch setup. Otherwise it trains the weak starter kind."
    )
    parser.add_argument("--models", type=Path, metavar="DIR", help="holds YuNet and SFace under their published names")
    parser.add_argument("--experts", metavar="a,b", help="default: sface, or else gradients and any embedding")
    parser.add_argument("--embedding", metavar="FILE|sface", help="dlib's ResNet file, or an ONNX file with a card")
    parser.add_argument("--false-accept", type=share, metavar="SHARE", help="per attempt; default: 0.1%%")
    add_data_options(parser)
    add_detector_option(parser, None)
    add_config_option(parser)


def run(args: argparse.Namespace) -> int:
    settings = load_settings(args.config)
    settings = msgspec.structs.replace(settings, false_accept=args.false_accept or settings.false_accept)
    data = tuple(dict.fromkeys(str(path.resolve()) for path in args.data))
    recipe = Recipe(data, settings, args.protocol, args.images and str(args.images.resolve()))
    experts, yunet, embedding = _chosen_models(args)
    with on_cluster(args.scheduler):
        models = train(recipe, experts, args.out, yunet, embedding)
    assert models.calibration
    print(
        f"trained {_kind(models)} ({', '.join(models.experts)}, with {'YuNet' if yunet else 'the cascade'}) "
        f"on {models.origin.world_photos} photos of {models.origin.world_people} people"
    )
    print(models.calibration.describe())
    if not (embedding or args.experts):
        note("the starter kind is weak: the recommended one needs --models DIR, or facelatch setup first")
    print(f"next: facelatch export {args.out} --out site.bundle")
    return 0


def _chosen_models(args: argparse.Namespace) -> tuple[list[str], bytes | None, Embedding | None]:
    experts = args.experts.lower().replace(",", " ").split() if args.experts else []
    source = args.embedding or ("sface" if "sface" in experts else None)
    chosen = args.experts or args.embedding or args.detector
    if not chosen and (args.models or all(hub.at_hand(each, None) for each in (hub.YUNET, hub.SFACE))):
        source = "sface"
    embedding = read_embedding(source, args.models) if source else None
    is_sface = embedding is not None and embedding.card == SFACE
    if not args.experts:
        experts = list(RECOMMENDED_EXPERTS if is_sface else STARTER_EXPERTS)
    if "sface" in experts and not is_sface:
        raise DataError(f"the sface expert needs SFace, and --embedding gives {source}")
    if embedding and not {"sface", "embedding"} & set(experts):
        experts.append("sface" if is_sface else "embedding")
    detector = args.detector or ("yunet" if is_sface else "cascade")
    return experts, hub.obtain(hub.YUNET, args.models) if detector == "yunet" else read_detector(detector), embedding


def _kind(models: Models) -> str:
    if tuple(models.experts) == RECOMMENDED_EXPERTS and models.yunet:
        return "the recommended kind"
    return "the starter kind" if tuple(models.experts) == STARTER_EXPERTS else "a kind of your choice"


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
