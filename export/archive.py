"""Writes bundles and their packs as zip files. It needs nothing of the trainer's libraries."""

import io
import zipfile
from pathlib import Path

import numpy as np
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from edge.arrays import Pack
from edge.bundle.reader import CHECKSUM, MANIFEST, SIGNATURE, Bundle, sha256
from edge.files import write_atomically


def bundle_bytes(bundle: Bundle, key: Ed25519PrivateKey | None = None) -> bytes:
    files = {MANIFEST: bundle.text, CHECKSUM: sha256(bundle.text).encode(), **bundle.files}
    files |= {SIGNATURE: key.sign(bundle.text)} if key else {}
    return zip_bytes(files)


def write_bundle(bundle: Bundle, path: Path, key: Ed25519PrivateKey | None = None) -> None:
    write_atomically(path, bundle_bytes(bundle, key))


def pack_bytes(pack: Pack) -> bytes:
    files = {}
    for name, array in pack.items():
        file = io.BytesIO()
        np.save(file, array, allow_pickle=False)
        files[f"{name}.npy"] = file.getvalue()
    return zip_bytes(files)


def zip_bytes(files: dict[str, bytes]) -> bytes:
    """Undated, so that the same models give the same bytes, and uncompressed: weights hardly shrink."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content)
    return buffer.getvalue()
