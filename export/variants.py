"""The bundles that need no training: the starter, and its variants with other people's weights.

Beside `starter.bundle` lies a variant for each choice of outside weights: the manifest and the files of
its own calibration, without those weights and without the files that it shares with the starter.
"""

import io
import zipfile
from pathlib import Path

import msgspec
import numpy as np

from edge.arrays import Pack
from edge.bundle.manifest import EmbeddingCard, File, Manifest
from edge.bundle.reader import FLOAT_TWIN, MANIFEST, NETWORK, STARTER, Bundle, sha256
from edge.errors import BundleError
from edge.files import write_atomically
from export.archive import zip_bytes
from export.embeddings import DLIB, SFACE, Embedding, known_embedding, read_weights
from export.graphs.yunet import yunet_graph

_OUTSIDE = ("yunet.onnx", NETWORK, FLOAT_TWIN)


def recommended_bundle(yunet: bytes, sface: bytes) -> Bundle:
    """Of the two published files."""
    return _variant(yunet, known_embedding(sface))


def starter_bundle(yunet: bytes | None, embedding: str | None) -> Bundle:
    if embedding is None:
        return _variant(yunet, None) if yunet else Bundle.read()
    known = None if embedding == "sface" else known_embedding(read_weights(Path(embedding)))
    if known and known.card == DLIB:
        return _variant(yunet, known)
    if known or embedding == "sface":
        raise BundleError("SFace is in the recommended bundle: run facelatch export recommended")
    raise BundleError(
        f"the starter is calibrated only for dlib_face_recognition_resnet_model_v1.dat, unpacked, and "
        f"{embedding} is not that file: calibrate it with facelatch train DATA --embedding {embedding}"
    )


def _variant_path(yunet: bool, card: EmbeddingCard | None) -> Path:
    suffix = "" if card is None else "-sface" if card == SFACE else "-dlib"
    return STARTER.with_name(f"{'yunet' if yunet else 'cascade'}{suffix}.variant")


def _variant(yunet: bytes | None, embedding: Embedding | None) -> Bundle:
    with zipfile.ZipFile(_variant_path(bool(yunet), embedding.card if embedding else None)) as variant:
        kept = {name: variant.read(name) for name in variant.namelist()}
    manifest = msgspec.json.decode(kept[MANIFEST], type=Manifest)
    licences = {name: file.licence for name, file in manifest.files.items()}
    outside = {"yunet.onnx": yunet_graph(yunet)} if yunet else {}
    if embedding:
        outside |= embedding.in_integers(dict(np.load(io.BytesIO(kept["ranges.npz"])))).files
        licences[FLOAT_TWIN] = licences[NETWORK]
    # Another release of onnx may write the same graph in other bytes.
    listed = {name: File(sha256(content), licences[name]) for name, content in outside.items()}
    manifest = msgspec.structs.replace(manifest, files=manifest.files | listed)
    files = Bundle.read().files | kept | outside
    return Bundle(manifest, {name: files[name] for name in manifest.files})


def recommended_pack(name: str) -> tuple[Pack, str]:
    """One that was trained for SFace on photos that a site does not have, and its licence."""
    with zipfile.ZipFile(_variant_path(True, SFACE)) as variant:
        manifest = msgspec.json.decode(variant.read(MANIFEST), type=Manifest)
        return dict(np.load(io.BytesIO(variant.read(f"{name}.npz")))), manifest.files[f"{name}.npz"].licence


def write_variant(bundle: Bundle, starter: Bundle) -> None:
    kept = {n: content for n, content in bundle.files.items() if n not in _OUTSIDE and starter.files.get(n) != content}
    files = {MANIFEST: msgspec.json.encode(bundle.manifest), **kept}
    write_atomically(_variant_path(bundle.manifest.detector == "yunet", bundle.manifest.embedding), zip_bytes(files))
