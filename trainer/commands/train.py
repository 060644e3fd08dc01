"""facelatch train"""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec

from edge.bundle.manifest import TRAINED_ON, NetworkCard
from edge.errors import DataError
from export import hub
from export.assembly import Models, build_bundle
from export.embeddings import SFACE, Embedding, read_embedding
from trainer.calibration.calibrate import Calibrated, calibrate
from trainer.calibration.doubles import doubles_across_sets
from trainer.calibration.usability import POOR, is_unusable
from trainer.cluster import on_cluster
from trainer.commands.options import add_config_option, add_data_options, add_detector_option, read_detector, share
from trainer.data.marks import marks_of
from trainer.data.model import Protocol
from trainer.data.turns import read_turns
from trainer.models.expert_training import (
    PAPERS_DOOR,
    RECOMMENDED_EXPERTS,
    STARTER_EXPERTS,
    expert_card,
    is_fused,
    is_papers_door,
)
from trainer.models.world import feature_cache
from trainer.pipeline import require_calibration_people, train_models
from trainer.progress import note
from trainer.report.csv_files import list_skipped
from trainer.runs import Recipe, write_run
from trainer.settings import Settings, load_settings


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", nargs="+", type=Path, metavar="DATA")
    parser.add_argument("--out", required=True, type=Path, metavar="RUN")
    parser.epilog = (
        "With none of --experts, --embedding and --detector, it trains the recommended kind, YuNet and SFace, if those "
        "are in --models or were fetched by facelatch setup. Otherwise it trains the weak starter kind."
    )
    parser.add_argument("--models", type=Path, metavar="DIR", help="holds YuNet and SFace under their published names")
    parser.add_argument(
        "--experts",
        metavar="a,b",
        help="papers for the papers' own door; default: sface, or else gradients and any embedding",
    )
    parser.add_argument("--embedding", metavar="FILE|sface", help="dlib's ResNet file, or an ONNX file with a card")
    parser.add_argument("--false-accept", type=share, metavar="SHARE", help="per attempt; default: 0.1%%")
    parser.add_argument("--from-scratch", action="store_true", help="use no shipped part, since those are for research")
    parser.add_argument("--turns", type=Path, metavar="DIR", help="heads that turn, as in Pointing'04, for that")
    add_data_options(parser)
    add_detector_option(parser, None)
    add_config_option(parser)


def run(args: argparse.Namespace) -> int:
    settings = load_settings(args.config)
    settings = msgspec.structs.replace(
        settings,
        false_accept=args.false_accept or settings.false_accept,
        from_scratch=args.from_scratch or settings.from_scratch,
    )
    data = tuple(dict.fromkeys(str(path.resolve()) for path in args.data))
    images, turns = (path and str(path.resolve()) for path in (args.images, args.turns))
    chosen = _chosen_models(args)
    with on_cluster(args.scheduler):
        models, _, cause = train(Recipe(data, settings, args.protocol, images, turns), chosen, args.out)
    assert models.calibration
    rejects = models.calibration.chosen.false_rejects
    if is_unusable(models):
        raise DataError(f"these models turn away {rejects:.0%} of genuine attempts, and are no use at a door: {cause}")
    print(
        f"trained {_kind(models)} ({', '.join(models.experts)}, with {'YuNet' if chosen.yunet else 'the cascade'}) "
        f"on {models.origin.world_photos} photos of {models.origin.world_people} people"
    )
    print(models.calibration.describe())
    if not (chosen.embedding or args.experts):
        note("the starter kind is weak: the recommended one needs --models DIR, or facelatch setup first")
    if not is_fused(models.experts):
        note("a paper's system by itself is for experiments: --experts papers makes a door of them")
    elif rejects > POOR:
        note(f"that turns many people away: {cause}")
    print(f"next: facelatch export {args.out} --out site.bundle")
    return 0


class Chosen(NamedTuple):
    experts: Sequence[str]
    yunet: bytes | None = None
    embedding: Embedding | None = None
    second: Embedding | None = None  # beside SFace, as the expert `embedding`


