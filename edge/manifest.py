"""The contents of a bundle's `manifest.json`."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from edge.matching.tree import Node

FORMAT = 1

Share = Annotated[float, Meta(ge=0, le=1)]
Evidence = Literal["E1", "E2", "E3", "E4"]


class Record(Struct, frozen=True, forbid_unknown_fields=True):
    """A field that this release does not know may change a decision, so it is refused."""


class TreeCard(Record, tag="tree", frozen=True):
    """A Gaussian mixture or a Bayesian network, adapted to a person by MAP."""

    nodes: tuple[Node, ...]
    relevance: float
    iterations: int

    @property
    def features(self) -> tuple[str, ...]:
        return tuple(feature for node in self.nodes for feature in node.emits)


class EigenfaceCard(Record, tag="eigenfaces", frozen=True):
    """Principal components of each channel, compared by correlation."""

    features: tuple[str, ...]


ExpertCard = TreeCard | EigenfaceCard


class Promise(Record, frozen=True):
    """False accepts per attempt, whatever T_R is, on the calibration people."""

    target: Share
    bound: Share  # 95% upper bound from resampling people
    measured: Share
    people: int
    pairs: int
    attempts: int


class TradeOff(Record, frozen=True):
    """What one T_R gave on the calibration people."""

    t_r: Share
    recaptures: Share  # of genuine first captures
    false_rejects: Share  # per attempt
    false_accepts: Share


class Calibration(Record, frozen=True):
    threshold: float
    t_r: Share
    recapture_rate: Share  # what `t_r` was chosen for
    reliability: Evidence
    components: tuple[int, int]  # of the mixtures for correct and for wrong decisions
    promise: Promise
    curve: tuple[TradeOff, ...]


class Origin(Record, frozen=True):
    data: tuple[str, ...]  # folder names
    world_people: int
    world_photos: int
    seed: int


class File(Record, frozen=True):
    sha256: str
    licence: str


class Manifest(Record, frozen=True):
    """While the trainer is still calibrating, its bundle has no `calibration`; a door refuses that."""

    format: int
    detector: Literal["cascade", "yunet"]
    experts: dict[str, ExpertCard]
    origin: Origin
    calibration: Calibration | None
    files: dict[str, File]
