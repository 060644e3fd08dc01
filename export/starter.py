"""The starter models with other people's weights added.

Beside `starter.bundle` lies a variant for each choice of outside weights: the manifest and the files of
its own calibration, without those weights and without the files that it shares with the starter.
"""

import zipfile
from pathlib import Path

import msgspec

from edge.bundle import MANIFEST, STARTER, Bundle, sha256
from edge.errors import BundleError
from edge.files import write_atomically
from edge.manifest import File, Manifest
from export.archive import zip_bytes
from export.embeddings import DLIB, dlib_graph, read_weights
from export.yunet import yunet_graph

_OUTSIDE = ("yunet.onnx", "network.onnx")


def _variant(yunet: bool, embedding: bool) -> Path:
    return STARTER.with_name(f"{'yunet' if yunet else 'cascade'}{'-dlib' * embedding}.variant")


def starter_bundle(yunet: bytes | None, embedding: str | None) -> Bundle:
    starter = Bundle.read()
    outside = {"yunet.onnx": yunet_graph(yunet)} if yunet else {}
    if embedding:
        if embedding == "sface" or sha256(original := read_weights(Path(embedding))) != DLIB.sha256:
            raise BundleError(
                f"the starter is calibrated only for dlib_face_recognition_resnet_model_v1.dat, unpacked, and "
                f"{embedding} is not that file: calibrate it with facelatch train DATA --embedding {embedding}"
            )
        outside["network.onnx"] = dlib_graph(original)
    if not outside:
        return starter
    with zipfile.ZipFile(_variant(bool(yunet), bool(embedding))) as variant:
        own = {name: variant.read(name) for name in variant.namelist()}
    manifest = msgspec.json.decode(own[MANIFEST], type=Manifest)
    # Another release of onnx may write the same graph in other bytes.
    listed = {name: File(sha256(content), manifest.files[name].licence) for name, content in outside.items()}
    manifest = msgspec.structs.replace(manifest, files=manifest.files | listed)
    files = starter.files | own | outside
    return Bundle(manifest, {name: files[name] for name in manifest.files})


def write_variant(bundle: Bundle, starter: Bundle) -> None:
    own = {n: content for n, content in bundle.files.items() if n not in _OUTSIDE and starter.files.get(n) != content}
    files = {MANIFEST: msgspec.json.encode(bundle.manifest), **own}
    path = _variant(bundle.manifest.detector == "yunet", bundle.manifest.embedding is not None)
    write_atomically(path, zip_bytes(files))
