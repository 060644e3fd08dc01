"""Rebuilds the starter models: python -m trainer.starter DOOR_SET --embedding FILE"""

import argparse
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from edge.bundle import STARTER
from export.archive import write_bundle
from export.bundle import build_bundle
from export.embeddings import read_embedding
from export.starter import write_variant
from export.yunet import read_yunet
from trainer.calibration import calibrate
from trainer.commands.train import train
from trainer.experts import DEFAULT_EXPERTS
from trainer.runs import Recipe
from trainer.settings import Settings

LICENCE = "Academic use: trained on MUCT (Milborrow, Morkel and Nicolls, 2010)"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--detector", default="yunet", metavar="yunet|FILE")
    parser.add_argument("--embedding", required=True, metavar="FILE", help="dlib's ResNet file")
    args = parser.parse_args()
    recipe = Recipe((str(args.data),), Settings(licence=LICENCE))
    yunet, dev = read_yunet(args.detector), recipe.read()[1].dev
    with TemporaryDirectory() as run:
        door = train(recipe, [*DEFAULT_EXPERTS, "embedding"], Path(run), yunet, read_embedding(args.embedding))
    plain = door.only(DEFAULT_EXPERTS)
    others = (replace(plain, yunet=None), plain, replace(door, yunet=None))
    starter, *variants = (
        build_bundle(each) for each in (*(calibrate(m, dev, recipe.settings)[0] for m in others), door)
    )
    write_bundle(starter, STARTER)
    for variant in variants:
        write_variant(variant, starter)
    for bundle in (starter, *variants):
        assert bundle.manifest.calibration
        print(bundle.manifest.detector, *bundle.manifest.experts)
        print(bundle.manifest.calibration.describe())


if __name__ == "__main__":
    main()
