"""Reads a bundle: one zip of a manifest, ONNX graphs and numpy packs, each checked against its SHA-256."""

import hashlib
import io
import zipfile
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import IO
from weakref import WeakValueDictionary

import msgspec
import numpy as np

from edge.arrays import Pack
from edge.bundle.graph import Graph
from edge.bundle.manifest import FORMAT_OF_TWO_NETWORKS, Calibration, Manifest
from edge.errors import BundleError
from edge.files import read_at_most

STARTER = Path(__file__).parents[1] / "starter" / "starter.bundle"
MANIFEST = "manifest.json"
CHECKSUM = "manifest.sha256"
SIGNATURE = "manifest.sig"
NETWORK = "network.onnx"
FLOAT_TWIN = "network-float.onnx"  # the same network in single precision, whose weights lie in the other's file
SECOND_NETWORK = "second-network.onnx"
NEWEST_FORMAT = FORMAT_OF_TWO_NETWORKS
MAX_BYTES = 512 * 2**20  # unpacked
MAX_FILES = 256
_TOO_LARGE = f"is too large: the limits are {MAX_FILES} files and {MAX_BYTES >> 20} MB unpacked"

# The door, its pages and its API each have a Verifier, and a graph may run on several threads at once.
_graphs_in_use: WeakValueDictionary[tuple[object, ...], Graph] = WeakValueDictionary()


class _Version(msgspec.Struct):
    format: int


@dataclass(frozen=True)
class Bundle:
    manifest: Manifest
    files: dict[str, bytes]
    signature: bytes = b""
    stored_text: bytes = field(default=b"", compare=False)
    in_floats: bool = field(default=False, compare=False)  # whether the network's twin runs in its place
    threads: int = field(default=1, compare=False)  # on which its network is fastest on this machine
    _network: Graph | None = field(default=None, compare=False)  # the bundle keeps this in use

    @classmethod
    def read(cls, path: str | Path | None = None) -> "Bundle":
        """With no path, it reads the starter."""
        path = Path(path or STARTER)
        with open_bundle(path) as file:
            return cls.parse(file, str(path))

    @classmethod
    def parse(cls, file: IO[bytes], name: str) -> "Bundle":
        try:
            return cls._check(_unzip(file))
        except BundleError as error:
            raise BundleError(f"the bundle {name} {error}") from error

    @classmethod
    def _check(cls, files: dict[str, bytes]) -> "Bundle":
        text = files.pop(MANIFEST, None)
        checksum = files.pop(CHECKSUM, b"")
        if text is None:
            raise BundleError(f"is damaged, or is no bundle: it has no {MANIFEST}")
        try:
            version = msgspec.json.decode(text, type=_Version).format
            if version > NEWEST_FORMAT:
                raise BundleError(f"has format {version}, newer than this release's {NEWEST_FORMAT}: upgrade facelatch")
            manifest = msgspec.json.decode(text, type=Manifest)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            raise BundleError(f"is damaged: in {MANIFEST}, {error}") from error
        if checksum != sha256(text).encode():
            raise BundleError(f"is damaged: {MANIFEST} does not match its checksum")
        for name, entry in manifest.files.items():
            if name not in files:
                raise BundleError(f"is damaged: {name} is missing")
            if sha256(files[name]) != entry.sha256:
                raise BundleError(f"is damaged: {name} does not match its checksum")
        return cls(manifest, {name: files[name] for name in manifest.files}, files.get(SIGNATURE, b""), text)

    @property
    def text(self) -> bytes:
        """The manifest's text, which the checksum and the signature cover."""
        return self.stored_text or msgspec.json.format(msgspec.json.encode(self.manifest))

    @property
    def name(self) -> str:
        """Stands for the bundle in the log."""
        return sha256(self.text)[:12]

    @property
    def calibration(self) -> Calibration:
        if self.manifest.calibration is None:
            raise BundleError("the bundle has not been calibrated")
        return self.manifest.calibration

    def describe_calibration(self) -> str:
        data = " and ".join(self.manifest.origin.data)
        children = "and among children" if self.has_pack("youth") else "and not among children, who look more alike"
        return (
            f"{self.calibration.describe()}\n"
            f"the target holds among unrelated adults like those of {data}, {children}; "
            "close relatives pass more often, and a twin is not kept out"
        )

    @property
    def has_float_twin(self) -> bool:
        return FLOAT_TWIN in self.files

    def running_in(self, *, floats: bool) -> "Bundle":
        """The name, the model and so the templates are the same either way."""
        return replace(self, in_floats=floats and self.has_float_twin)

    def with_network_loaded(self, threads: int) -> "Bundle":
        """Without the network's large file, so it runs only as it does now, on that many threads."""
        if self.manifest.embedding is None:
            return self
        files = {name: content for name, content in self.files.items() if name != NETWORK}
        return replace(self, files=files, _network=self.graph("network", threads))

    def graph(self, name: str, threads: int = 1) -> Graph:
        file, *external = (FLOAT_TWIN, NETWORK) if name == "network" and self.in_floats else (f"{name}.onnx",)
        key = threads, *map(self.manifest.files.get, (file, *external))
        if (graph := _graphs_in_use.get(key)) is None:
            graph = Graph(self._file(file), threads, {each: self._file(each) for each in external})
            _graphs_in_use[key] = graph
        return graph

    def pack(self, name: str) -> Pack:
        with np.load(io.BytesIO(self._file(f"{name}.npz")), allow_pickle=False) as arrays:
            return dict(arrays)

    def has_pack(self, name: str) -> bool:
        return f"{name}.npz" in self.files

    def _file(self, name: str) -> bytes:
        if name not in self.files:
            raise BundleError(f"the bundle is damaged: its manifest does not list {name}")
        return self.files[name]

    @cached_property
    def model(self) -> str:
        """Names all that a template depends on. A new threshold or detector keeps the name."""
        manifest = self.manifest
        makers = {"landmarks", "wear", "network", "second-network", *self.manifest.experts}
        hashes = {name: file.sha256 for name, file in manifest.files.items() if Path(name).stem in makers}
        second = [manifest.second_embedding] if manifest.second_embedding else []
        named = [list(manifest.experts.items()), manifest.embedding, hashes, *second]
        return sha256(msgspec.json.encode(named, order="sorted"))


def open_bundle(path: Path) -> IO[bytes]:
    try:
        if path.is_file() and path.stat().st_size <= MAX_BYTES:
            return path.open("rb")
        content = read_at_most(path, MAX_BYTES)  # zipfile cannot seek in a pipe, and would read a device for ever
    except OSError as error:
        raise BundleError(f"cannot read the bundle {path}: {error.strerror}") from error
    if content is None:
        raise BundleError(f"the bundle {path} {_TOO_LARGE}")
    return io.BytesIO(content)


def sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _unzip(file: IO[bytes]) -> dict[str, bytes]:
    try:
        with zipfile.ZipFile(file) as archive:
            entries = archive.infolist()
            if len(entries) <= MAX_FILES and sum(entry.file_size for entry in entries) <= MAX_BYTES:
                return {entry.filename: archive.open(entry).read(entry.file_size + 1) for entry in entries}
    except Exception as error:  # zipfile passes on whatever its decompressors raise
        raise BundleError(f"is damaged, or is no bundle: {error}") from error
    raise BundleError(_TOO_LARGE)
