"""The contents of a bundle's `manifest.json`."""

import math
from typing import Annotated, Literal

from msgspec import Meta, Struct, field

FORMAT = 2
FORMAT_OF_TWO_NETWORKS = 3
TRAINED_ON, CALIBRATED_ON = "trained-on", "calibrated-on"  # the packs that hold marks of photos and names
_TAIL = 0.025  # of a 95% interval

Share = Annotated[float, Meta(ge=0, le=1)]
PaperForm = Literal["E1", "E2", "E3", "E4"]
Reliability = Literal["calibrated", PaperForm]


class Record(Struct, frozen=True, forbid_unknown_fields=True):
    """A field that this release does not know may change a decision, so it is refused."""


class Node(Record, frozen=True):
    name: str
    parent: str | None  # listed before its children; None for the root
    states: int
    emits: tuple[str, ...] = ()  # features, independent given the state


class TreeCard(Record, tag="tree", frozen=True):
    """A Gaussian mixture or a Bayesian network, adapted to a person by MAP."""

    nodes: tuple[Node, ...]
    relevance: float
    iterations: int

    @property
    def features(self) -> tuple[str, ...]:
        return tuple(feature for node in self.nodes for feature in node.emits)


class VectorCard(Record, tag="vector", frozen=True):
    """A graph makes a unit vector of the features, and vectors are compared by their dot product."""

    features: tuple[str, ...]


class NetworkCard(Record, tag="network", frozen=True, omit_defaults=True):
    """A graph makes a vector, a commonness and a strength of the output of one of the bundle's face networks."""

    second: bool = False  # the second network, which runs only where the first is unsure

    @property
    def features(self) -> tuple[str, ...]:
        return ("second-network",) if self.second else ("network",)


ExpertCard = TreeCard | VectorCard | NetworkCard

Side = Annotated[int, Meta(ge=16, le=1024)]
Landmark = Literal[
    "left_pupil", "right_pupil", "left_eye_outer", "left_eye_inner", "right_eye_inner", "right_eye_outer",
    "nose_tip", "nose_base", "left_mouth_corner", "right_mouth_corner",
]  # fmt: skip


class EmbeddingCard(Record, frozen=True):
    """How to feed somebody else's network: (pixels - mean) / scale, of a face aligned by a similarity."""

    licence: str
    size: tuple[Side, Side]  # width, height
    alignment: dict[Landmark, tuple[float, float]]  # left and right are the picture's
    channels: Literal["RGB", "BGR"]
    mean: tuple[float, float, float]
    scale: Annotated[float, Meta(gt=0)]
    layout: Literal["NCHW", "NHWC"] = "NCHW"
    sha256: str = ""  # the hash of the published file


class LivenessCard(Record, frozen=True):
    """How to ask the networks of `liveness.onnx` whether a face is live."""

    licence: str
    scales: tuple[Annotated[float, Meta(gt=0, le=20)], ...]  # the size of each network's crop, in face boxes
    live_above: Share
    live_alone_above: Share  # the bound for a single frame
    picture_below: Share


class FarBound(Record, frozen=True):
    """The bound on False accepts per attempt, whatever T_R is, on the calibration people."""

    target: Share
    bound: Share  # the top of the 95% interval by people
    measured: Share
    people: int
    pairs: int
    attempts: int

    def describe(self) -> str:
        """Earlier releases stored a bound that counted attempts, which can be lower than so few pairs allow."""
        bound = max(self.bound, 1 - _TAIL ** (1 / self.pairs))
        words = (
            f"false accepts per attempt: at most {bound:.3%} (95% bound; target {100 * self.target:g}%), "
            f"from {self.people} people and {self.pairs} pairs"
        )
        if bound <= self.target:
            return words
        return (
            f"{words}\nthe threshold aims at the target, and these people do not show that it is met: "
            f"without any false accept, that takes {people_to_show(self.target)} people"
        )


def people_to_show(rate: float) -> int:
    """The fewest among whose pairs no false accept at all shows that the rate is no higher."""
    pairs = math.log(_TAIL) / math.log1p(-rate)
    return math.ceil(0.5 + math.sqrt(0.25 + 2 * pairs))


class TradeOff(Record, frozen=True):
    """What one T_R gave on the calibration people."""

    t_r: Share
    recaptures: Share  # a share of genuine first captures
    false_rejects: Share  # a share per attempt
    false_accepts: Share


class Calibration(Record, frozen=True):
    threshold: float
    t_r: Share
    recapture_rate: Share  # what `t_r` was chosen for
    reliability: Reliability
    cohort: int  # people that a score is normalised against, at most; 0 for a paper's system or SFace by itself
    far_bound: FarBound = field(name="promise")
    curve: tuple[TradeOff, ...]

    @property
    def chosen(self) -> TradeOff:
        """What the bundle's own T_R gave."""
        return next(each for each in self.curve if each.t_r == self.t_r)

    def describe(self) -> str:
        return (
            f"{self.far_bound.describe()}\n"
            f"T_R {self.t_r:.2f} asks again for {self.chosen.recaptures:.0%} of genuine captures on dev, "
            f"where {self.chosen.false_rejects:.1%} of genuine attempts are rejected"
        )


class Origin(Record, frozen=True):
    data: tuple[str, ...]  # folder names
    world_people: int
    world_photos: int
    seed: int


class File(Record, frozen=True):
    sha256: str
    licence: str


class Manifest(Record, frozen=True, omit_defaults=True):
    """While the trainer is still calibrating, its bundle has no `calibration`; a door refuses that."""

    format: int
    detector: Literal["cascade", "yunet"]
    experts: dict[str, ExpertCard]
    embedding: EmbeddingCard | None
    origin: Origin
    calibration: Calibration | None
    files: dict[str, File]
    liveness: LivenessCard | None = None
    second_embedding: EmbeddingCard | None = None
