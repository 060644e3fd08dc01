"""The starter models with other people's weights added.

Beside `starter.bundle` lies a variant for each choice of outside weights: the manifest and the files of
its own calibration, without those weights and without the files that it shares with the starter.
"""

import zipfile
from pathlib import Path

import msgspec

from edge.bundle import MANIFEST, STARTER, Bundle, sha256
from edge.files import write_atomically
from edge.manifest import File, Manifest
from export.bundle import zip_bytes
from export.yunet import yunet_graph

_OUTSIDE = ("yunet.onnx",)


def starter_bundle(yunet: bytes | None) -> Bundle:
    starter = Bundle.read()
    if yunet is None:
        return starter
    with zipfile.ZipFile(STARTER.with_name("yunet.variant")) as variant:
        own = {name: variant.read(name) for name in variant.namelist()}
    manifest = msgspec.json.decode(own[MANIFEST], type=Manifest)
    outside = {"yunet.onnx": yunet_graph(yunet)}
    # Another release of onnx may write the same graph in other bytes.
    listed = {name: File(sha256(content), manifest.files[name].licence) for name, content in outside.items()}
    manifest = msgspec.structs.replace(manifest, files=manifest.files | listed)
    files = starter.files | own | outside
    return Bundle(manifest, {name: files[name] for name in manifest.files})


def write_variant(bundle: Bundle, starter: Bundle, folder: Path) -> None:
    own = {n: content for n, content in bundle.files.items() if n not in _OUTSIDE and starter.files.get(n) != content}
    files = {MANIFEST: msgspec.json.encode(bundle.manifest), **own}
    write_atomically(folder / f"{bundle.manifest.detector}.variant", zip_bytes(files, zipfile.ZIP_DEFLATED))
