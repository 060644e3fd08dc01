"""Rebuilds the starter and its variants.

python -m trainer.starter DOOR DAYS --turns DIR --masks DIR --ages DIR --embedding FILE
"""

import argparse
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from edge.bundle.manifest import CALIBRATED_ON, TRAINED_ON
from edge.bundle.reader import STARTER, Bundle
from export import hub
from export.archive import write_bundle
from export.assembly import Models, build_bundle
from export.embeddings import Embedding, read_embedding
from export.variants import write_variant
from trainer.calibration.calibrate import calibrate
from trainer.data.ages import read_ages
from trainer.data.marks import without_names
from trainer.data.masks import read_masks
from trainer.data.model import Photo
from trainer.data.turns import read_turns
from trainer.models.expert_training import RECOMMENDED_EXPERTS, STARTER_EXPERTS, expert_card
from trainer.models.youth_training import train_youth
from trainer.pipeline import train_experts, train_vision
from trainer.runs import Recipe
from trainer.settings import Settings

LICENCE = (
    "Research use: trained on MUCT (Milborrow, Morkel and Nicolls, 2010), "
    "LFW (Huang, Ramesh, Berg and Learned-Miller, 2007), Pointing'04 (Gourier, Hall and Crowley, 2004) "
    "and RMFRD (Wang and others, 2020)"
)
YOUTH_LICENCE = "Research use: trained on FG-NET (Lanitis, Taylor and Cootes, 2002), MUCT and LFW"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="+", help="all calibrate; the first alone trains the starter's own experts")
    parser.add_argument("--models", type=Path, metavar="DIR", help="holds YuNet and SFace; default: download them")
    parser.add_argument("--embedding", required=True, metavar="FILE", help="dlib's ResNet file")
    parser.add_argument("--turns", required=True, type=Path, metavar="DIR", help="heads that really turn")
    parser.add_argument("--masks", required=True, type=Path, metavar="DIR", help="people in real masks, and bare")
    parser.add_argument("--ages", required=True, type=Path, metavar="DIR", help="people from childhood on")
    args = parser.parse_args()
    settings = Settings(licence=LICENCE)
    sets, protocol = Recipe(tuple(args.data), settings).read()
    yunet = hub.obtain(hub.YUNET, args.models)
    turns, masks = read_turns(args.turns, "dev"), read_masks(args.masks, "dev")
    vision = train_vision(sets, protocol.world, yunet, settings, wear=True, turns=turns, masks=masks)

    def trained(experts: tuple[str, ...], embedding: Embedding | None, world: Sequence[Photo]) -> Models:
        cards = {name: expert_card(name, settings) for name in experts}
        with TemporaryDirectory() as cache:
            return train_experts(vision, world, cards, embedding, settings, Path(cache))[0]

    def calibrated(models: Models) -> Bundle:
        models = calibrate(models, protocol.dev, settings).models
        # These sets number their people, as many a user's set does.
        models = models.adding(
            {each: without_names(models.packs[each]) for each in (TRAINED_ON, CALIBRATED_ON)}, LICENCE
        )
        assert models.calibration
        print("yunet" if models.yunet else "cascade", *models.experts)
        print(models.calibration.describe(), flush=True)
        return build_bundle(models)

    # Photos of other days cost `gradients` more at a door than they gain it on another day.
    first = [photo for photo in protocol.world if photo.site == 0]
    plain = trained(STARTER_EXPERTS, None, first)
    dlib = trained(("embedding",), read_embedding(args.embedding), protocol.world)
    with_dlib = replace(
        dlib.adding(plain.packs | {TRAINED_ON: dlib.packs[TRAINED_ON]}, LICENCE), experts=plain.experts | dlib.experts
    )
    recommended = trained(RECOMMENDED_EXPERTS, read_embedding("sface", args.models), protocol.world)
    rng = np.random.default_rng(settings.seed)
    youth = train_youth(read_ages(args.ages, "dev"), protocol.world, build_bundle(recommended), rng)
    recommended = recommended.adding({"youth": youth}, YOUTH_LICENCE)
    starter = calibrated(replace(plain, yunet=None))
    variants = [calibrated(each) for each in (recommended, plain, with_dlib, replace(with_dlib, yunet=None))]
    write_bundle(starter, STARTER)
    for variant in variants:
        write_variant(variant, starter)


if __name__ == "__main__":
    main()
