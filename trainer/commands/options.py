"""What the workstation's commands share."""

import argparse
from pathlib import Path

from edge.manifest import Calibration
from export.yunet import read_yunet


def add_detector_option(parser: argparse.ArgumentParser, default: str | None) -> None:
    parser.add_argument(
        "--detector",
        default=default,
        metavar="yunet|cascade|FILE",
        help="yunet is fetched from huggingface.co, and FILE is a copy of it; the cascade needs no download",
    )


def add_config_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--config", type=Path, metavar="TOML", help="training settings")


def add_data_options(parser: argparse.ArgumentParser, protocol: str = "default: P, or the data's first") -> None:
    parser.add_argument("--protocol", help=protocol)
    parser.add_argument("--images", type=Path, metavar="DIR", help="where the photos of Bob's lists are")


def read_detector(choice: str) -> bytes | None:
    return None if choice == "cascade" else read_yunet(choice)


def share(text: str) -> float:
    """0.5% or 0.005."""
    value = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    if not 0 < value <= 0.5:
        raise argparse.ArgumentTypeError(f"give a share above 0 and up to 50%, such as 0.5% or 0.005, not {text}")
    return round(value, 12)


def describe_calibration(calibration: Calibration) -> str:
    promise = calibration.promise
    chosen = next(each for each in calibration.curve if each.t_r == calibration.t_r)
    return (
        f"false accepts per attempt: at most {promise.bound:.3%} (95% bound; target {100 * promise.target:g}%), "
        f"from {promise.people} people and {promise.pairs} pairs\n"
        f"T_R {calibration.t_r:.2f} asks again for {chosen.recaptures:.0%} of genuine captures on dev, "
        f"where {chosen.false_rejects:.1%} of genuine attempts are rejected"
    )
