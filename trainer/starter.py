"""Rebuilds the starter models: python -m trainer.starter DOOR_SET --detector yunet"""

import argparse
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from edge.bundle import STARTER
from export.bundle import build_bundle, write_bundle
from export.starter import write_variant
from export.yunet import read_yunet
from trainer.calibration import calibrate
from trainer.commands.options import describe_calibration
from trainer.commands.train import train
from trainer.data.read import read_data
from trainer.experts import DEFAULT_EXPERTS
from trainer.runs import Recipe
from trainer.settings import Settings

LICENCE = "Academic use: trained on MUCT (Milborrow, Morkel and Nicolls, 2010)"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--detector", default="yunet", metavar="yunet|FILE")
    args = parser.parse_args()
    settings = Settings(licence=LICENCE)
    with TemporaryDirectory() as run:
        models = train(Recipe((str(args.data),), settings), DEFAULT_EXPERTS, read_yunet(args.detector), Path(run))
    offline, _ = calibrate(replace(models, yunet=None), read_data(args.data).protocol().dev, settings)
    starter = build_bundle(offline)
    write_bundle(starter, STARTER)
    write_variant(build_bundle(models), starter, STARTER.parent)
    for each in (offline, models):
        assert each.calibration
        print(describe_calibration(each.calibration))


if __name__ == "__main__":
    main()
