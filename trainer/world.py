"""The world group's features: computed once, kept on disk in chunks, and streamed from there."""

import io
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.random import Generator

from edge.arrays import Array
from edge.bundle import Bundle, sha256
from edge.errors import DataError, FacelatchError, PhotoError
from edge.files import write_atomically
from edge.matching.analyzer import Locator
from edge.vision.face import Face
from edge.vision.features import extract, reads_colour
from trainer.data.model import Photo
from trainer.workers import chunked, in_parallel, loaded, locate

_CHUNK = 48


@dataclass(frozen=True)
class World:
    chunks: list[Path]
    colour_chunks: list[Path]  # those that hold a colour photo
    photos: list[Photo]  # those with a face, in the order of the chunks
    skipped: dict[Photo, str]

    def chunks_with(self, names: Sequence[str]) -> list[Path]:
        if reads_colour(names) and not self.colour_chunks:
            raise DataError("a colour expert needs colour photos, and those of the world group are grey")
        return self.colour_chunks if reads_colour(names) else self.chunks

    def stream(self, names: Sequence[str]) -> Iterator[Array]:
        return (read_chunk(chunk, names) for chunk in self.chunks_with(names))

    def sample(self, names: Sequence[str], limit: int, rng: Generator) -> Array:
        """About `limit` observations, drawn evenly from all the chunks."""
        each = -(-limit // len(self.chunks_with(names)))
        return np.concatenate([x[rng.permutation(len(x))[:each]] for x in self.stream(names)])


def read_chunk(chunk: Path, names: Sequence[str]) -> Array:
    """(observations, dimensions) of the named features, side by side. Grey photos teach no colour."""
    with np.load(chunk) as arrays:
        x, coloured = np.concatenate([arrays[name] for name in names], axis=1), arrays["coloured"]
    return x[coloured.repeat(len(x) // len(coloured))] if reads_colour(names) else x


@contextmanager
def feature_cache(out: Path) -> Iterator[Path]:
    """Features are face data: they outlast a run only when it is interrupted, so that it can resume."""
    cache = out / ".features"
    cache.mkdir(mode=0o700, parents=True, exist_ok=True)
    try:
        yield cache
    except FacelatchError:
        shutil.rmtree(cache)
        raise
    shutil.rmtree(cache)


def gather_world(photos: Sequence[Photo], bundle: Bundle, names: Sequence[str], cache: Path) -> World:
    chunks, colour_chunks, kept = [], [], []
    skipped: dict[Photo, str] = {}
    parts = chunked(photos, _CHUNK)
    results = in_parallel(_gather, parts, "world features", bundle, names, cache)
    for part, path in zip(parts, results, strict=True):
        with np.load(path) as stored:
            faults = stored["faults"].tolist()
            colour_chunks += [path] * bool(stored["coloured"].any())
        chunks += [path] * (not all(faults))
        kept += [photo for photo, fault in zip(part, faults, strict=True) if not fault]
        skipped |= {photo: fault for photo, fault in zip(part, faults, strict=True) if fault}
    if not kept:
        raise DataError(f"no photo of the world group can be used; the first: {skipped[photos[0]]}")
    return World(chunks, colour_chunks, kept, skipped)


def _gather(photos: Sequence[Photo], bundle: Bundle, names: Sequence[str], cache: Path) -> Path:
    """An interrupted run finds its finished chunks again, unless a photo or a model has changed."""
    stamps = [(s.st_size, s.st_mtime_ns) for s in (each.path.stat() for each in photos if each.path.exists())]
    path = cache / f"{sha256(repr((photos, stamps, bundle.manifest.files, names)).encode())}.npz"
    if not path.exists():
        locator = loaded(Locator, bundle)
        found: list[Face | str] = []
        for photo in photos:
            try:
                found.append(locate(locator, photo))
            except PhotoError as error:
                found.append(str(error))
        faces = [each for each in found if isinstance(each, Face)]
        arrays = {name: np.concatenate([extract(face, [name]) for face in faces]) for name in names if faces}
        arrays["coloured"] = np.array([face.coloured for face in faces], bool)
        arrays["faults"] = np.array(["" if isinstance(each, Face) else str(each) for each in found])
        np.savez(buffer := io.BytesIO(), allow_pickle=False, **arrays)
        write_atomically(path, buffer.getvalue())
    return path
