"""Reads somebody else's face embedding, and finds the card that describes it."""

from dataclasses import dataclass
from pathlib import Path

import msgspec
import numpy as np

from edge.arrays import Pack
from edge.bundle.graph import Graph
from edge.bundle.manifest import EmbeddingCard
from edge.bundle.reader import FLOAT_TWIN, MAX_BYTES, NETWORK, sha256
from edge.errors import BundleError
from edge.files import read_at_most
from edge.toml import read_settings
from edge.vision.embedding import network_input
from export import hub
from export.graphs.quantise import quantised
from export.graphs.resnet import resnet_graph
from export.graphs.sface import sface_graph

_CARDS = Path(__file__).parent / "cards"
DLIB = read_settings(_CARDS / "dlib.toml", EmbeddingCard)
SFACE = read_settings(_CARDS / "sface.toml", EmbeddingCard)


@dataclass(frozen=True)
class Embedding:
    card: EmbeddingCard
    graph: bytes
    awaits_ranges: bool = False  # a graph of ours in single precision, which is to run in integers
    float_twin: bytes | None = None  # of a graph in integers

    @property
    def files(self) -> dict[str, bytes]:
        """As a bundle names them."""
        return {NETWORK: self.graph} | ({FLOAT_TWIN: self.float_twin} if self.float_twin else {})

    def in_integers(self, ranges: Pack) -> "Embedding":
        integers, floats = quantised(self.graph, self.card, ranges)
        return Embedding(self.card, integers, float_twin=floats)


def known_embedding(original: bytes) -> Embedding | None:
    """SFace or dlib's ResNet, by the published file's SHA-256."""
    digest = sha256(original)
    for card, convert in ((SFACE, sface_graph), (DLIB, resnet_graph)):
        if digest == card.sha256:
            return Embedding(card, convert(original), awaits_ranges=True)
    return None


def read_embedding(source: str, models: Path | None = None) -> Embedding:
    """`sface`, its file, dlib's file, or an ONNX file with its card beside it under the same name with `.toml`."""
    path = Path(source)
    original = hub.obtain(hub.SFACE, models) if source == "sface" else read_weights(path)
    if known := known_embedding(original):
        return known
    if not path.with_suffix(".toml").is_file():
        raise BundleError(
            f"{path} is neither dlib's unpacked ResNet file nor {hub.SFACE.filename}: "
            f"an ONNX embedding needs a card, {path.with_suffix('.toml')}"
        )
    card, digest = read_settings(path.with_suffix(".toml"), EmbeddingCard), sha256(original)
    if card.sha256 not in ("", digest):
        raise BundleError(f"{path} does not have the SHA-256 that its card gives")
    _try(path, card, Graph(original))
    return Embedding(msgspec.structs.replace(card, sha256=digest), original)


def read_weights(path: Path) -> bytes:
    content = read_at_most(path, int(MAX_BYTES * 0.9))
    if content is None:
        raise BundleError(f"{path} is too large for a bundle, whose limit is {MAX_BYTES >> 20} MB")
    return content


def _try(path: Path, card: EmbeddingCard, graph: Graph) -> None:
    if len(set(card.alignment.values())) < 2:
        raise BundleError(f"the card of {path} needs at least two different points in its alignment")
    chip = np.random.default_rng(0).integers(0, 256, (*card.size[::-1], 3), np.uint8)
    try:
        vector = graph(network_input(card, chip))
    except Exception as error:  # onnxruntime's errors share no narrower base
        raise BundleError(f"{path} does not take the input that its card describes: {error}") from error
    if not (8 <= vector.size <= 4096 and np.isfinite(vector).all()):
        raise BundleError(f"the last output of {path} is {vector.shape}, not a finite vector of 8 to 4096 numbers")