def _chosen_models(args: argparse.Namespace) -> Chosen:
    named = args.experts.lower().replace(",", " ").split() if args.experts else []
    experts = list(dict.fromkeys(each for name in named for each in (PAPERS_DOOR if name == "papers" else [name])))
    source = args.embedding or ("sface" if "sface" in experts else None)
    chosen = args.experts or args.embedding or args.detector
    if not chosen and (args.models or all(hub.at_hand(each, None) for each in (hub.YUNET, hub.SFACE))):
        source = "sface"
    embedding, second = read_embedding(source, args.models) if source else None, None
    if embedding and embedding.card != SFACE and "sface" in experts:
        if set(experts) != {"sface", "embedding"}:
            raise DataError(f"the sface expert needs SFace: to use {source} beside it, give --experts sface,embedding")
        experts, embedding, second = ["sface", "embedding"], read_embedding("sface", args.models), embedding
    is_sface = embedding is not None and embedding.card == SFACE
    if not args.experts:
        experts = list(RECOMMENDED_EXPERTS if is_sface else STARTER_EXPERTS)
    if embedding and not {"sface", "embedding"} & set(experts):
        experts.append("sface" if is_sface else "embedding")
    takes_yunet = is_sface or ("papers" in named and hub.at_hand(hub.YUNET, args.models))
    detector = args.detector or ("yunet" if takes_yunet else "cascade")
    yunet = hub.obtain(hub.YUNET, args.models) if detector == "yunet" else read_detector(detector)
    return Chosen(experts, yunet, embedding, second)


def _kind(models: Models) -> str:
    if tuple(models.experts) == RECOMMENDED_EXPERTS and models.yunet:
        return "the recommended kind"
    if is_papers_door(models.experts):
        return "the papers' door"
    return "the starter kind" if tuple(models.experts) == STARTER_EXPERTS else "a kind of your choice"


def train(recipe: Recipe, chosen: Chosen, out: Path) -> Calibrated:
    cards = {name: expert_card(name, recipe.settings) for name in chosen.experts}
    if chosen.second:
        cards["embedding"] = NetworkCard(second=True)
    if not cards or ("embedding" in cards and not chosen.embedding):
        raise DataError("--experts needs at least one name, and the embedding expert needs --embedding FILE")
    if is_fused(cards) and recipe.settings.reliability != "calibrated":
        raise DataError(f"the reliability {recipe.settings.reliability} is for one of the papers' experts by itself")
    sets, protocol = recipe.read()
    turns = read_turns(Path(recipe.turns)) if recipe.turns else []
    sources = [*(each.name for each in sets), *([Path(recipe.turns).name] if recipe.turns else [])]
    settings = msgspec.structs.replace(
        recipe.settings, licence=f"Trained on {', '.join(sources)}: {recipe.settings.licence}"
    )
    require_calibration_people(protocol, settings)
    with feature_cache(out) as cache:
        models, skipped = train_models(
            sets,
            protocol.world,
            cards,
            chosen.yunet,
            chosen.embedding,
            settings,
            cache,
            second=chosen.second,
            turns=turns,
        )
    calibrated = _calibrated_on_strangers(models, protocol, settings)
    list_skipped(out, skipped | calibrated.skipped)
    write_run(out, calibrated.models, msgspec.structs.replace(recipe, settings=settings))
    return calibrated


def _calibrated_on_strangers(models: Models, protocol: Protocol, settings: Settings) -> Calibrated:
    """Somebody may be in two sets under two names. Once seen, they are no stranger to calibrate or measure on."""
    calibrated = calibrate(models, protocol.dev, settings)
    world = {photo.subject for photo in protocol.world}
    doubles = doubles_across_sets(protocol, build_bundle(calibrated.models))
    seen = {
        other
        for one, other in doubles
        if one in world or (one in protocol.dev.people and other in protocol.eval.people)
    }
    if not seen:
        return calibrated
    note(f"{len(seen)} people of dev and eval, such as {min(seen)}, are in another set too, and are left out of both")
    marks = marks_of((photo for photo in protocol.photos if photo.subject in seen), models.packs[TRAINED_ON])
    models = models.adding({TRAINED_ON: marks}, settings.licence)
    return calibrate(models, protocol.dev.of_people(protocol.dev.people - seen), settings)
