"""What the workstation's commands share."""

import argparse
from pathlib import Path

from export.graphs.yunet import read_yunet
from trainer.calibration.claims import MOST_IMPOSTORS
from trainer.progress import note


def add_detector_option(parser: argparse.ArgumentParser, default: str | None) -> None:
    parser.add_argument(
        "--detector",
        default=default,
        metavar="yunet|cascade|FILE",
        help="yunet is fetched from huggingface.co, and FILE is a copy of it; the cascade needs no download",
    )


def add_sign_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--sign", type=Path, metavar="KEY", help="a private key from facelatch bundle keygen")


def add_config_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--config", type=Path, metavar="TOML", help="training settings")


def add_data_options(parser: argparse.ArgumentParser, protocol: str = "default: P, or the data's first") -> None:
    parser.add_argument("--protocol", help=protocol)
    parser.add_argument("--scheduler", metavar="ADDRESS", help="of a Dask cluster to work on; default: all cores here")
    parser.add_argument("--images", type=Path, metavar="DIR", help="where the photos of Bob's lists are")


def add_claims_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--all-claims",
        action="store_const",
        const=None,
        default=MOST_IMPOSTORS,
        dest="most_impostors",
        help=f"past {MOST_IMPOSTORS:,} claims in a group, the default is a seeded sample of the impostors'",
    )


def note_sampling(share: float) -> None:
    if share < 1:
        note(f"a seeded {share:.0%} of the impostors' claims stands for them all; --all-claims keeps every one")


def read_detector(choice: str) -> bytes | None:
    return None if choice == "cascade" else read_yunet(choice)


def share(text: str) -> float:
    """0.5% or 0.005."""
    value = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    if not 0 < value <= 0.5:
        raise argparse.ArgumentTypeError(f"give a share above 0 and up to 50%, such as 0.5% or 0.005, not {text}")
    return round(value, 12)
