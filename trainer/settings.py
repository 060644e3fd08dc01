"""The training settings, and the TOML file that changes them."""

from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from edge.bundle.manifest import Record, Reliability
from edge.toml import read_settings

States = Annotated[int, Meta(ge=1, le=256)]


class Gmm(Record, frozen=True):
    components: Annotated[int, Meta(ge=1, le=4096)] = 384
    passes: Annotated[int, Meta(ge=1, le=1000)] = 25  # of EM, at most
    relevance: Annotated[float, Meta(gt=0, le=1e6)] = 10
    iterations: Annotated[int, Meta(ge=1, le=100)] = 3  # of MAP


class Networks(Record, frozen=True):
    colour_spaces: Annotated[tuple[Literal["hsv", "xyz", "lab"], ...], Meta(min_length=1, max_length=3)] = ("hsv",)
    eye_distance: Annotated[int, Meta(ge=16, le=96)] = 33  # the face's scale under the 24x24 windows
    root_states: States = 3
    part_states: States = 16
    colour_states: States = 16
    passes: Annotated[int, Meta(ge=1, le=1000)] = 25
    relevance: Annotated[float, Meta(gt=0, le=1e6)] = 10
    iterations: Annotated[int, Meta(ge=1, le=100)] = 1


class Settings(Record, frozen=True):
    seed: Annotated[int, Meta(ge=0, lt=2**31)] = 0
    false_accept: Annotated[float, Meta(gt=0, le=0.5)] = 0.001
    recapture_rate: Annotated[float, Meta(ge=0, lt=1)] = 0.15
    reliability: Reliability = "calibrated"
    from_scratch: bool = False  # no shipped part is used
    licence: str = "the terms of the training data"
    gmm: Gmm = msgspec.field(default_factory=Gmm)
    networks: Networks = msgspec.field(default_factory=Networks)


def load_settings(path: Path | None) -> Settings:
    return Settings() if path is None else read_settings(path, Settings)
