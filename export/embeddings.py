"""Reads somebody else's face embedding, and finds the card that describes it."""

from dataclasses import dataclass
from pathlib import Path

import msgspec
import numpy as np

from edge.bundle import MAX_BYTES, sha256
from edge.errors import BundleError
from edge.graph import Graph
from edge.manifest import EmbeddingCard
from edge.settings import read_settings
from edge.vision.embedding import network_input
from export.hub import fetch
from export.quantise import quantised
from export.resnet import resnet_graph

_CARDS = Path(__file__).parent / "cards"
DLIB = read_settings(_CARDS / "dlib.toml", EmbeddingCard)
_SFACE = read_settings(_CARDS / "sface.toml", EmbeddingCard)


@dataclass(frozen=True)
class Embedding:
    card: EmbeddingCard
    graph: bytes


def read_embedding(source: str) -> Embedding:
    """`sface`, dlib's file, or an ONNX file with its card beside it under the same name with `.toml`."""
    from_hub = source == "sface"
    path = (
        fetch("opencv/face_recognition_sface", "face_recognition_sface_2021dec.onnx", "--embedding")
        if from_hub
        else Path(source)
    )
    original = read_weights(path)
    digest = sha256(original)
    if digest == DLIB.sha256:
        return Embedding(DLIB, dlib_graph(original))
    if digest != _SFACE.sha256 and not path.with_suffix(".toml").is_file():
        raise BundleError(
            f"{path} is neither dlib's unpacked ResNet file nor SFace: "
            f"an ONNX embedding needs a card, {path.with_suffix('.toml')}"
        )
    card = _SFACE if digest == _SFACE.sha256 else read_settings(path.with_suffix(".toml"), EmbeddingCard)
    if card.sha256 not in ("", digest):
        raise BundleError(f"{path} does not have the SHA-256 that its card gives")
    _try(path, card, Graph(original))
    return Embedding(msgspec.structs.replace(card, sha256=digest), original)


def dlib_graph(original: bytes) -> bytes:
    """Of a file that has dlib's SHA-256."""
    return quantised(resnet_graph(original), DLIB)


def read_weights(path: Path) -> bytes:
    if path.stat().st_size > MAX_BYTES * 0.9:
        raise BundleError(f"{path} is too large for a bundle, whose limit is {MAX_BYTES >> 20} MB")
    return path.read_bytes()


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
